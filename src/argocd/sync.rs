//! The requests that a sync sends to the API server, each of which the syncing account must be allowed to make.

use super::application::Application;
use super::sync_options::SyncOptions;
use crate::base::value::Str;
use crate::kubernetes::rbac::{Action, RuleTarget, is_binding, is_role};
use crate::model::{Catalog, Object, guess_plural};

/// One resource of an Application, as the API server addresses it.
pub struct SyncedResource<'a> {
    pub object: &'a Object,
    plural: Str,
    /// Empty for a cluster-scoped kind.
    pub namespace: &'a str,
    /// Whether the plural and the scope come from the catalogue. Otherwise they are guesses.
    pub is_known: bool,
}

/// The verbs that syncing one resource needs.
pub struct SyncVerbs {
    /// To create the resource.
    pub first: Vec<&'static str>,
    /// In addition, to update and prune it.
    pub later: Vec<&'static str>,
}

impl<'a> SyncedResource<'a> {
    /// `namespace` is where the resource goes if its kind is namespaced.
    pub fn new(object: &'a Object, namespace: &'a str, catalog: &Catalog) -> Self {
        let known = catalog.find(object.group(), object.kind_name());
        let namespace = if known.is_some_and(|known| !known.namespaced) { "" } else { namespace };
        let plural = known.map_or_else(|| guess_plural(object.kind_name()), |known| known.plural.clone());
        Self { object, plural, namespace, is_known: known.is_some() }
    }

    pub fn request(&self, verb: &str) -> Action {
        let name = if verb == "create" { "" } else { self.object.name() };
        // RBAC treats a request for a Namespace as a request inside that namespace.
        let is_namespace = (self.object.group(), self.plural.as_str()) == ("", "namespaces");
        Action::request(verb, self.object.group(), &self.plural, name, if is_namespace { name } else { self.namespace })
    }

    pub fn resource(&self) -> RuleTarget {
        RuleTarget::resource(self.object.group(), &self.plural, None)
    }

    pub fn verbs(&self, application: Application) -> SyncVerbs {
        let policy = application.sync_policy();
        let has = |option| SyncOptions::new(application, self.object).has(option);
        let is_rbac = is_role(self.object.kind()) || is_binding(self.object.kind());
        let (first, mut later) = match (has("Replace=true"), has("ServerSideApply=true")) {
            (true, _) => (vec!["create"], vec!["get", "update"]),
            (_, true) => (vec!["create", "patch"], vec!["get"]),
            // Argo CD runs `kubectl auth reconcile` before it applies a role or a binding.
            _ if is_rbac => (vec!["get", "create", "patch"], vec!["update"]),
            _ => (vec!["get", "create"], vec!["patch"]),
        };
        let prunes = policy.automated().is_some_and(|automated| automated.prune()) && !has("Prune=false");
        later.extend((prunes || self.object.annotation("argocd.argoproj.io/hook").is_some()).then_some("delete"));
        SyncVerbs { first, later }
    }
}

/// The requests of `CreateNamespace=true`. Argo CD reads the Namespace on every sync, even if it already exists.
pub fn namespace_requests(application: Application, exists: bool) -> Vec<Action> {
    let name = application.destination().namespace().unwrap_or_default();
    let is_managed = application.sync_policy().managed_namespace_metadata().is_some();
    let mut requests = vec![Action::request("get", "", "namespaces", name, name)];
    requests.extend(is_managed.then(|| Action::request("patch", "", "namespaces", name, name)));
    requests.extend((!exists).then(|| Action::request("create", "", "namespaces", "", "")));
    requests
}
