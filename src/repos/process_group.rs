//! A process group that is killed on request, or when argoplan ends in any way.
//!
//! Ctrl-C does not reach another process group, and SIGKILL cannot be passed on. So the group's leader is a shell that
//! waits for a pipe from argoplan to close, and then kills the group.

use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Groups are used again, so that a rendering does not cost a second process.
static IDLE: Mutex<Vec<Arc<ProcessGroup>>> = Mutex::new(Vec::new());

/// It has no leader after [`Self::kill`], or on a system without `/bin/sh`. Then a program runs in argoplan's own group.
pub struct ProcessGroup(Mutex<Option<Child>>);

impl ProcessGroup {
    /// A group in which no other program of argoplan's is running.
    pub fn take() -> Arc<Self> {
        let idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.filter(|group| group.is_alive()).unwrap_or_else(|| Arc::new(Self(Mutex::new(start_leader()))))
    }

    pub fn release(self: Arc<Self>) {
        if self.is_alive() {
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(self);
        }
    }

    pub fn add(&self, command: &mut Command) {
        #[cfg(unix)]
        if let Some(id) = self.leader().as_ref().and_then(|leader| i32::try_from(leader.id()).ok()) {
            std::os::unix::process::CommandExt::process_group(command, id);
        }
    }

    pub fn kill(&self) {
        if let Some(mut leader) = self.leader().take() {
            // `wait` closes the pipe first.
            let _ = leader.wait();
        }
    }

    fn is_alive(&self) -> bool {
        self.leader().as_mut().is_some_and(|leader| matches!(leader.try_wait(), Ok(None)))
    }

    fn leader(&self) -> MutexGuard<'_, Option<Child>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(unix)]
fn start_leader() -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    // A program that reads the terminal stops its whole group with SIGTTIN, and the leader must keep running.
    let script = "trap '' TTIN TTOU HUP; read -r line; kill -s KILL 0";
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).env_clear().current_dir("/").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn start_leader() -> Option<Child> {
    None
}
