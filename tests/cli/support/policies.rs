//! Admission policies.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

pub const SELF_HEAL: &str = "has(object.spec.syncPolicy) && has(object.spec.syncPolicy.automated) \
    && has(object.spec.syncPolicy.automated.selfHeal) && object.spec.syncPolicy.automated.selfHeal";
pub const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

/// A policy over Applications and its binding, to be adjusted field by field.
#[derive(Clone)]
pub struct Pair {
    pub policy: Value,
    pub binding: Value,
}

impl Pair {
    /// `operations` are separated by spaces.
    pub fn new(name: &str, operations: &str, expression: &str) -> Self {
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

    pub fn self_heal() -> Self {
        Self::new("self-heal", "CREATE UPDATE", SELF_HEAL).when(SPEC_CHANGED)
    }

    pub fn when(self, condition: &str) -> Self {
        self.with("matchConditions", json!([{"name": "when", "expression": condition}]))
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.policy["spec"][key] = value;
        self
    }

    pub fn matching(mut self, key: &str, value: Value) -> Self {
        self.policy["spec"]["matchConstraints"]["resourceRules"][0][key] = value;
        self
    }

    pub fn bound(mut self, key: &str, value: Value) -> Self {
        self.binding["spec"][key] = value;
        self
    }

    pub fn and(&self, others: &[Value]) -> Vec<Value> {
        [&[self.policy.clone(), self.binding.clone()], others].concat()
    }
}

pub fn rule(operations: &str, resource: &str) -> Value {
    let operations: Vec<&str> = operations.split(' ').collect();
    json!({"apiGroups": ["argoproj.io"], "apiVersions": ["v1alpha1"], "operations": operations, "resources": [resource]})
}

/// An Application without automated sync.
pub fn manual(name: &str, revision: &str) -> Value {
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

pub fn healing(name: &str, revision: &str) -> Value {
    let mut application = manual(name, revision);
    application["spec"]["syncPolicy"] = json!({"automated": {"selfHeal": true}});
    application
}

/// Runs a command on these manifests, with JSON output.
pub fn on(sandbox: &Sandbox, command: &str, manifests: &[Value]) -> Run {
    sandbox.write_json("input.json", manifests).json(&format!("{command} -f input.json"))
}

pub fn validate(manifests: &[Value]) -> Run {
    on(&Sandbox::new(), "validate", manifests)
}

/// A local instance that holds these manifests.
pub fn instance(manifests: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    on(&sandbox, "apply --target local", manifests).exits(0);
    sandbox
}

/// The names of the objects that have a finding of this rule.
pub fn subjects(run: &Run, rule: &str) -> Vec<String> {
    let mut names: Vec<String> =
        run.findings(rule).iter().map(|finding| finding["object"]["name"].as_str().unwrap().into()).collect();
    names.sort();
    names
}
