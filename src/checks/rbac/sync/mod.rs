//! What the account that syncs an Application may not do: apply, prune or delete one of its resources.

mod account;
mod application;
mod controller;
mod escalation;
mod history;
mod namespace;
mod params;
mod verbs;

use std::collections::{HashMap, HashSet};

use self::application::ApplicationSync;
use self::history::{Earlier, History};
use super::accounts::SyncAccount;
use super::{RbacContext, argo};
use crate::argocd::cache::watches::Cache;
use crate::argocd::clusters::IN_CLUSTER_SERVER;
use crate::argocd::impersonation::Impersonation;
use crate::base::diagnostic::Finding;
use crate::checks::{ChangeContext, all_deletes};
use crate::kubernetes::rbac::{RbacObject, RbacSource};
use crate::model::Key;
use crate::plan::Basis;
use crate::workloads::Side;

/// Judges the syncs that lead from the side before the change to `side`, which may be that side itself.
pub fn of_syncs(context: &ChangeContext, side: &Side) -> Vec<Finding> {
    let rbac = RbacContext::new(side);
    let mut findings = unmatched_destinations(&rbac);
    let syncs: Vec<ApplicationSync> = (rbac.tree().nodes.iter())
        .filter(|node| node.manifests.is_complete || !node.manifests.objects.is_empty())
        .filter_map(|node| ApplicationSync::new(node, &rbac))
        .collect();
    let local = || syncs.iter().filter(|sync| sync.server == IN_CLUSTER_SERVER);
    let deployed = local().flat_map(|sync| {
        let source = RbacSource::Deployed(sync.application.key().clone());
        sync.resources.iter().map(move |object| RbacObject { object: object.clone(), source: source.clone() })
    });
    let rbac = rbac.with_deployed(deployed.collect());
    let earlier = Earlier::new(context);
    let staying: HashSet<&Key> = local().flat_map(|sync| &sync.resources).map(|object| object.key()).collect();
    let mut caches: HashMap<&str, Cache> = HashMap::new();
    for sync in &syncs {
        let cache = caches.entry(&sync.server).or_insert_with(|| rbac.cache(&sync.server));
        findings.extend(sync.check(&rbac, cache, &earlier, &staying));
    }
    if std::ptr::addr_eq(side, &context.after) && side.snapshot.basis != Basis::Nothing && rbac.has_rbac() {
        findings.extend(deletions(&rbac, context, &earlier));
    }
    findings
}

fn unmatched_destinations(rbac: &RbacContext) -> Vec<Finding> {
    let impersonation = rbac.impersonation();
    let nodes = rbac.tree().nodes.iter().filter(|_| impersonation == Some(Impersonation::Enforced));
    let finding = |node| match rbac.sync_account(node, impersonation) {
        SyncAccount::Unmatched(project) => Some(argo::no_account(node, project, &rbac.server_of(node)?, true)),
        _ => None,
    };
    nodes.filter_map(finding).collect()
}

/// Argo CD deletes an Application's resources, and runs its delete hooks, as the account that syncs it.
fn deletions(rbac: &RbacContext, context: &ChangeContext, earlier: &Earlier) -> Vec<Finding> {
    let mut deleted = all_deletes(context).0;
    rbac.tree().nodes.iter().for_each(|node| _ = deleted.remove(node.application.key()));
    let of_application = |key: &Key| {
        let sync = ApplicationSync::new(earlier.node(key)?, rbac)?;
        let account = sync.account(rbac).ok()?;
        let history = History::new(&sync, rbac, earlier);
        let findings = sync.undeletable(rbac, &account, &history, &rbac.cache(&sync.server));
        Some(account.hedged(rbac, findings))
    };
    deleted.iter().filter_map(of_application).flatten().collect()
}

impl ApplicationSync<'_> {
    /// `staying` holds what any Application deploys to Argo CD's own cluster.
    fn check(&self, rbac: &RbacContext, cache: &Cache, earlier: &Earlier, staying: &HashSet<&Key>) -> Vec<Finding> {
        let mut items = self.items(rbac, cache, &self.resources);
        let mut findings = self.not_managed(rbac, cache, &items);
        let account = self.account(rbac);
        if account.is_err() && !self.impersonates(rbac) {
            findings.extend(account.err().flatten().and_then(|why| self.unknown(rbac, &why)));
            return findings;
        }
        let history = History::new(self, rbac, earlier);
        history.complete(&mut items, rbac);
        findings.extend(self.controller_refusals(rbac, cache, &items));
        match account {
            Err(why) => findings.extend(why.and_then(|why| self.unknown(rbac, &why))),
            Ok(account) => {
                let account = account.before_sync(self, &items);
                let mut refusals = self.unappliable(rbac, &account, &items, cache);
                refusals.extend(self.unprunable(rbac, &account, &history, cache, staying));
                refusals.extend(items.iter().filter_map(|item| self.escalation(rbac, &account, item, &items)));
                refusals.extend(self.namespace_creation(rbac, &account, &history));
                findings.extend(account.hedged(rbac, refusals));
            }
        }
        findings
    }
}
