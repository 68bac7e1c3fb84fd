//! The list of identities that really apply manifests.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::base::diagnostic::{Finding, Subject};
use crate::base::value::FieldPath;
use crate::kubernetes::rbac::Identity;
use crate::model::Object;

/// An identity with several duties is judged by the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// A controller's own account.
    Controller,
    /// An account that a controller impersonates.
    Tenant,
    /// What Flux impersonates when a resource names no account.
    Fallback,
}

impl Duty {
    pub fn name(self) -> &'static str {
        match self {
            Self::Controller => "controller",
            Self::Tenant => "tenant",
            Self::Fallback => "fallback",
        }
    }
}

pub struct Reconciler {
    pub duty: Duty,
    /// The objects that make it one, each with the field that does.
    pub uses: IndexMap<Subject, (Object, FieldPath)>,
    /// Whether it only ever acts on other clusters.
    pub is_remote: bool,
    /// Whether a tenant gets it by naming no account, whatever else it does.
    pub is_fallback: bool,
}

/// The platform's own path.
#[derive(Default)]
pub struct PlatformPath {
    /// Accounts as `NAMESPACE:NAME`, and whole namespaces.
    pub entries: Vec<String>,
    /// AppProjects whose Applications may sync with Argo CD's own credentials.
    pub projects: Vec<String>,
}

impl PlatformPath {
    pub fn has_namespace(&self, namespace: &str) -> bool {
        self.entries.iter().any(|entry| entry == namespace)
    }

    pub fn has_project(&self, name: &str) -> bool {
        self.projects.iter().any(|project| project == name)
    }

    pub fn has(&self, identity: &Identity) -> bool {
        self.entries.iter().any(|entry| Self::names(entry, identity))
    }

    pub fn names(entry: &str, identity: &Identity) -> bool {
        let is_account =
            |(namespace, name)| entry == namespace || entry.split_once([':', '/']) == Some((namespace, name));
        entry == identity.principal.name() || identity.principal.as_account().is_some_and(is_account)
    }
}

#[derive(Default)]
pub struct Roster {
    pub platform: PlatformPath,
    pub reconcilers: BTreeMap<Identity, Reconciler>,
    pub findings: Vec<Finding>,
    /// What would be findings, were they not about the platform's path.
    pub accepted: Vec<Finding>,
}

impl Roster {
    pub fn enrol(&mut self, identity: Identity, duty: Duty) -> &mut Reconciler {
        let new = Reconciler { duty, uses: IndexMap::new(), is_remote: true, is_fallback: false };
        let reconciler = self.reconcilers.entry(identity).or_insert(new);
        reconciler.duty = reconciler.duty.min(duty);
        reconciler.is_remote &= duty == Duty::Tenant;
        reconciler
    }

    /// The caller says whether a tenant's account is used on this cluster.
    pub fn add(&mut self, identity: Identity, duty: Duty, object: &Object, field: FieldPath) -> &mut Reconciler {
        let reconciler = self.enrol(identity, duty);
        reconciler.uses.entry(object.subject()).or_insert_with(|| (object.clone(), field));
        reconciler
    }

    pub fn report(&mut self, finding: Finding, is_platform: bool) {
        if is_platform { &mut self.accepted } else { &mut self.findings }.push(finding);
    }
}
