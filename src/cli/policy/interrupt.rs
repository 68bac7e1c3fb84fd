//! Ctrl-C: bring the cursor back, and say where the draft is.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use dialoguer::console::Term;
use futures_util::future::join;

use crate::report::Exit;
use crate::report::text::printable;

static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);
static IS_SHIELDED: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C ends the process in good order.
pub fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (ready, is_ready) = std::sync::mpsc::channel();
        std::thread::spawn(move || -> std::io::Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            loop {
                // The first poll installs the handler.
                runtime.block_on(join(tokio::signal::ctrl_c(), async { ready.send(()) })).0?;
                if !IS_SHIELDED.load(Ordering::SeqCst) {
                    exit();
                }
            }
        });
        // If the thread has failed, Ctrl-C simply kills the process, and the draft is on disk all the same.
        let _ = is_ready.recv();
    });
}

pub fn set_draft(path: Option<&Path>) {
    watch();
    *DRAFT.lock().unwrap_or_else(PoisonError::into_inner) = path.map(Path::to_owned);
}

/// Runs something that deals with Ctrl-C itself.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    IS_SHIELDED.store(true, Ordering::SeqCst);
    let result = work();
    IS_SHIELDED.store(false, Ordering::SeqCst);
    result
}

/// A prompt reads Ctrl-C as a key, and fails.
pub fn exit_if_caused(error: &anyhow::Error) {
    if matches!(error.downcast_ref(), Some(dialoguer::Error::IO(cause)) if cause.kind() == ErrorKind::Interrupted) {
        exit();
    }
}

fn exit() -> ! {
    // The lock is never released, so only one thread speaks.
    let draft = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = [Term::stderr(), Term::stdout()].into_iter().find(Term::is_term).map(|terminal| terminal.show_cursor());
    let saved = draft.as_deref().map(super::session::where_saved).unwrap_or_default();
    let _ = write!(std::io::stderr(), "\nInterrupted.\n{}", printable(&saved));
    std::process::exit(Exit::Failed as i32)
}
