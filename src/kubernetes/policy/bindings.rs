//! How policies and their bindings pair up, and the findings for a missing half.

use std::collections::HashMap;

use crate::base::diagnostic::Finding;
use crate::base::rules::Rule;
use crate::base::value::{Value, value};
use crate::base::wording::closest;
use crate::lang::yaml;
use crate::model::{Key, Kind, Object, State};

/// The manifest of a binding that enforces a validating policy with `Deny`.
pub fn deny_binding(policy: &str) -> Value {
    value!({
        "apiVersion": Kind::PolicyBinding.api_version(),
        "kind": Kind::PolicyBinding.name(),
        "metadata": {"name": policy},
        "spec": {"policyName": policy, "validationActions": ["Deny"]},
    })
}

/// The bindings of `state`, by the key of the policy that they name.
pub fn bindings_by_policy(state: &State) -> HashMap<Key, Vec<&Object>> {
    let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
    for (policy, binding) in state.bindings().filter_map(|binding| Some((binding.bound_policy()?, binding))) {
        bindings.entry(policy).or_default().push(binding);
    }
    bindings
}

/// A finding about a policy that has no binding, with a binding to paste.
pub fn missing_binding(rule: &'static Rule, policy: &Object, message: String) -> Finding {
    let mut binding = deny_binding(policy.name());
    if policy.kind().is_mutating() {
        binding.set(&["apiVersion"], policy.value()["apiVersion"].clone());
        binding.set(&["kind"], Kind::MutatingPolicyBinding.name());
        binding.remove(&["spec", "validationActions"]);
    }
    policy.finding(rule, "", message).patch(yaml::write(&binding))
}

/// A finding about a binding whose policy is not in `state`, with the policy that it may mean.
pub fn missing_policy(rule: &'static Rule, binding: &Object, message: String, state: &State) -> Finding {
    let finding = binding.finding(rule, "spec.policyName", message);
    let policies = || state.policies().filter(|it| it.kind().binding() == Some(binding.kind())).map(Object::name);
    let same_name = || policies().find(|name| *name == binding.name());
    match closest(binding.spec()["policyName"].text(), policies()).or_else(same_name) {
        Some(name) => finding.help(format!("did you mean `{name}`?")),
        None => finding.help("add the policy to the input, correct `policyName`, or remove the binding"),
    }
}
