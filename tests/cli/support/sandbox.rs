//! A scratch directory to run the binary in, with an empty environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_argoplan");

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The cases of a JSON Lines file under `testdata/`.
pub fn recorded(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(repository(&format!("testdata/{path}"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub struct Sandbox {
    directory: TempDir,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { directory: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets a variable for every later run.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes manifests as a stream of JSON documents.
    pub fn write_json(&self, name: &str, manifests: &[Value]) -> &Self {
        self.write(name, manifests.iter().map(|manifest| format!("{manifest:#}\n")).collect::<String>())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file below a directory, with its content, in order.
    pub fn tree(&self, name: &str) -> Vec<(String, String)> {
        let root = self.path(name);
        let files = walkdir::WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let entry = |path: &Path| {
            (
                path.strip_prefix(&root).unwrap().display().to_string(),
                String::from_utf8_lossy(&fs::read(path).unwrap()).into(),
            )
        };
        files.map(|file| entry(file.path())).collect()
    }

    /// Any program, in this directory and with this environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.directory.path()).env_clear().stdin(Stdio::null());
        command.env("HOME", self.directory.path()).env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The binary with arguments that are separated by spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace());
        command
    }

    /// The same, killed past 1.5 GB of address space or a minute of processor time.
    pub fn capped_command(&self, line: &str) -> Command {
        let mut command = self.program("sh");
        command.args(["-c", r#"ulimit -v 1500000; ulimit -t 60; exec "$0" "$@""#, BINARY]);
        // What threads and allocators only reserve counts against the cap too.
        command.envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1"), ("MIMALLOC_ARENA_RESERVE", "65536")]);
        command.args(line.split_whitespace());
        command
    }

    /// Runs a shell script that must succeed, with a Git that needs no settings of the user's.
    #[track_caller]
    pub fn shell(&self, script: &str) -> &Self {
        let git = "git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always \"$@\"; }";
        Run::of(self.program("sh").args(["-ec", &format!("{git}; {script}")])).exits(0);
        self
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    pub fn run_with_stdin(&self, line: &str, input: &str) -> Run {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Runs with `-o json`.
    pub fn json(&self, line: &str) -> Run {
        self.run(&format!("{line} -o json"))
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let run =
            Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        run
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    /// Asserts that either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "no `{text}` in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "`{text}` in:\n{}", self.text());
        self
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }

    /// The findings of a rule, from JSON output.
    #[track_caller]
    pub fn findings(&self, rule: &str) -> Vec<Value> {
        self.list("diagnostics").into_iter().filter(|finding| finding["rule"] == rule).collect()
    }

    /// The rule of each finding of a severity, from JSON output, sorted.
    #[track_caller]
    pub fn rules(&self, severity: &str) -> Vec<String> {
        let findings = self.list("diagnostics").into_iter().filter(|finding| finding["severity"] == severity);
        let mut rules: Vec<String> = findings.map(|finding| finding["rule"].as_str().unwrap().into()).collect();
        rules.sort();
        rules
    }

    /// `create Application web` for each change, from JSON output.
    #[track_caller]
    pub fn changes(&self) -> Vec<String> {
        let words = |change: &Value| ["action", "kind", "name"].map(|key| change[key].as_str().unwrap()).join(" ");
        self.list("changes").iter().map(words).collect()
    }

    #[track_caller]
    pub fn list(&self, key: &str) -> Vec<Value> {
        self.json()[key].as_array().unwrap_or_else(|| panic!("no {key} in:\n{}", self.text())).clone()
    }
}
