//! A scratch directory to run the binary in, with an empty environment.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Run, json_stream};

pub const BINARY: &str = env!("CARGO_BIN_EXE_argoplan");

pub fn binary_directory() -> &'static str {
    Path::new(BINARY).parent().unwrap().to_str().unwrap()
}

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

    /// Puts a directory first on the `PATH` of every later run.
    pub fn on_path(self, directory: &str) -> Self {
        self.env("PATH", &format!("{directory}:{}", std::env::var("PATH").unwrap()))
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
        self.write(name, json_stream(manifests))
    }

    /// Writes an executable shell script.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// `cp -R SOURCE .`
    #[track_caller]
    pub fn copy(&self, source: impl AsRef<Path>) {
        Run::of(self.program("cp").arg("-R").arg(source.as_ref()).arg(".")).exits(0);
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

    /// The path of every file below a directory, in order.
    pub fn files(&self, name: &str) -> Vec<String> {
        self.tree(name).into_iter().map(|(path, _)| path).collect()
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

    /// Writes the manifests to `in.json`, and runs on that file with `-o json`.
    pub fn on(&self, line: &str, manifests: &[Value]) -> Run {
        self.write_json("in.json", manifests).json(&format!("{line} -f in.json"))
    }
}
