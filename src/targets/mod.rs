//! The control planes that a plan is read from and written to.

pub mod admission;
pub mod akuity;
pub mod kube;
pub mod local;

use std::time::Duration;

use url::{Host, Url};

use crate::base::diagnostic::Finding;
use crate::model::{InstanceScope, State};
use crate::plan::{Plan, Snapshot, TargetIdentity};

pub trait Target {
    /// Which instance this is, in a few words.
    fn describe(&self) -> String;

    /// What a saved plan knows this instance by. `snapshot` is the one that was read for the plan.
    fn identity(&self, snapshot: &Snapshot) -> anyhow::Result<TargetIdentity>;

    fn scope(&self) -> InstanceScope;

    /// Everything that the target holds. An answer that may be incomplete is an error, or is named
    /// in [`Snapshot::unread`].
    fn read(&self, read_for: ReadFor) -> anyhow::Result<Snapshot>;

    /// Carries out a plan that has no errors. Its findings are scrubbed of secrets afterwards.
    fn apply(&self, job: &ApplyJob) -> ApplyResult;
}

/// Chooses the cryptography behind every HTTPS client.
fn install_tls() {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the digests of secrets use it already")]
    let provider = rustls::crypto::ring::default_provider();
    // It fails only if a provider is installed already.
    drop(provider.install_default());
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// What a snapshot is read for, so that a target can skip what is of no use.
#[derive(Clone, Copy)]
pub enum ReadFor<'a> {
    /// To plan these objects.
    Plan(&'a State),
    Export,
    /// Only Applications with their status, and what explains it.
    Status,
}

pub struct ApplyJob<'a> {
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    /// The objects of the input, for reading again with [`ReadFor::Plan`].
    pub declared: &'a State,
    /// Write the policies, and wait until they act, before writing the rest.
    pub policies_first: bool,
    /// Return only once the change is in force.
    pub wait: bool,
    /// The longest that any one wait may take.
    pub timeout: Duration,
    /// Plans and checks again on a newer snapshot. It fails unless the result is the plan that was
    /// shown, up to status and objects that the plan leaves alone.
    pub replan: &'a dyn Fn(&Snapshot) -> Result<Plan, Vec<Finding>>,
    pub progress: &'a dyn Progress,
}

/// Tells the user what is going on while an apply runs.
pub trait Progress: Sync {
    fn say(&self, line: &str);
    /// Starts a bar of so many steps.
    fn begin(&self, label: &str, steps: usize);
    fn advance(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeOutcome {
    Done,
    Failed,
    NotTried,
    /// It was sent, and there is no telling whether it landed.
    Unknown,
}

impl ChangeOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::NotTried => "not-tried",
            Self::Unknown => "unknown",
        }
    }
}

pub struct ApplyResult {
    /// One for each of the plan's changes, in their order.
    pub outcomes: Vec<ChangeOutcome>,
    /// An error here means that the apply failed.
    pub findings: Vec<Finding>,
}

impl ApplyResult {
    pub fn all(outcome: ChangeOutcome, plan: &Plan, findings: Vec<Finding>) -> Self {
        Self { outcomes: vec![outcome; plan.changes.len()], findings }
    }
}
