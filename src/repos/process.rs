//! Runs a program on untrusted input, with limits on its time and its output.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control, PipeFilter};

use super::{Obstacle, Why};
use crate::lang::yaml::MAX_FILE_SIZE;

/// Argo CD's own limit for one command.
pub const TIME_LIMIT: Duration = Duration::from_secs(90);

pub struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    /// It may quote a secret.
    pub stderr: String,
}

/// `name` is the command in messages, such as `helm template`.
pub fn run(command: &mut Command, name: &str, time_limit: Duration) -> Result<Output, Obstacle> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.map_err(|error| Obstacle::unseen(Why::Io, format!("`{name}` cannot be run: {error}")))?;
    let control = child.controlled_with_output().time_limit(time_limit).terminate_for_timeout();
    let stopped = |reason: String| Obstacle::unseen(Why::Limit, format!("`{name}` was stopped: {reason}"));
    match control.stdout_filter(size_limit()).stderr_filter(size_limit()).wait() {
        Ok(Some(output)) => Ok(Output {
            succeeded: output.status.success(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }),
        Ok(None) => Err(stopped(format!("it took more than {} seconds", time_limit.as_secs()))),
        Err(error) => Err(stopped(error.to_string())),
    }
}

fn size_limit() -> impl PipeFilter {
    let mut total = 0;
    move |bytes: &[u8]| {
        total += bytes.len();
        if total > MAX_FILE_SIZE {
            return Err(io::Error::other(format!("it wrote more than {} MiB", MAX_FILE_SIZE >> 20)));
        }
        Ok(true)
    }
}
