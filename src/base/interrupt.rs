//! Ctrl-C during an apply: the first stops new writes, and lets those under way report back.

use std::time::Duration;

use tokio::sync::watch;

/// How long the requests under way get after the first interrupt.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Urgency {
    #[default]
    None,
    Finish,
    Abandon,
}

#[derive(Default)]
pub struct Interrupts(watch::Sender<Urgency>);

impl Interrupts {
    /// Must be called inside the runtime. Where signals cannot be caught, they end the process as usual.
    pub fn listen(&self) {
        let Ok(mut signals) = Signals::new() else { return };
        let urgency = self.0.clone();
        tokio::spawn(async move {
            signals.next().await;
            urgency.send_replace(Urgency::Finish);
            let _ = tokio::time::timeout(GRACE, signals.next()).await;
            urgency.send_replace(Urgency::Abandon);
        });
    }

    pub fn have_come(&self) -> bool {
        *self.0.borrow() > Urgency::None
    }

    pub async fn first(&self) {
        self.reach(Urgency::Finish).await;
    }

    /// A second interrupt, or the end of the grace.
    pub async fn last(&self) {
        self.reach(Urgency::Abandon).await;
    }

    async fn reach(&self, level: Urgency) {
        // The sender is in `self`, so the channel stays open.
        let _ = self.0.subscribe().wait_for(|urgency| *urgency >= level).await;
    }
}

/// SIGINT, and the SIGTERM with which CI cancels a job.
#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
