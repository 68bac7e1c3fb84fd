//! Small, valid manifests.

use serde_json::{Value, json};

use crate::support::Sandbox;

const ADMISSION: &str = "admissionregistration.k8s.io/v1";

pub fn manifest(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn argo(kind: &str, name: &str, spec: Value) -> Value {
    manifest("argoproj.io/v1alpha1", kind, name, spec)
}

pub fn app_spec() -> Value {
    json!({
        "project": "default",
        "source": {"repoURL": "https://git.example.com/a.git", "path": "deploy"},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
    })
}

pub fn app(name: &str) -> Value {
    argo("Application", name, app_spec())
}

pub fn app_set(name: &str) -> Value {
    let template = json!({"metadata": {"name": format!("{name}-{{{{env}}}}")}, "spec": app_spec()});
    let generators = json!([{"list": {"elements": [{"env": "prod"}]}}]);
    argo(
        "ApplicationSet",
        name,
        json!({"generators": generators, "template": template, "syncPolicy": {"preserveResourcesOnDeletion": true}}),
    )
}

pub fn project(name: &str) -> Value {
    argo("AppProject", name, json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}))
}

pub fn instance(name: &str, settings: Value) -> Value {
    manifest("argocd.akuity.io/v1alpha1", "ArgoCD", name, json!({"version": "v3.5.1", "instanceSpec": settings}))
}

pub fn cluster(name: &str) -> Value {
    manifest("argocd.akuity.io/v1alpha1", "Cluster", name, json!({"data": {"size": "small"}}))
}

pub fn policy(name: &str) -> Value {
    let rule = json!({"apiGroups": ["argoproj.io"], "apiVersions": ["v1alpha1"], "operations": ["CREATE"], "resources": ["applications"]});
    let validation = json!({"expression": "object.metadata.name != 'forbidden'"});
    manifest(
        ADMISSION,
        "ValidatingAdmissionPolicy",
        name,
        json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}),
    )
}

pub fn binding(name: &str, policy: &str) -> Value {
    manifest(
        ADMISSION,
        "ValidatingAdmissionPolicyBinding",
        name,
        json!({"policyName": policy, "validationActions": ["Deny"]}),
    )
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

pub fn repository_secret(name: &str, password: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": name, "labels": {"argocd.argoproj.io/secret-type": "repository"}},
        "stringData": {"url": "https://git.example.com/a.git", "password": password},
    })
}

/// The manifest with a value put at a path of keys separated by spaces.
pub fn with(mut manifest: Value, path: &str, value: Value) -> Value {
    *path.split(' ').fold(&mut manifest, |parent, key| &mut parent[key]) = value;
    manifest
}

/// A sandbox whose local store holds these objects.
pub fn holding(objects: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("before.json", objects).run("apply -f before.json").exits(0);
    sandbox
}

/// `Kind name` for each object in the local store.
pub fn stored(sandbox: &Sandbox) -> Vec<String> {
    let name =
        |item: &Value| format!("{} {}", item["kind"].as_str().unwrap(), item["metadata"]["name"].as_str().unwrap());
    sandbox.json("export").exits(0).list("items").iter().map(name).collect()
}
