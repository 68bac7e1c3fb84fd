//! Common setups and commands, each in a sandbox of its own. The input is `in.json`.

use super::*;

/// The output formats that every planning command has.
pub const FORMATS: [&str; 5] = ["text", "json", "markdown", "github", "sarif"];

/// A sandbox with these manifests in `in.json`.
pub fn given(manifests: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("in.json", manifests);
    sandbox
}

/// A sandbox whose local store holds these manifests. They are also in `before.json`.
#[track_caller]
pub fn holding(manifests: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("before.json", manifests).run("apply -f before.json").exits(0);
    sandbox
}

/// The same for YAML documents, which are also in `before.yaml`.
#[track_caller]
pub fn holding_yaml(documents: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("before.yaml", yaml_stream(documents)).run("apply -f before.yaml").exits(0);
    sandbox
}

/// `Kind name` for each object in the local store.
pub fn stored(sandbox: &Sandbox) -> Vec<String> {
    let name =
        |item: &Value| format!("{} {}", item["kind"].as_str().unwrap(), item["metadata"]["name"].as_str().unwrap());
    sandbox.json("export").exits(0).list("items").iter().map(name).collect()
}

/// Runs a command on these manifests, with JSON output.
pub fn run_on(line: &str, manifests: &[Value]) -> Run {
    Sandbox::new().on(line, manifests)
}

pub fn validate(manifests: &[Value]) -> Run {
    run_on("validate", manifests)
}

pub fn validate_kube(manifests: &[Value]) -> Run {
    run_on("validate --target kube", manifests)
}

/// `diff --against`, with JSON output.
pub fn diff_files(before: &[Value], after: &[Value], flags: &str) -> Run {
    Sandbox::new().write_json("base.json", before).on(&format!("diff --against base.json {flags}"), after)
}

pub fn diff_kube(before: &[Value], after: &[Value]) -> Run {
    diff_files(before, after, "--target kube")
}
