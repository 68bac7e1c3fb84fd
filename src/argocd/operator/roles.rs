//! The controller's roles and bindings.

use std::collections::BTreeSet;

use super::{COMPONENT, Instance, MANAGED_BY};
use crate::base::value::{Value, value};
use crate::model::{Kind, Object};

pub const AGGREGATE_TO_CONTROLLER: &str = "argocd/aggregate-to-controller";
pub const AGGREGATE_TO_ADMIN: &str = "argocd/aggregate-to-admin";

/// The label of a Namespace that an instance manages. Its value is the instance's namespace.
const NAMESPACE_MANAGER: &str = "argocd.argoproj.io/managed-by";

impl Instance<'_> {
    pub(super) fn cluster_role_name(self, suffix: &str) -> String {
        format!("{}-{}-{COMPONENT}{suffix}", self.0.name(), self.0.namespace())
    }

    pub(super) fn cluster_roles(self) -> Vec<Value> {
        if self.has_custom_role() {
            return Vec::new();
        }
        let mut manifests = if self.aggregates() {
            let read_everything = value!([
                {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]},
                {"nonResourceURLs": ["*"], "verbs": ["get", "list"]},
            ]);
            let mut parts =
                [self.cluster_role("-view", read_everything), self.aggregating("-admin", AGGREGATE_TO_ADMIN)];
            for part in &mut parts {
                part.set(&["metadata", "labels", AGGREGATE_TO_CONTROLLER], "true");
            }
            [self.aggregating("", AGGREGATE_TO_CONTROLLER)].into_iter().chain(parts).collect()
        } else {
            vec![self.cluster_role("", unlimited())]
        };
        let name = self.cluster_role_name("");
        manifests.push(self.binding(Kind::ClusterRoleBinding, Kind::ClusterRole, "", &name, &self.account()));
        manifests
    }

    fn cluster_role(self, suffix: &str, rules: Value) -> Value {
        let mut role = self.manifest(Kind::ClusterRole, "", &self.cluster_role_name(suffix));
        role.set(&["metadata", "labels", "app.kubernetes.io/name"], self.0.name());
        role.set(&["rules"], rules);
        role
    }

    fn aggregating(self, suffix: &str, label: &str) -> Value {
        let mut role = self.cluster_role(suffix, value!([]));
        let selectors = value!([{"matchLabels": {MANAGED_BY: self.0.name(), label: "true"}}]);
        role.set(&["aggregationRule", "clusterRoleSelectors"], selectors);
        role
    }

    pub(super) fn namespace_roles<'b>(self, objects: impl IntoIterator<Item = &'b Object>) -> Vec<Value> {
        let is_managed =
            |object: &&Object| object.is_namespace() && object.labels()[NAMESPACE_MANAGER].text() == self.0.namespace();
        let mut namespaces: BTreeSet<&str> = objects.into_iter().filter(is_managed).map(Object::name).collect();
        namespaces.insert(self.0.namespace());
        let name = self.account();
        let pair = |namespace| {
            let mut role = self.manifest(Kind::Role, namespace, &name);
            role.set(&["rules"], unlimited());
            [role, self.binding(Kind::RoleBinding, Kind::Role, namespace, &name, &name)]
        };
        namespaces.into_iter().flat_map(pair).collect()
    }

    /// Each binding has its role's name.
    pub(super) fn binding(self, kind: Kind, role: Kind, namespace: &str, name: &str, account: &str) -> Value {
        let mut binding = self.manifest(kind, namespace, name);
        binding.set(&["roleRef"], value!({"apiGroup": role.group(), "kind": role.name(), "name": name}));
        let subjects = value!([{"kind": "ServiceAccount", "name": account, "namespace": self.0.namespace()}]);
        binding.set(&["subjects"], subjects);
        binding
    }
}

fn unlimited() -> Value {
    value!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])
}
