//! Roles and role bindings. A path with a slash, such as `shop/reader`, or `/reader` to state no namespace, names a
//! Role or RoleBinding. One without names a ClusterRole or ClusterRoleBinding.

use super::*;

pub const RBAC: &str = "rbac.authorization.k8s.io";
pub const DEPLOYER: &str = "system:serviceaccount:shop:deployer";
/// The application controller of [`operator_instance`].
pub const CONTROLLER: &str = "system:serviceaccount:argocd:main-argocd-application-controller";

/// Words are separated by spaces, and `-` is the core group.
pub fn rule(groups: &str, resources: &str, verbs: &str) -> Value {
    let words = |text: &str| text.split(' ').map(|word| word.trim_matches('-').to_owned()).collect::<Vec<_>>();
    json!({"apiGroups": words(groups), "resources": words(resources), "verbs": words(verbs)})
}

fn role_kind(path: &str) -> &'static str {
    if path.contains('/') { "Role" } else { "ClusterRole" }
}

pub fn role(path: &str, rules: &[Value]) -> Value {
    object_at(&format!("{RBAC}/v1"), role_kind(path), path).with("rules", rules)
}

/// A ClusterRole without rules of its own.
pub fn aggregated_role(name: &str, selector: Value) -> Value {
    object(&format!("{RBAC}/v1"), "ClusterRole", name).with("aggregationRule clusterRoleSelectors", json!([selector]))
}

pub fn role_binding(path: &str, role: &str, subject: Value) -> Value {
    object_at(&format!("{RBAC}/v1"), &format!("{}Binding", role_kind(path)), path)
        .with("roleRef", json!({"apiGroup": RBAC, "kind": role_kind(role), "name": role.rsplit('/').next()}))
        .with("subjects", json!([subject]))
}

/// Binds a role to the ServiceAccount `NAMESPACE/NAME`.
pub fn account_binding(path: &str, role: &str, account: &str) -> Value {
    let (namespace, name) = account.split_once('/').unwrap();
    role_binding(path, role, json!({"kind": "ServiceAccount", "name": name, "namespace": namespace}))
}

/// A role, and a binding of the same name and scope.
pub fn granted(path: &str, account: &str, rules: &[Value]) -> Vec<Value> {
    vec![role(path, rules), account_binding(path, path, account)]
}

/// `argocd-cm` with impersonation on, a project that syncs as [`DEPLOYER`], and its Application `web`.
pub fn impersonating() -> Vec<Value> {
    let accounts = json!([{"server": "*", "namespace": "sh*", "defaultServiceAccount": "deployer"}]);
    let project = project("shop")
        .with("spec clusterResourceWhitelist", json!([{"group": "*", "kind": "*"}]))
        .with("spec destinationServiceAccounts", accounts);
    let application = shop_app("web")
        .with("spec source repoURL", "https://example.com/shop.git")
        .with("spec destination", json!({"name": "in-cluster", "namespace": "shop"}));
    let settings = argocd_cm(json!({"application.sync.impersonation.enabled": "true"}));
    [settings, project, application].map(|manifest| manifest.in_namespace("argocd")).into()
}
