//! What `policy` does on Ctrl-C: it shows the cursor again, prints where the draft is saved, and exits.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use dialoguer::console::Term;

use crate::base::interrupt::on_ctrl_c;
use crate::report::Exit;
use crate::report::text::printable;

static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);
static IS_SHIELDED: AtomicBool = AtomicBool::new(false);

/// Installs the Ctrl-C handler, once.
pub fn watch() {
    static STARTED: Once = Once::new();
    let handler = || {
        if !IS_SHIELDED.load(Ordering::SeqCst) {
            exit();
        }
    };
    // Without the handler Ctrl-C kills the process, and the draft is still on disk.
    STARTED.call_once(|| drop(on_ctrl_c(handler)));
}

pub fn set_draft(path: Option<&Path>) {
    watch();
    *DRAFT.lock().unwrap_or_else(PoisonError::into_inner) = path.map(Path::to_owned);
}

/// Suspends the handler during `work`, which handles Ctrl-C itself: an editor, or an apply to a cluster.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    IS_SHIELDED.store(true, Ordering::SeqCst);
    let result = work();
    IS_SHIELDED.store(false, Ordering::SeqCst);
    result
}

/// A prompt receives Ctrl-C as a key press instead of a signal, and returns an error.
pub fn exit_if_caused(error: &anyhow::Error) {
    if matches!(error.downcast_ref(), Some(dialoguer::Error::IO(cause)) if cause.kind() == ErrorKind::Interrupted) {
        exit();
    }
}

fn exit() -> ! {
    // The lock is never released, so only one thread prints the message.
    let draft = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = [Term::stderr(), Term::stdout()].into_iter().find(Term::is_term).map(|terminal| terminal.show_cursor());
    let saved = draft.as_deref().map(super::session::where_saved).unwrap_or_default();
    let _ = write!(std::io::stderr(), "\nInterrupted.\n{}", printable(&saved));
    std::process::exit(Exit::Failed as i32)
}
