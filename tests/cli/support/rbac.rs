//! `argoplan rbac`, and the checks of RBAC in a plan.

pub use serde_json::{Value, json};

pub use crate::support::{Run, Sandbox};

pub const RBAC: &str = "rbac.authorization.k8s.io";
pub const DEPLOYER: &str = "system:serviceaccount:shop:deployer";

/// Words are separated by spaces, and `-` is the core group.
pub fn rule(groups: &str, resources: &str, verbs: &str) -> Value {
    let words = |text: &str| text.split(' ').map(|word| word.trim_matches('-').to_owned()).collect::<Vec<_>>();
    json!({"apiGroups": words(groups), "resources": words(resources), "verbs": words(verbs)})
}

/// `path` is `NAMESPACE/NAME`, or the name of a cluster-scoped object.
pub fn object(api_version: &str, kind: &str, path: &str, fields: Value) -> Value {
    let metadata = match path.split_once('/') {
        Some((namespace, name)) => json!({"name": name, "namespace": namespace}),
        None => json!({"name": path}),
    };
    let mut manifest = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    manifest
}

pub fn role_kind(path: &str) -> &'static str {
    if path.contains('/') { "Role" } else { "ClusterRole" }
}

pub fn role(path: &str, rules: &[Value]) -> Value {
    object(&format!("{RBAC}/v1"), role_kind(path), path, json!({"rules": rules}))
}

pub fn labelled(mut manifest: Value, labels: Value) -> Value {
    manifest["metadata"]["labels"] = labels;
    manifest
}

/// Binds the role at one path to the ServiceAccount at another.
pub fn binding(path: &str, role: &str, account: &str) -> Value {
    let (namespace, name) = account.split_once('/').unwrap();
    let fields = json!({
        "roleRef": {"apiGroup": RBAC, "kind": role_kind(role), "name": role.rsplit('/').next()},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    });
    object(&format!("{RBAC}/v1"), &format!("{}Binding", role_kind(path)), path, fields)
}

/// A role, and a binding of the same name and scope.
pub fn granted(path: &str, account: &str, rules: &[Value]) -> Vec<Value> {
    vec![role(path, rules), binding(path, path, account)]
}

pub fn argocd_cm(data: Value) -> Value {
    object("v1", "ConfigMap", "argocd/argocd-cm", json!({"data": data}))
}

pub fn operated(spec: Value) -> Value {
    object("argoproj.io/v1beta1", "ArgoCD", "argocd/main", json!({"spec": spec}))
}

pub fn cluster_secret(namespaces: &str) -> Value {
    let data = json!({"name": "in-cluster", "server": "https://kubernetes.default.svc", "namespaces": namespaces});
    let secret = object("v1", "Secret", "argocd/local", json!({"stringData": data}));
    labelled(secret, json!({"argocd.argoproj.io/secret-type": "cluster"}))
}

/// A project that syncs as `deployer` in namespace `shop`, and its Application `web`.
pub fn impersonating() -> Vec<Value> {
    let project = json!({
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        "destinationServiceAccounts": [{"server": "*", "namespace": "sh*", "defaultServiceAccount": "deployer"}],
    });
    let application = json!({
        "project": "shop",
        "source": {"repoURL": "https://example.com/shop.git", "path": "web"},
        "destination": {"name": "in-cluster", "namespace": "shop"},
    });
    vec![
        argocd_cm(json!({"application.sync.impersonation.enabled": "true"})),
        object("argoproj.io/v1alpha1", "AppProject", "argocd/shop", json!({"spec": project})),
        object("argoproj.io/v1alpha1", "Application", "argocd/web", json!({"spec": application})),
    ]
}

/// Runs a command on these manifests, with JSON output.
pub fn on(manifests: &[Value], line: &str) -> Run {
    Sandbox::new().write_json("input.json", manifests).json(&format!("{line} -f input.json"))
}

/// The rules of this area among the findings of a severity.
pub fn ours(run: &Run, severity: &str) -> Vec<String> {
    run.rules(severity).into_iter().filter(|rule| rule.starts_with("rbac/") || rule.starts_with("operator/")).collect()
}
