//! Admission policies.

mod hazards;
mod plans;
mod platform;
mod recorded;
mod rollouts;
mod suites;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const SELF_HEAL: &str = "has(object.spec.syncPolicy) && has(object.spec.syncPolicy.automated) \
    && has(object.spec.syncPolicy.automated.selfHeal) && object.spec.syncPolicy.automated.selfHeal";
const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

/// A policy over Applications and its binding, to be adjusted field by field.
#[derive(Clone)]
struct Pair {
    policy: Value,
    binding: Value,
}

impl Pair {
    /// `operations` are separated by spaces.
    fn new(name: &str, operations: &str, expression: &str) -> Self {
        let manifest = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let spec = json!({
            "matchConstraints": {"resourceRules": [rule(operations, "applications")]},
            "validations": [{"expression": expression, "message": format!("refused by {name}")}],
        });
        Self {
            policy: manifest("ValidatingAdmissionPolicy", spec),
            binding: manifest(
                "ValidatingAdmissionPolicyBinding",
                json!({"policyName": name, "validationActions": ["Deny"]}),
            ),
        }
    }

    fn self_heal() -> Self {
        Self::new("self-heal", "CREATE UPDATE", SELF_HEAL).when(SPEC_CHANGED)
    }

    fn when(self, condition: &str) -> Self {
        self.with("matchConditions", json!([{"name": "when", "expression": condition}]))
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.policy["spec"][key] = value;
        self
    }

    fn matching(mut self, key: &str, value: Value) -> Self {
        self.policy["spec"]["matchConstraints"]["resourceRules"][0][key] = value;
        self
    }

    fn bound(mut self, key: &str, value: Value) -> Self {
        self.binding["spec"][key] = value;
        self
    }

    fn and(&self, others: &[Value]) -> Vec<Value> {
        [&[self.policy.clone(), self.binding.clone()], others].concat()
    }
}

fn rule(operations: &str, resource: &str) -> Value {
    let operations: Vec<&str> = operations.split(' ').collect();
    json!({"apiGroups": ["argoproj.io"], "apiVersions": ["v1alpha1"], "operations": operations, "resources": [resource]})
}

/// An Application without automated sync.
fn manual(name: &str, revision: &str) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name},
        "spec": {
            "project": "default",
            "source": {"repoURL": "https://git.example.com/deploy.git", "path": name, "targetRevision": revision},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": name},
        },
    })
}

fn healing(name: &str, revision: &str) -> Value {
    let mut application = manual(name, revision);
    application["spec"]["syncPolicy"] = json!({"automated": {"selfHeal": true}});
    application
}

/// Runs a command on these manifests, with JSON output.
fn on(sandbox: &Sandbox, command: &str, manifests: &[Value]) -> Run {
    sandbox.write_json("input.json", manifests).json(&format!("{command} -f input.json"))
}

fn validate(manifests: &[Value]) -> Run {
    on(&Sandbox::new(), "validate", manifests)
}

/// A local instance that holds these manifests.
fn instance(manifests: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    on(&sandbox, "apply --target local", manifests).exits(0);
    sandbox
}

/// The names of the objects that have a finding of this rule.
fn subjects(run: &Run, rule: &str) -> Vec<String> {
    let mut names: Vec<String> =
        run.findings(rule).iter().map(|finding| finding["object"]["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}
