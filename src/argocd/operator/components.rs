//! The cluster-wide roles of the API server and of the ApplicationSet controller, which only the audit reads.

use super::{Instance, names};
use crate::base::value::{Value, value};
use crate::model::{InstanceScope, Kind, Object};

impl Instance<'_> {
    /// The roles have only the rules that bear on the audit.
    pub fn component_roles(self) -> Vec<Object> {
        let is_enabled = |component: &Value| component["enabled"].as_bool() != Some(false);
        let (server, sets) = (&self.0.spec()["server"], &self.0.spec()["applicationSet"]);
        let mut manifests = Vec::new();
        if is_enabled(server) && !self.has_custom_role() {
            let rules = value!([
                {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "delete", "patch"]},
                {"apiGroups": ["batch"], "resources": ["jobs", "cronjobs"], "verbs": ["create", "update"]},
            ]);
            manifests.extend(self.cluster_grant("argocd-server", "argocd-server", rules));
        }
        if !sets.is_null() && is_enabled(sets) {
            let rules = value!([{"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["get", "list", "watch"]}]);
            manifests.extend(self.cluster_grant(
                "argocd-applicationset-controller",
                "applicationset-controller",
                rules,
            ));
        }
        let scope = InstanceScope::kube(self.0.namespace());
        manifests.into_iter().map(|manifest| Object::new(manifest, &scope, None)).collect()
    }

    fn cluster_grant(self, component: &str, account: &str, rules: Value) -> [Value; 2] {
        let name = format!("{}-{}-{component}", self.0.name(), self.0.namespace());
        let mut role = self.manifest(Kind::ClusterRole, "", &name);
        role.set(&["rules"], rules);
        let account = names::with_suffix(self.0.name(), account);
        [role, self.binding(Kind::ClusterRoleBinding, Kind::ClusterRole, "", &name, &account)]
    }
}
