//! The `kube` target. All but `limits` run against a real API server, which gives the expected values.

mod access;
mod apply_safety;
pub mod cluster;
mod drift;
mod export;
mod faults;
mod limits;
mod ownership;
mod policies;

use serde_json::{Value, json};

use self::cluster::Cluster;
use crate::support::Sandbox;
use crate::support::kube_proxy::{Fault, Proxy};
use crate::support::manifests::{app, app_set, binding, config_map, project, repository_secret, with};

const SET_LABEL: &str = "argoplan/set.v1";
const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";
const SELF_HEAL: &str = "object.spec.?syncPolicy.?automated.?selfHeal.orValue(false) == true";

/// An Application that passes [`SELF_HEAL`].
fn healing(name: &str) -> Value {
    with(app(name), "spec syncPolicy", json!({"automated": {"selfHeal": true}}))
}

fn at_revision(application: Value, revision: &str) -> Value {
    with(application, "spec source targetRevision", json!(revision))
}

fn settings(data: Value) -> Value {
    with(config_map("argocd-cm", data), "metadata labels", json!({"app.kubernetes.io/part-of": "argocd"}))
}

fn rbac(kind: &str, name: &str, field: &str, content: Value) -> Value {
    json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": name}, field: content})
}

fn rule(group: &str, resources: &str, verbs: &str) -> Value {
    let words = |text: &str| text.split(' ').map(Value::from).collect::<Value>();
    json!({"apiGroups": [group], "resources": words(resources), "verbs": words(verbs)})
}

fn role_binding(name: &str, role: &str, subject: Value) -> Value {
    let reference = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role});
    with(rbac("RoleBinding", name, "subjects", json!([subject])), "roleRef", reference)
}
