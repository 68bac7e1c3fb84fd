//! The control planes that a plan is read from and written to.

pub mod admission;
pub mod akuity;
pub mod kube;
pub mod local;

use std::time::Duration;

use crate::base::diagnostic::Finding;
use crate::model::{InstanceScope, State};
use crate::plan::{Plan, Snapshot, TargetIdentity};

pub trait Target {
    /// The target and its instance, for the `target:` line of the output.
    fn describe(&self) -> String;

    /// Identifies the instance in a saved plan. `snapshot` is the one that was read for the plan.
    fn identity(&self, snapshot: &Snapshot) -> anyhow::Result<TargetIdentity>;

    fn scope(&self) -> InstanceScope;

    /// The live objects. A read that may be incomplete either fails, or lists what is missing
    /// in [`Snapshot::unread`].
    fn read(&self, read_for: ReadFor) -> anyhow::Result<Snapshot>;

    /// The Kubernetes version of a cluster, such as `v1.34.3`, if it tells.
    fn kube_version(&self) -> Option<String> {
        None
    }

    /// Applies a plan that has no errors. The caller scrubs secrets from the findings.
    fn apply(&self, job: &ApplyJob) -> ApplyResult;
}

/// What a snapshot is read for, so that a target can skip what the command does not need.
#[derive(Clone, Copy)]
pub enum ReadFor<'a> {
    /// To plan these objects.
    Plan(&'a State),
    Export,
    /// Argo CD's own objects with their status, and its settings. No policies and no RBAC.
    Status,
}

pub struct ApplyJob<'a> {
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    /// The objects of the input, for reading again with [`ReadFor::Plan`].
    pub declared: &'a State,
    /// Write the policies, and wait until they take effect, before writing the rest.
    pub policies_first: bool,
    /// Return only once the changes have taken effect.
    pub wait: bool,
    /// The limit for each wait, not for the whole apply.
    pub timeout: Duration,
    /// Plans and checks again on a newer snapshot. It fails unless the result is the plan that was
    /// shown. Status, and objects that the plan does not change, may differ.
    pub replan: &'a dyn Fn(&Snapshot) -> Result<Plan, Vec<Finding>>,
    pub progress: &'a dyn Progress,
}

/// Tells the user what is going on while an apply runs.
pub trait Progress: Sync {
    fn say(&self, line: &str);
    /// Starts a progress bar.
    fn begin(&self, label: &str, steps: usize);
    fn advance(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeOutcome {
    Done,
    Failed,
    NotTried,
    /// The change was sent, but the target may or may not have stored it.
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
