//! Builders of small, valid manifests. A test adjusts one with the methods of [`Edit`].

mod admission;
mod argocd;
mod rbac;
mod shop;
mod yaml;

use serde_json::{Value, json};

pub use self::admission::*;
pub use self::argocd::*;
pub use self::rbac::*;
pub use self::shop::*;
pub use self::yaml::*;

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

/// `path` is `NAMESPACE/NAME`. `NAME` and `/NAME` state no namespace.
pub fn object_at(api_version: &str, kind: &str, path: &str) -> Value {
    match path.split_once('/').unwrap_or(("", path)) {
        ("", name) => object(api_version, kind, name),
        (namespace, name) => object(api_version, kind, name).in_namespace(namespace),
    }
}

pub fn manifest(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    object(api_version, kind, name).with("spec", spec)
}

pub fn config_map(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name).with("data", data)
}

/// `field` is `data` or `stringData`.
pub fn secret(name: &str, field: &str, entries: Value) -> Value {
    object("v1", "Secret", name).with(field, entries)
}

pub fn service(name: &str) -> Value {
    manifest("v1", "Service", name, json!({"ports": [{"port": 80}]}))
}

/// `scope` is `Namespaced` or `Cluster`.
pub fn crd(group: &str, kind: &str, scope: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let spec = json!({"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = spec.with("versions", json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]));
    manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), spec)
}

/// The `metadata.name` of each manifest in a JSON array.
pub fn names(manifests: &Value) -> Vec<String> {
    manifests.as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap().into()).collect()
}

/// The manifests as a stream of JSON documents.
pub fn json_stream(manifests: &[Value]) -> String {
    manifests.iter().map(|manifest| format!("{manifest:#}\n")).collect()
}

pub trait Edit: Sized {
    /// Puts a value at a path of keys that are separated by spaces.
    fn with(self, path: &str, value: impl Into<Value>) -> Self;

    /// Sets a field of a policy's first resource rule.
    fn matching(self, key: &str, value: Value) -> Self;

    fn in_namespace(self, namespace: &str) -> Self {
        self.with("metadata namespace", namespace)
    }

    fn at_revision(self, revision: &str) -> Self {
        self.with("spec source targetRevision", revision)
    }

    fn self_healing(self) -> Self {
        self.with("spec syncPolicy", json!({"automated": {"selfHeal": true}}))
    }

    /// Adds the annotation that silences these rules for the object.
    fn allowing(self, rules: &str) -> Self {
        self.with("metadata annotations argoplan/allow", rules)
    }

    /// Adds the finalizer that makes Argo CD delete an Application's resources with it.
    fn cascading(self) -> Self {
        self.with("metadata finalizers", json!([CASCADE]))
    }

    /// Adds the owner reference that an ApplicationSet puts on its Applications.
    fn owned_by_set(self, set: &str) -> Self {
        let owner = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": set, "uid": "1"});
        self.with("metadata ownerReferences", json!([owner]))
    }

    /// Adds the annotation that a parent Application puts on its child Application `name`.
    fn tracked_by(self, parent: &str, name: &str) -> Self {
        let id = format!("{parent}:argoproj.io/Application:argocd/{name}");
        self.with("metadata annotations argocd.argoproj.io/tracking-id", id)
    }

    /// Switches an ApplicationSet to Go templates in which a missing key is an error.
    fn strict_go_template(self) -> Self {
        self.with("spec goTemplate", true).with("spec goTemplateOptions", json!(["missingkey=error"]))
    }
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split(' ').fold(&mut self, |parent, key| &mut parent[key]) = value.into();
        self
    }

    fn matching(mut self, key: &str, value: Value) -> Self {
        self["spec"]["matchConstraints"]["resourceRules"][0][key] = value;
        self
    }
}
