//! Resources that Argo CD's controller cannot compare with Git, whichever account applies them.

use indexmap::IndexMap;

use super::RbacContext;
use super::patch::rules_patch;
use super::sync::ApplicationSync;
use crate::argocd::cache::watches::{Cache, WatchState};
use crate::argocd::sync::SyncedResource;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::kubernetes::rbac::{Action, RuleTarget};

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

    /// If respectRBAC skips a kind, the controller reads each resource of it with `get`, even under impersonation.
    pub fn unseen(&self, rbac: &RbacContext, cache: &Cache, items: &[SyncedResource]) -> Vec<Finding> {
        let (Some(controller), Some(mode)) = (rbac.controller().filter(|found| found.has_known_roles), rbac.mode())
        else {
            return Vec::new();
        };
        let (identity, access) = (&controller.identity, rbac.authorizer().access(&controller.identity));
        let mut first_unseen: IndexMap<RuleTarget, (&SyncedResource, Vec<Action>)> = IndexMap::new();
        for item in items.iter().filter(|item| !access.allows(&item.request("get"))) {
            let resource = rbac.catalog().find(item.object.group(), item.object.kind_name());
            let watch = resource.map(|resource| cache.watch(resource, &access));
            if let Some(watch) = watch.filter(|watch| watch.outcome(mode) == WatchState::Skipped) {
                first_unseen.entry(item.resource()).or_insert((item, watch.refused));
            }
        }
        let is_sure = rbac.is_complete() || (!rbac.is_partly_hidden() && access.dangling.is_empty());
        let finding = |(resource, (item, refused)): (RuleTarget, (&SyncedResource, Vec<Action>))| {
            let message = format!("{} cannot be compared: {identity} may not list or get {resource}", self.application);
            let get = |request: &Action| Action { verb: "get".into(), ..request.clone() };
            let requests: Vec<Action> = refused.iter().map(get).chain(refused.iter().cloned()).collect();
            self.finding(&rules::rbac::UNWATCHABLE, item.object, message)
                .severity(if is_sure { Severity::Error } else { Severity::Warning })
                .details((!is_sure).then_some("unless a role that argoplan cannot see grants it"))
                .cause(Layer::Cache, format!("Argo CD's controller may not read {resource}"))
                .help("respectRBAC skips the kind, but Argo CD still reads each object in Git; grant the controller this:")
                .patch(rules_patch(&requests))
        };
        first_unseen.into_iter().map(finding).collect()
    }
}
