//! `argoplan policy`: with flags and with prompts, on files and on each target.

mod cluster;
mod files;
mod impact;
mod prompts;
mod served;
mod starters;
mod target;
mod terminal;

use serde_json::Value;

use crate::support::Sandbox;

const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// A policy's spec, which checks each new Application.
fn spec(expression: &str) -> String {
    format!(
        "\
matchConstraints:
  resourceRules:
    - {{apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE], resources: [applications]}}
validations:
  - expression: {expression}
"
    )
}

fn manifest(kind: &str, name: &str, spec: &str) -> String {
    let spec: String = spec.lines().map(|line| format!("  {line}\n")).collect();
    format!("apiVersion: admissionregistration.k8s.io/v1\nkind: {kind}\nmetadata:\n  name: {name}\nspec:\n{spec}")
}

fn policy(name: &str) -> String {
    manifest(POLICY, name, &spec("object.metadata.name != 'forbidden'"))
}

fn binding(name: &str, policy: &str) -> String {
    manifest(BINDING, name, &format!("policyName: {policy}\nvalidationActions: [Deny]"))
}

/// A policy with one binding of the same name.
fn unit(name: &str) -> String {
    stream(&[&policy(name), &binding(name, name)])
}

fn app(name: &str, project: &str) -> String {
    format!(
        "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
  labels: {{team: {name}}}
spec:
  project: {project}
  source: {{repoURL: 'https://git.example.com/a.git', path: deploy}}
  destination: {{name: staging, namespace: shop}}
"
    )
}

fn stream(documents: &[&str]) -> String {
    documents.join("---\n")
}

/// A sandbox whose local store holds these documents.
fn holding(documents: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("before.yaml", stream(documents)).run("apply -f before.yaml").exits(0);
    sandbox
}

/// A policy and then its bindings.
#[track_caller]
fn shown(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    sandbox.json(&format!("policy show {arguments}")).exits(0).list("items")
}

/// `policy: binding binding` for each policy.
#[track_caller]
fn listed(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let name = |entry: &Value| entry["name"].as_str().unwrap().to_owned();
    let line = |policy: &Value| {
        let bindings: Vec<String> = policy["bindings"].as_array().unwrap().iter().map(name).collect();
        format!("{}: {}", name(policy), bindings.join(" "))
    };
    sandbox.json(&format!("policy list {arguments}")).exits(0).list("policies").iter().map(line).collect()
}

/// The texts that were kept because they were not stored.
fn drafts(sandbox: &Sandbox) -> Vec<String> {
    sandbox.tree(".local/state/argoplan/drafts").into_iter().map(|(_, text)| text).collect()
}
