//! Admission policies, their bindings, and their test suites.

use super::*;

pub const POLICY: &str = "ValidatingAdmissionPolicy";
pub const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// True for an Application that is [`Edit::self_healing`].
pub const SELF_HEAL: &str = "has(object.spec.syncPolicy) && has(object.spec.syncPolicy.automated) \
    && has(object.spec.syncPolicy.automated.selfHeal) && object.spec.syncPolicy.automated.selfHeal";
pub const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

/// Matches one of Argo CD's resources. `operations` are separated by spaces.
pub fn resource_rule(operations: &str, resource: &str) -> Value {
    let operations: Vec<&str> = operations.split(' ').collect();
    json!({"apiGroups": ["argoproj.io"], "apiVersions": ["v1alpha1"], "operations": operations, "resources": [resource]})
}

/// Refuses the creation of an Application named `forbidden`.
pub fn policy(name: &str) -> Value {
    object("admissionregistration.k8s.io/v1", POLICY, name)
        .with("spec matchConstraints resourceRules", json!([resource_rule("CREATE", "applications")]))
        .with("spec validations", json!([{"expression": "object.metadata.name != 'forbidden'"}]))
}

/// Checks each new Application with this expression.
pub fn policy_of(name: &str, expression: &str) -> Value {
    policy(name).with("spec validations", json!([{"expression": expression}]))
}

pub fn binding(name: &str, policy: &str) -> Value {
    let spec = json!({"policyName": policy, "validationActions": ["Deny"]});
    manifest("admissionregistration.k8s.io/v1", BINDING, name, spec)
}

pub fn policy_test(name: &str, cases: &[Value]) -> Value {
    manifest("argoplan/v1", "PolicyTest", name, json!({"cases": cases}))
}

/// A policy over Applications and its binding, to be adjusted field by field.
#[derive(Clone)]
pub struct PolicyPair {
    pub policy: Value,
    pub binding: Value,
}

impl PolicyPair {
    /// The message of a denial is `refused by NAME`.
    pub fn new(name: &str, operations: &str, expression: &str) -> Self {
        let policy = policy(name)
            .with("spec matchConstraints resourceRules", json!([resource_rule(operations, "applications")]))
            .with("spec validations", json!([{"expression": expression, "message": format!("refused by {name}")}]));
        Self { policy, binding: binding(name, name) }
    }

    pub fn self_heal() -> Self {
        Self::new("self-heal", "CREATE UPDATE", SELF_HEAL).when(SPEC_CHANGED)
    }

    /// Sets the policy's match condition.
    pub fn when(self, condition: &str) -> Self {
        self.with("matchConditions", json!([{"name": "when", "expression": condition}]))
    }

    /// Sets a field of the policy's spec.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.policy["spec"][key] = value;
        self
    }

    /// Sets a field of the policy's resource rule.
    pub fn matching(self, key: &str, value: Value) -> Self {
        Self { policy: self.policy.matching(key, value), ..self }
    }

    /// Sets a field of the binding's spec.
    pub fn bound(mut self, key: &str, value: Value) -> Self {
        self.binding["spec"][key] = value;
        self
    }

    /// The policy, the binding, and then the others.
    pub fn and(&self, others: &[Value]) -> Vec<Value> {
        [&[self.policy.clone(), self.binding.clone()], others].concat()
    }
}

impl PolicyPair {
    /// A mutating policy over Applications, with one apply configuration.
    pub fn mutating(name: &str, operations: &str, expression: &str) -> Self {
        let version = "admissionregistration.k8s.io/v1beta1";
        let spec = json!({
            "matchConstraints": {"resourceRules": [resource_rule(operations, "applications")]},
            "reinvocationPolicy": "Never",
            "mutations": [{"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}}],
        });
        Self {
            policy: manifest(version, "MutatingAdmissionPolicy", name, spec),
            binding: manifest(version, "MutatingAdmissionPolicyBinding", name, json!({"policyName": name})),
        }
    }

    /// Sets the label `team` to the value of an expression.
    pub fn add_team(operations: &str, team: &str) -> Self {
        let labels = format!("Object{{metadata: Object.metadata{{labels: {{'team': {team}}}}}}}");
        Self::mutating("add-team", operations, &labels)
    }

    pub fn need_team() -> Self {
        Self::new("need-team", "CREATE UPDATE", "object.metadata.?labels.team.hasValue()")
    }

    /// The same pair for a resource of any group.
    pub fn over(self, resource: &str) -> Self {
        let any = json!(["*"]);
        self.matching("apiGroups", any.clone()).matching("apiVersions", any).matching("resources", json!([resource]))
    }

    /// Takes the object `params` of a core kind, and has this `parameterNotFoundAction`.
    pub fn with_params(self, kind: &str, action: &str) -> Self {
        self.with("paramKind", json!({"apiVersion": "v1", "kind": kind}))
            .bound("paramRef", json!({"name": "params", "parameterNotFoundAction": action}))
    }
}
