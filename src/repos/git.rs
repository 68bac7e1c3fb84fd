//! Reads a local Git repository with the user's `git`. No command here writes, runs a filter, or uses the network.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use super::Why;
use super::checkout::too_large;
use crate::lang::yaml::MAX_FILE_SIZE;

/// So many object names fit into the smallest pipe, so writing them cannot block.
const NAMES_AT_ONCE: usize = 60;

pub struct Git {
    directory: PathBuf,
    reader: Mutex<Option<ObjectReader>>,
}

/// A running `git cat-file --batch`.
struct ObjectReader {
    child: Child,
    names: ChildStdin,
    contents: BufReader<ChildStdout>,
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Git {
    /// `directory` is in a work tree, or is a bare repository.
    pub fn new(directory: &Path) -> Arc<Self> {
        Arc::new(Self { directory: directory.to_owned(), reader: Mutex::default() })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"]).current_dir(&self.directory);
        // A hook inherits these from the repository that runs it.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_ALLOW_PROTOCOL"] {
            command.env_remove(variable);
        }
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]).stdin(Stdio::null());
        command
    }

    /// The standard output of a command, without its last line break. The error is Git's own first line.
    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let output =
            self.command().args(arguments).output().map_err(|error| format!("`git` cannot be run: {error}"))?;
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(stderr.lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
    }

    /// The commit that a revision names, if this clone has it.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    /// The content of each object. An error completes a sentence that starts with the file's name.
    pub(super) fn blobs(&self, ids: &[&str]) -> Vec<Result<Vec<u8>, (Why, String)>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let mut read = |ids: &[&str]| -> io::Result<Vec<_>> {
            let mut running = reader.take().map_or_else(|| self.start_reader(), Ok)?;
            running.names.write_all((ids.join("\n") + "\n").as_bytes())?;
            let blobs = ids.iter().map(|_| running.next()).collect::<io::Result<_>>()?;
            *reader = Some(running);
            Ok(blobs)
        };
        let or_failed = |ids: &[&str]| {
            read(ids)
                .unwrap_or_else(|error| vec![Err((Why::Io, format!("cannot be read from Git: {error}"))); ids.len()])
        };
        ids.chunks(NAMES_AT_ONCE).flat_map(or_failed).collect()
    }

    fn start_reader(&self) -> io::Result<ObjectReader> {
        let mut command = self.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (names, contents) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(ObjectReader { child, names, contents: BufReader::new(contents) })
    }
}

impl ObjectReader {
    /// Each answer is `ID TYPE SIZE`, the content and a line break, or else `ID missing`.
    fn next(&mut self) -> io::Result<Result<Vec<u8>, (Why, String)>> {
        let mut header = String::new();
        if self.contents.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some(size) = header.trim_end().split(' ').nth(2).and_then(|size| size.parse::<usize>().ok()) else {
            return Ok(Err((Why::NotInClone, "is not in this partial clone".to_owned())));
        };
        if size > MAX_FILE_SIZE {
            io::copy(&mut self.contents.by_ref().take(size as u64 + 1), &mut io::sink())?;
            return Ok(Err(too_large()));
        }
        let mut bytes = vec![0; size + 1];
        self.contents.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Ok(bytes))
    }
}
