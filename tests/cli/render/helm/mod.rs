//! Charts: what the recorded cases cannot show.

mod cache;
mod downloads;
mod output;
mod untrusted;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const URL: &str = "https://git.example.com/shop.git";
const VALUES: &str = "{{ toJson .Values | quote }}";

/// A template of a ConfigMap that has the chart's name, and `text` as its only entry.
fn config_map(text: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{{{ .Chart.Name }}}}\ndata:\n  text: {text}\n")
}

fn metadata(name: &str, version: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\n")
}

fn chart(name: &str, version: &str, text: &str) -> Value {
    json!({"Chart.yaml": metadata(name, version), "templates/cm.yaml": config_map(text)})
}

/// A checkout in `repo`, with the chart `web` in `app`.
fn checkout(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/app/Chart.yaml", metadata("web", "1.0.0"))
        .write("repo/app/templates/cm.yaml", config_map(text));
    sandbox
}

fn depend_on(sandbox: &Sandbox, version: &str, repository: &str) {
    let dependency = json!([{"name": "db", "version": version, "repository": repository}]);
    sandbox.write("repo/app/Chart.yaml", format!("{}dependencies: {dependency}\n", metadata("web", "1.0.0")));
}

fn local(helm: Value) -> Value {
    json!({"repoURL": URL, "path": "app", "helm": helm})
}

fn application(source: &Value) -> Value {
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": "shop"});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web", "namespace": "argocd"},
        "spec": {"project": "default", "destination": destination, "source": source},
    })
}

fn render(sandbox: &Sandbox, flags: &str, source: &Value) -> Run {
    std::fs::create_dir_all(sandbox.path("repo")).unwrap();
    sandbox.on(&format!("render --workloads --target kube --repo {URL}=repo {flags}"), &[application(source)])
}

/// The entry of each ConfigMap, joined with spaces.
#[track_caller]
fn texts(run: &Run) -> String {
    let workload = &run.list("workloads")[0];
    assert_eq!(workload["complete"], true, "{}", run.text());
    let items = workload["items"].as_array().unwrap().iter();
    items.map(|item| item["data"]["text"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Asserts that the Application is not rendered, with no error, for a reason that holds `words`.
#[track_caller]
fn is_unseen(run: Run, words: &str) -> Run {
    assert!(run.list("workloads")[0]["complete"] == false && run.rules("error").is_empty(), "{}", run.text());
    run.says(words)
}

#[track_caller]
fn fails(run: Run, words: &str) -> Run {
    assert!(run.messages("render/failed").iter().any(|message| message.contains(words)), "{}", run.text());
    run
}
