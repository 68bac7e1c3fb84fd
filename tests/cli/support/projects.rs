//! Project gates, ApplicationSets, waves and `status`.

pub use serde_json::{Value, json};

pub use crate::support::{Run, Sandbox};

pub const REPO: &str = "https://git.example.com/acme/deploy.git";
pub const CHARTS: &str = "https://charts.example.com";
pub const LOCAL: &str = "https://kubernetes.default.svc";
pub const WAVE: &str = "metadata annotations argocd.argoproj.io/sync-wave";

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub trait Edit: Sized {
    /// The manifest with a value put at a path of keys separated by spaces.
    fn with(self, path: &str, value: impl Into<Value>) -> Self;
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split(' ').fold(&mut self, |parent, key| &mut parent[key]) = value.into();
        self
    }
}

/// `shop`, which permits `REPO` and the namespace `shop` of any cluster.
pub fn project() -> Value {
    let spec = json!({"sourceRepos": [REPO], "destinations": [{"server": "*", "namespace": "shop"}]});
    object("argoproj.io/v1alpha1", "AppProject", "shop").with("spec", spec)
}

/// One that `project` permits. Its directory has its name.
pub fn app(name: &str) -> Value {
    let spec = json!({
        "project": "shop",
        "source": {"repoURL": REPO, "path": name},
        "destination": {"server": LOCAL, "namespace": "shop"},
    });
    object("argoproj.io/v1alpha1", "Application", name).with("spec", spec)
}

/// One whose repository `project` refuses.
pub fn chart(name: &str) -> Value {
    app(name).with("spec source", json!({"repoURL": CHARTS, "chart": name, "targetRevision": "1.0.0"}))
}

/// `shops`, which makes an `app` of the name from each set of parameters.
pub fn set(name: &str, generator: Value) -> Value {
    let template = json!({"metadata": {"name": name}, "spec": app("web")["spec"]});
    let spec = json!({"generators": [generator], "template": template});
    object("argoproj.io/v1alpha1", "ApplicationSet", "shops").with("spec", spec)
}

pub fn list(key: &str, values: &[&str]) -> Value {
    json!({"list": {"elements": values.iter().map(|value| json!({key: value})).collect::<Vec<_>>()}})
}

pub fn secret(secret_type: &str, name: &str, data: Value) -> Value {
    object("v1", "Secret", name)
        .with("metadata labels argocd.argoproj.io/secret-type", secret_type)
        .with("stringData", data)
}

pub fn cluster(name: &str, env: &str) -> Value {
    let data = json!({"name": name, "server": format!("https://{name}.example.com")});
    secret("cluster", name, data).with("metadata labels env", env)
}

pub fn settings(key: &str, text: &str) -> Value {
    object("v1", "ConfigMap", "argocd-cm").with("data", json!({key: text}))
}

/// A sandbox with these objects in `in.json`.
pub fn given(objects: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("in.json", objects);
    sandbox
}

pub fn validate(objects: &[Value]) -> Run {
    given(objects).json("validate --target kube -f in.json")
}

pub fn diff(before: &[Value], after: &[Value]) -> Run {
    given(after).write_json("base.json", before).json("diff --target kube -f in.json --against base.json")
}

/// `RULE NAME` for each finding of a severity, in the order of the report.
pub fn found(run: &Run, severity: &str) -> Vec<String> {
    let findings = run.list("diagnostics").into_iter().filter(|finding| finding["severity"] == severity);
    let words = |finding: Value| {
        [&finding["rule"], &finding["object"]["name"]].map(|part| part.as_str().unwrap_or("-")).join(" ")
    };
    findings.map(words).collect()
}

/// The project with every patch of the report appended to its lists.
pub fn patched(mut project: Value, run: &Run) -> Value {
    let mut patches: Vec<String> =
        run.list("diagnostics").iter().filter_map(|finding| finding["patch"].as_str().map(String::from)).collect();
    patches.retain(|patch| patch.starts_with("# add to AppProject"));
    let mut seen = std::collections::HashSet::new();
    patches.retain(|patch| seen.insert(patch.clone()));
    for patch in patches {
        let manifest = format!("apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: p}}\n{patch}");
        let read = Sandbox::new().run_with_stdin("render -f - -o json", &manifest).exits(0).list("items").remove(0);
        for (name, entries) in read["spec"].as_object().unwrap() {
            let known = project["spec"][name].as_array().into_iter().flatten();
            project["spec"][name] = known.chain(entries.as_array().unwrap()).cloned().collect();
        }
    }
    project
}
