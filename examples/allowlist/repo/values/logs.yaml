level: warning
