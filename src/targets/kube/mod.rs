//! A self-hosted Argo CD, through the Kubernetes API.

mod activation;
mod apply;
mod client;
mod concurrent;
mod config;
mod discovery;
mod dry_run;
mod error;
mod list;
mod page;
mod params;
pub mod rbac;
mod read;
mod write;

pub use client::Client;
pub use config::ConfigSource;
pub use dry_run::{DryRun, DryRunAnswer, DryRunner};

use super::{ApplyJob, ApplyResult, ReadFor, Target};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::Str;
use crate::model::{GroupKind, InstanceScope};
use crate::plan::{Snapshot, TargetIdentity};

pub struct Kube {
    pub client: Client,
    pub scope: InstanceScope,
    /// The value of the ownership label on applied objects (`--set`).
    pub set: Str,
    pub forces_conflicts: bool,
    /// An instance name from the command line. It only draws a warning: the namespace selects the instance.
    pub instance: Option<String>,
}

impl Target for Kube {
    fn describe(&self) -> String {
        format!("kube, {}, namespace {}, set {}", self.client.describe(), self.scope.namespace, self.set)
    }

    fn kube_version(&self) -> Option<String> {
        self.client.version()
    }

    fn identity(&self, snapshot: &Snapshot) -> anyhow::Result<TargetIdentity> {
        let mut namespaces = snapshot.context.of_type(GroupKind::NAMESPACE);
        let argocd_namespace = namespaces.find(|namespace| namespace.name() == self.scope.namespace);
        Ok(TargetIdentity {
            address: format!("kube, {}, namespace {}, set {}", self.client.server, self.scope.namespace, self.set),
            id: argocd_namespace.and_then(|namespace| namespace.metadata()["uid"].as_str()).map(str::to_owned),
        })
    }

    fn scope(&self) -> InstanceScope {
        self.scope.clone()
    }

    fn read(&self, read_for: ReadFor) -> anyhow::Result<Snapshot> {
        let mut snapshot = read::snapshot(self, read_for)?;
        if let Some(name) = self.instance.as_ref().filter(|name| **name != self.scope.namespace) {
            let message = format!(
                "the name `{name}` is ignored: on a cluster the namespace (`{}`) selects the instance",
                self.scope.namespace
            );
            snapshot
                .findings
                .push(Finding::new(&rules::kube::INSTANCE_NAME, message).help(rules::kube::INSTANCE_NAME.fix));
        }
        Ok(snapshot)
    }

    fn apply(&self, job: &ApplyJob) -> ApplyResult {
        apply::apply_plan(self, job)
    }
}
