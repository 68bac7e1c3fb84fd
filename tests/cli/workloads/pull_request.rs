//! A Git checkout with a branch `main`, and a change on top of it.

use crate::support::*;

pub const URL: &str = "https://git.example.com/acme/platform.git";

/// An Application of this checkout that prunes and cascades, for the namespace of its name.
pub fn child(name: &str, path: &str) -> Value {
    let spec = json!({
        "project": "default",
        "source": {"repoURL": URL, "path": path, "targetRevision": "HEAD"},
        "destination": {"server": IN_CLUSTER, "namespace": name},
        "syncPolicy": {"automated": {"prune": true}, "syncOptions": ["CreateNamespace=true"]},
    });
    let metadata = json!({"name": name, "namespace": "argocd", "finalizers": [CASCADE]});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec})
}

pub fn root(name: &str, path: &str) -> Value {
    child(name, path).with("spec destination namespace", "argocd")
}

pub fn set_of(name: &str, generator: Value, template: &Value) -> Value {
    let template = json!({"metadata": {"name": template["metadata"]["name"]}, "spec": template["spec"]});
    let (metadata, spec) =
        (json!({"name": name, "namespace": "argocd"}), json!({"generators": [generator], "template": template}));
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": spec})
}

pub fn folders(path: &str) -> Value {
    json!({"git": {"repoURL": URL, "revision": "HEAD", "directories": [{"path": path}]}})
}

pub fn deployment(name: &str, image: &str) -> Value {
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": image}]}});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

pub trait PullRequest {
    fn put(&self, path: &str, manifest: Value) -> &Self;
    /// Commits everything as `main`, and starts a branch for the change.
    fn branch(&self) -> &Self;
    fn diff(&self, flags: &str) -> Run;
}

impl PullRequest for Sandbox {
    fn put(&self, path: &str, manifest: Value) -> &Self {
        self.write(path, serde_json::to_string_pretty(&manifest).unwrap() + "\n")
    }

    fn branch(&self) -> &Self {
        // The sandbox is the home directory too.
        self.write(".gitignore", ".cache\nignored*\n");
        self.shell(&format!(
            "git init -qb main; git remote add origin {URL}; git add -A; git commit -qm base; git switch -qc change"
        ))
    }

    fn diff(&self, flags: &str) -> Run {
        self.json(&format!("diff --base main {flags}"))
    }
}

/// A root in `root.yaml` that deploys `apps/`, with the children `web` and `db`.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.put("root.yaml", root("root", "apps"));
    for name in ["web", "db"] {
        sandbox.put(&format!("apps/{name}.yaml"), child(name, name));
        sandbox.put(&format!("{name}/deployment.yaml"), deployment(name, &format!("registry.example.com/{name}:v1")));
    }
    sandbox
}

/// `update web: update Deployment web/web` for each Application that changes. `?` marks one that was not rendered.
#[track_caller]
pub fn workloads(run: &Run) -> Vec<String> {
    run.list("workloads").iter().map(describe).collect()
}

pub fn describe(workload: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let resource = |one: &Value| {
        format!(" {} {} {}/{}", text(&one["action"]), text(&one["kind"]), text(&one["namespace"]), text(&one["name"]))
    };
    let resources: Vec<String> = workload["resources"].as_array().unwrap().iter().map(resource).collect();
    let mark = if workload["rendered"] == true { ":" } else { "?" };
    format!("{} {}{mark}{}", text(&workload["action"]), text(&workload["application"]["name"]), resources.join(","))
}

/// The numbers of Applications and of rendered ones, and the names of the rest.
#[track_caller]
pub fn coverage(run: &Run) -> (u64, u64, Vec<String>) {
    let coverage = &run.json()["coverage"];
    let unseen = coverage["unseen"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap().to_owned());
    (coverage["applications"].as_u64().unwrap(), coverage["rendered"].as_u64().unwrap(), unseen.collect())
}

pub const NONE: [&str; 0] = [];
