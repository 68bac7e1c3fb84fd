//! The binary on a pseudo-terminal, and an editor that follows a script.

use std::process::Stdio;

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::support::Sandbox;

const TIMEOUT_MS: u64 = 120_000;

/// Starts a command on a terminal that has no settings, and waits for its question.
#[track_caller]
pub fn at_prompt(sandbox: &Sandbox, line: &str, question: &str) -> PtySession {
    let mut command = sandbox.command(line);
    command.stdin(Stdio::inherit());
    let mut session = spawn_command(command, Some(60_000)).unwrap();
    session.exp_string(question).unwrap();
    session
}

/// A command on an xterm without colours, whose editor is that of [`script_editor`].
pub struct Terminal(PtySession);

impl Terminal {
    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(line);
        command.stdin(Stdio::inherit()).env("TERM", "xterm").env("NO_COLOR", "1").env("EDITOR", "sh editor.sh");
        Self(spawn_command(command, Some(TIMEOUT_MS)).unwrap())
    }

    #[track_caller]
    pub fn sees(mut self, text: &str) -> Self {
        self.0.exp_string(text).unwrap();
        self
    }

    /// Waits for a question, then types keys and Enter. In a list, `j` moves down and `k` up.
    #[track_caller]
    pub fn answers(self, question: &str, keys: &str) -> Self {
        self.sees(question).presses(&format!("{keys}\r"))
    }

    pub fn presses(mut self, keys: &str) -> Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Returns what was printed after the last text that was waited for.
    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        let rest = self.0.exp_eof().unwrap();
        let status = self.0.process().wait().unwrap();
        assert!(matches!(status, WaitStatus::Exited(_, actual) if actual == code), "{status:?}:\n{rest}");
        rest
    }
}

/// The n-th time that the editor opens, it keeps what it was shown as `shown-N`, and pipes that through the n-th command.
pub fn script_editor(sandbox: &Sandbox, filters: &[&str]) {
    let cases: String = (1..).zip(filters).map(|(turn, filter)| format!("{turn}) {filter} ;;\n")).collect();
    let script = format!(
        "turn=1; while [ -e shown-$turn ]; do turn=$((turn + 1)); done\n\
         cp \"$1\" shown-$turn\n\
         case $turn in\n{cases}*) exit 9 ;;\nesac <shown-$turn >\"$1\"\n"
    );
    sandbox.write("editor.sh", script);
}
