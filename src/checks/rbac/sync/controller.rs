//! What Argo CD's controller needs for an Application, whichever account applies its resources.

use indexmap::IndexMap;

use super::application::ApplicationSync;
use crate::argocd::cache::watches::{Cache, WatchState};
use crate::argocd::settings::cmd_params;
use crate::argocd::sync::SyncedResource;
use crate::argocd::sync_options::{compares_on_server, is_hook};
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::checks::rbac::RbacContext;
use crate::checks::rbac::accounts::SyncAccount;
use crate::checks::rbac::patch::{grant_for, permissions_in_words, rules_patch};
use crate::kubernetes::rbac::{Access, Action, RuleTarget};

impl ApplicationSync<'_> {
    pub fn not_managed(&self, rbac: &RbacContext, cache: &Cache, items: &[SyncedResource]) -> Vec<Finding> {
        let Some(cluster) = rbac.cluster_secret(&self.server).filter(|_| !cache.namespaces.is_empty()) else {
            return Vec::new();
        };
        let is_managed = |item: &SyncedResource| {
            if item.namespace.is_empty() {
                cache.cluster_resources
            } else {
                cache.namespaces.iter().any(|managed| managed == item.namespace)
            }
        };
        let mut first_outside: IndexMap<&str, &SyncedResource> = IndexMap::new();
        for item in items.iter().filter(|item| item.is_known && !is_managed(item)) {
            first_outside.entry(item.namespace).or_insert(item);
        }
        let finding = |item: &SyncedResource| {
            let (kind, name, secret) = (item.object.kind_name(), item.object.name(), &cluster.object);
            let (message, help) = match item.namespace {
                "" => (
                    format!("cluster level {kind} \"{name}\" can not be managed when in namespaced mode"),
                    format!("set `clusterResources: \"true\"` in {secret}"),
                ),
                namespace => (
                    format!("namespace \"{namespace}\" for {kind} \"{name}\" is not managed"),
                    format!("add {namespace} to `namespaces` in {secret}"),
                ),
            };
            self.finding(&rules::rbac::NOT_MANAGED, item.object, message)
                .cause(Layer::Cache, format!("{secret} limits its cluster to some namespaces"))
                .help(help)
        };
        first_outside.into_values().map(finding).collect()
    }

    /// Without impersonation the controller also applies, and what it lacks is reported for each resource.
    pub fn controller_refusals(&self, rbac: &RbacContext, cache: &Cache, items: &[SyncedResource]) -> Vec<Finding> {
        let controller = rbac.controller().filter(|found| found.has_known_roles);
        let Some(controller) = controller.filter(|_| !items.is_empty() && self.impersonates(rbac)) else {
            return Vec::new();
        };
        let access = rbac.authorizer().access(&controller.identity);
        let mut findings = self.unseen(rbac, cache, &access, items);
        findings.extend(self.impersonation(rbac, &access));
        findings.extend(self.server_side_diff(rbac, &access, items));
        let is_sure = rbac.is_complete() || (!rbac.is_partly_hidden() && access.dangling.is_empty());
        let hedged = |finding: Finding| match is_sure {
            true => finding,
            false => finding.severity(Severity::Warning).detail("unless a role that argoplan cannot see grants it"),
        };
        findings.into_iter().map(hedged).collect()
    }

    fn impersonation(&self, rbac: &RbacContext, access: &Access) -> Option<Finding> {
        // Without argocd-cm, it is only an assumption that impersonation is on.
        let SyncAccount::Impersonated(account, _) = rbac.sync_account(self.node, Some(rbac.impersonation()?)) else {
            return None;
        };
        let (namespace, name) = account.principal.as_account()?;
        let request = Action::request("impersonate", "", "serviceaccounts", name, namespace);
        (!access.allows(&request)).then(|| {
            let message =
                format!("{} cannot sync: {} may not impersonate {account}", self.application, access.identity);
            (self.node.finding(&rules::rbac::FORBIDDEN, self.view().project_field(), message))
                .cause(Layer::Sync, format!("Argo CD's controller may not impersonate {account}"))
                .help("grant the controller this:")
                .patch(rules_patch([&request]))
        })
    }

    /// The controller compares each resource that exists by a dry run of its own, without impersonation.
    fn server_side_diff(&self, rbac: &RbacContext, access: &Access, items: &[SyncedResource]) -> Option<Finding> {
        let is_on = compares_on_server(self.view(), cmd_params(rbac.side.configuration(), rbac.side.scope()));
        let is_refused = |item: &&SyncedResource| !is_hook(item.object) && !access.allows(&item.request("patch"));
        let refused: Vec<&SyncedResource> = items.iter().filter(|_| is_on).filter(is_refused).collect();
        let first = refused.first()?;
        let missing: Vec<Action> = refused.iter().map(|item| grant_for(&item.request("patch"), false)).collect();
        let (identity, lacks) = (&access.identity, permissions_in_words(&missing));
        let message =
            format!("{} cannot be compared by a server-side diff: {identity} lacks {lacks}", self.application);
        let finding = (self.finding(&rules::rbac::FORBIDDEN, first.object, message))
            .cause(Layer::Comparison, "Argo CD's controller may not run a server-side diff")
            .help("the diff is a dry run as the controller; set `ServerSideDiff=false`, or grant the controller this:")
            .patch(rules_patch(&missing));
        Some(match refused.iter().any(|item| item.stored.is_present()) {
            true => finding,
            false => finding.severity(Severity::Warning).detail("the first sync succeeds, and no later one"),
        })
    }

    /// If respectRBAC skips a kind, the controller reads each resource of it with `get`.
    fn unseen(&self, rbac: &RbacContext, cache: &Cache, access: &Access, items: &[SyncedResource]) -> Vec<Finding> {
        let (Some(mode), identity) = (rbac.mode(), &access.identity) else { return Vec::new() };
        let mut first_unseen: IndexMap<RuleTarget, (&SyncedResource, Vec<Action>)> = IndexMap::new();
        for item in items.iter().filter(|item| !access.allows(&item.request("get"))) {
            let resource = rbac.catalog().find(item.object.group(), item.object.kind_name());
            let watch = resource.map(|resource| cache.watch(resource, access));
            if let Some(watch) = watch.filter(|watch| watch.outcome(mode) == WatchState::Skipped) {
                first_unseen.entry(item.resource()).or_insert((item, watch.refused));
            }
        }
        let finding = |(resource, (item, refused)): (RuleTarget, (&SyncedResource, Vec<Action>))| {
            let message = format!("{} cannot be compared: {identity} may not list or get {resource}", self.application);
            let get = |request: &Action| Action { verb: "get".into(), ..request.clone() };
            let requests: Vec<Action> = refused.iter().map(get).chain(refused.iter().cloned()).collect();
            self.finding(&rules::rbac::UNWATCHABLE, item.object, message)
                .cause(Layer::Cache, format!("Argo CD's controller may not read {resource}"))
                .help("respectRBAC skips the kind, but Argo CD still reads each object in Git; grant the controller this:")
                .patch(rules_patch(&requests))
        };
        first_unseen.into_iter().map(finding).collect()
    }
}
