//! Runs a program on untrusted input, with limits on its time, its output and its memory.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use process_control::{ChildExt, Control};

use super::process_group::ProcessGroup;
use super::{Obstacle, Why};
use crate::lang::yaml::MAX_FILE_SIZE;

/// Argo CD's own limit for one command.
pub const TIME_LIMIT: Duration = Duration::from_secs(90);

/// For the heap of each process, and for each file that it writes.
const SIZE_LIMIT: u64 = 4 << 30;

/// How long a process that the program left behind may keep its output open.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// How Go programs say that they got no more memory.
const OUT_OF_MEMORY: [&str; 3] = [
    "fatal error: runtime: out of memory",
    "fatal error: out of memory",
    "fatal error: runtime: cannot allocate memory",
];

pub struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    /// It may quote a secret.
    pub stderr: String,
}

/// `name` is the command in messages, such as `helm template`. A limit also ends whatever the program has started.
pub fn run(command: &mut Command, name: &str, time_limit: Duration) -> Result<Output, Obstacle> {
    let broken = |error: io::Error| Obstacle::unseen(Why::Io, format!("`{name}` cannot be run: {error}"));
    let stopped = |reason: String| Obstacle::unseen(Why::Limit, format!("`{name}` was stopped: {reason}"));
    let too_slow = || stopped(format!("it took more than {} seconds", time_limit.as_secs()));

    let (group, start) = (ProcessGroup::take(), Instant::now());
    group.add(command);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(broken)?;
    limit_size(&child);
    let pipes = [read_in_background(child.stdout.take(), &group), read_in_background(child.stderr.take(), &group)];
    let status = child.controlled().time_limit(time_limit).terminate_for_timeout().wait();
    let Ok(Some(status)) = status else {
        group.kill();
        return Err(status.map_or_else(broken, |_| too_slow()));
    };

    let [stdout, stderr] = pipes.map(|pipe| {
        let read = pipe.recv_timeout(GRACE_PERIOD).or_else(|_| {
            group.kill();
            pipe.recv_timeout(time_limit.saturating_sub(start.elapsed()).max(GRACE_PERIOD))
        });
        match read.map_err(|_| too_slow())?.map_err(broken)? {
            bytes if bytes.len() > MAX_FILE_SIZE => {
                Err(stopped(format!("it wrote more than {} MiB", MAX_FILE_SIZE >> 20)))
            }
            bytes => Ok(bytes),
        }
    });
    group.release();
    let (stdout, stderr) = (stdout?, String::from_utf8_lossy(&stderr?).into_owned());
    // Neither of these says that Argo CD would fail too.
    if !status.success() && OUT_OF_MEMORY.iter().any(|text| stderr.contains(text)) {
        return Err(stopped(format!("it needed more than {} GiB of memory", SIZE_LIMIT >> 30)));
    }
    if status.code().is_none() {
        return Err(stopped(format!("it was ended by {status}")));
    }
    Ok(Output { succeeded: status.success(), stdout, stderr })
}

/// Reads to the end, or to one byte past the limit. Then it kills the group.
fn read_in_background(
    pipe: Option<impl Read + Send + 'static>,
    group: &Arc<ProcessGroup>,
) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let ((sender, receiver), group) = (mpsc::channel(), group.clone());
    let on_failure = sender.clone();
    let reader = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.map_or(Ok(0), |pipe| pipe.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes));
        if bytes.len() > MAX_FILE_SIZE {
            group.kill();
        }
        // Nobody listens after the time limit.
        let _ = sender.send(read.map(|_| bytes));
    });
    if let Err(error) = reader {
        let _ = on_failure.send(Err(error));
    }
    receiver
}

/// The limit is on data and not on address space, of which Go reserves far more than it uses.
#[cfg(target_os = "linux")]
fn limit_size(child: &Child) {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    for resource in [Resource::Data, Resource::Fsize] {
        let limit = Some(getrlimit(resource).current.map_or(SIZE_LIMIT, |own| own.min(SIZE_LIMIT)));
        // The child may have ended already.
        let _ = prlimit(Some(Pid::from_child(child)), resource, Rlimit { current: limit, maximum: limit });
    }
}

#[cfg(not(target_os = "linux"))]
fn limit_size(_: &Child) {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::repos::ObstacleKind;

    /// Runs a script beside a background process that would last an hour, and returns once that process has ended.
    fn run_with_descendant(script: &str, time_limit: Duration) -> Result<Output, Obstacle> {
        let directory = tempfile::tempdir().unwrap();
        let fifo = directory.path().join("alive");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let (sender, ended) = mpsc::channel();
        thread::spawn(move || sender.send(std::fs::read(fifo).is_ok()));
        let script = format!("exec 3>alive; (sleep 3600 &); {script}");
        let result = run(Command::new("sh").args(["-c", &script]).current_dir(&directory), "tool", time_limit);
        assert_eq!(ended.recv_timeout(TIME_LIMIT), Ok(true), "a process is still running");
        result
    }

    fn reason(result: Result<Output, Obstacle>) -> String {
        let obstacle = result.err().unwrap();
        assert_eq!(obstacle.kind, ObstacleKind::Unseen(Why::Limit));
        obstacle.message.clone()
    }

    #[test]
    fn the_time_limit_ends_the_program_and_what_it_started() {
        for script in ["trap '' TERM INT; sleep 3600", "exec >&- 2>&-; sleep 3600"] {
            let result = run_with_descendant(script, Duration::from_secs(2));
            assert_eq!(reason(result), "`tool` was stopped: it took more than 2 seconds");
        }
    }

    #[test]
    fn the_output_limit_ends_a_program_that_outlives_its_pipe() {
        for script in ["cat /dev/zero; sleep 3600", "cat /dev/zero >&2; sleep 3600"] {
            assert!(reason(run_with_descendant(script, TIME_LIMIT)).contains("it wrote more than"));
        }
    }

    #[test]
    fn a_process_that_is_left_behind_does_not_hold_up_the_result() {
        let output = run_with_descendant("echo out; echo err >&2; exit 3", TIME_LIMIT).unwrap();
        assert_eq!((output.succeeded, &output.stdout[..], &output.stderr[..]), (false, &b"out\n"[..], "err\n"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_heap_of_a_program_is_limited() {
        // The limit is set just after the program has started.
        let script = "while [ $(ulimit -d) = unlimited ]; do sleep 0.1; done; ulimit -d";
        let output = run(Command::new("sh").args(["-c", script]), "tool", TIME_LIMIT).unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().trim().parse::<u64>().unwrap() <= 4 << 20);
    }

    #[test]
    fn a_program_that_is_killed_or_out_of_memory_has_not_failed() {
        let result = run(Command::new("sh").args(["-c", "kill -KILL $$"]), "tool", TIME_LIMIT);
        assert!(reason(result).contains("it was ended by signal"));
        let script = "echo 'fatal error: runtime: out of memory' >&2; exit 2";
        assert!(reason(run(Command::new("sh").args(["-c", script]), "tool", TIME_LIMIT)).contains("GiB of memory"));
    }
}
