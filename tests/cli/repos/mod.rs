//! Revisions, fetching and the cache.

mod cache;
mod clone;
mod fetch;
mod revisions;
mod servers;

use crate::support::*;

const URL: &str = "https://git.example.com/shop.git";

/// Commits a ConfigMap that has the name `$1`.
const COMMIT: &str = r#"commit() {
    mkdir -p app
    echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1}}" > app/map.yaml
    git add -A; git commit -qm "$1"
}"#;

/// A repository in `server/shop.git`, to which the user's Git settings send [`URL`]. Each ref has a ConfigMap of its own.
fn with_server() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("git config --global url.\"file://$PWD/server/\".insteadOf https://git.example.com/");
    let history = "commit untagged; commit v1-0-0; git tag v1.0.0; commit v1-2-0; git tag -am release v1.2.0
        commit v1-10-0; git tag v1.10.0; commit candidate; git tag v2.0.0-rc.1; commit web-1-1-0; git tag web/v1.1.0
        commit branch-1-x; git branch 1.x; commit branch-3-x; git branch 3.x; commit staging; git branch env/staging
        git checkout -q --detach; commit pull; git update-ref refs/pull/1/head HEAD; git checkout -q main; commit main";
    in_repository(&sandbox, "server/shop.git", history);
    sandbox
}

#[track_caller]
fn in_repository(sandbox: &Sandbox, directory: &str, script: &str) {
    let enter = format!("mkdir -p {directory}; cd {directory}; test -d .git || git init -q -b main");
    sandbox.shell(&format!("{COMMIT}; {enter}; {script}"));
}

/// The SHA of the commit that made this ConfigMap.
fn sha(sandbox: &Sandbox, name: &str) -> String {
    let arguments = ["-C", "server/shop.git", "log", "--all", "--format=%H", &format!("--grep=^{name}$")];
    Run::of(sandbox.program("git").args(arguments)).exits(0).stdout.trim().to_owned()
}

fn application(name: &str, url: &str, revision: &str) -> Value {
    app(name).with("spec source", json!({"repoURL": url, "targetRevision": revision, "path": "app"}))
}

/// The Applications `app-0`, `app-1` and so on.
fn applications(revisions: &[&str]) -> Vec<Value> {
    revisions.iter().enumerate().map(|(index, revision)| application(&format!("app-{index}"), URL, revision)).collect()
}

fn render(sandbox: &Sandbox, flags: &str, applications: &[Value]) -> Run {
    sandbox.on(&format!("render --workloads --target kube {flags}"), applications)
}

/// For each of [`applications`]: the names of what it deploys, or else `failed` or `unseen`.
#[track_caller]
fn outcomes(run: &Run) -> Vec<String> {
    let (mut workloads, failed) = (run.list("workloads"), run.findings("render/failed"));
    let name = |workload: &Value| workload["application"]["name"].as_str().unwrap().to_owned();
    workloads.sort_by_key(|workload| (name(workload).len(), name(workload)));
    let outcome = |workload: &Value| match workload["complete"] == true {
        true => names(&workload["items"]).join(" "),
        false if failed.iter().any(|finding| finding["object"]["name"] == name(workload)) => "failed".to_owned(),
        false => "unseen".to_owned(),
    };
    workloads.iter().map(outcome).collect()
}
