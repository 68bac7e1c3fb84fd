//! Manifests as YAML text, for tests in which comments, layout or positions matter.

use super::{BINDING, POLICY};

pub fn yaml_stream(documents: &[&str]) -> String {
    documents.join("---\n")
}

pub fn app_yaml(name: &str, project: &str) -> String {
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

pub fn project_yaml(name: &str) -> String {
    format!("apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata:\n  name: {name}\nspec: {{}}\n")
}

/// The spec of a policy that checks each new Application.
pub fn spec_yaml(expression: &str) -> String {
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

/// `kind` is [`POLICY`] or [`BINDING`].
pub fn admission_yaml(kind: &str, name: &str, spec: &str) -> String {
    let spec: String = spec.lines().map(|line| format!("  {line}\n")).collect();
    format!("apiVersion: admissionregistration.k8s.io/v1\nkind: {kind}\nmetadata:\n  name: {name}\nspec:\n{spec}")
}

pub fn policy_yaml(name: &str) -> String {
    admission_yaml(POLICY, name, &spec_yaml("object.metadata.name != 'forbidden'"))
}

pub fn binding_yaml(name: &str, policy: &str) -> String {
    admission_yaml(BINDING, name, &format!("policyName: {policy}\nvalidationActions: [Deny]"))
}

/// A policy with one binding of the same name.
pub fn pair_yaml(name: &str) -> String {
    yaml_stream(&[&policy_yaml(name), &binding_yaml(name, name)])
}
