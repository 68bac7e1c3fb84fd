//! Signal handling: a graceful shutdown for `apply` and `serve`, and a Ctrl-C handler for prompts.

use std::io;
use std::time::Duration;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlC as Signal, ctrl_c};
use tokio::sync::watch;

/// How long requests in flight may take after the first signal.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Phase {
    #[default]
    Running,
    /// No new request starts, and those in flight may finish.
    Draining,
    Forced,
}

/// A graceful shutdown on Ctrl-C, or on the SIGTERM with which CI cancels a job.
#[derive(Clone, Default)]
pub struct Shutdown(watch::Sender<Phase>);

impl Shutdown {
    /// Must be called inside a Tokio runtime. Signals that cannot be caught end the process as usual.
    pub fn listen(&self) {
        let Ok(mut signals) = ShutdownSignals::new() else { return };
        let phase = self.0.clone();
        tokio::spawn(async move {
            signals.next().await;
            phase.send_replace(Phase::Draining);
            let _ = tokio::time::timeout(GRACE_PERIOD, signals.next()).await;
            phase.send_replace(Phase::Forced);
        });
    }

    pub fn is_requested(&self) -> bool {
        *self.0.borrow() > Phase::Running
    }

    /// Waits for the first signal.
    pub async fn requested(&self) {
        self.reach(Phase::Draining).await;
    }

    /// Waits for a second signal, or for the end of the grace period.
    pub async fn forced(&self) {
        self.reach(Phase::Forced).await;
    }

    async fn reach(&self, wanted: Phase) {
        // The sender is in `self`, so the channel stays open.
        let _ = self.0.subscribe().wait_for(|phase| *phase >= wanted).await;
    }
}

/// Calls `handler` on a background thread for each Ctrl-C. SIGTERM still ends the process.
pub fn on_ctrl_c(handler: fn()) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals = runtime.block_on(async { ctrl_c() })?;
    std::thread::spawn(move || {
        while runtime.block_on(signals.recv()).is_some() {
            handler();
        }
    });
    Ok(())
}

#[cfg(unix)]
fn ctrl_c() -> io::Result<Signal> {
    signal(SignalKind::interrupt())
}

struct ShutdownSignals {
    ctrl_c: Signal,
    #[cfg(unix)]
    terminate: Signal,
}

impl ShutdownSignals {
    fn new() -> io::Result<Self> {
        Ok(Self {
            ctrl_c: ctrl_c()?,
            #[cfg(unix)]
            terminate: signal(SignalKind::terminate())?,
        })
    }

    async fn next(&mut self) {
        #[cfg(unix)]
        tokio::select! {
            _ = self.ctrl_c.recv() => {}
            _ = self.terminate.recv() => {}
        }
        #[cfg(windows)]
        self.ctrl_c.recv().await;
    }
}
