image: registry.example.com/log-collector
level: info
