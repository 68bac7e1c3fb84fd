//! ValidatingAdmissionPolicies and their bindings: what they say, and whether they can be saved.

mod compile;
mod defaults;
pub mod idle;
mod matching;
mod validate;

pub use compile::{Compiled, ExpressionId, compile};
pub use defaults::with_defaults;
pub use idle::check_idle;
pub use matching::{Matcher, Operation, Resource};
pub use validate::{validate, validate_selector};

use std::collections::HashMap;

use crate::base::diagnostic::Finding;
use crate::base::value::{FieldPath, Value, value};
use crate::base::wording::closest;
use crate::model::{Kind, Object, State};

/// A binding that makes a policy deny.
pub fn deny_binding(policy: &str) -> Value {
    value!({
        "apiVersion": Kind::PolicyBinding.api_version(),
        "kind": Kind::PolicyBinding.name(),
        "metadata": {"name": policy},
        "spec": {"policyName": policy, "validationActions": ["Deny"]},
    })
}

/// The bindings under the `policyName` that each gives.
pub fn bindings_by_policy(state: &State) -> HashMap<&str, Vec<&Object>> {
    let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
    for binding in state.of_kind(Kind::PolicyBinding) {
        bindings.entry(binding.spec()["policyName"].text()).or_default().push(binding);
    }
    bindings
}

/// Where a policy's rules take in an operation.
pub fn operation_field(policy: &Object, operation: Operation) -> FieldPath {
    let (path, matching) = matching_of(policy);
    let mut listed =
        entries(matching, &path, "resourceRules").flat_map(|(path, rule)| entries(rule, &path, "operations"));
    listed.find(|(_, entry)| [operation.name(), "*"].contains(&entry.text())).map_or(path, |(field, _)| field)
}

/// `spec.matchConstraints` of a policy or `spec.matchResources` of a binding, with its path.
pub fn matching_of(object: &Object) -> (FieldPath, &Value) {
    let key = if object.kind() == Kind::Policy { "matchConstraints" } else { "matchResources" };
    (FieldPath::from("spec").key(key), &object.spec()[key])
}

/// The items of the list under `key`, each with its path.
pub fn entries<'a>(
    parent: &'a Value,
    path: &FieldPath,
    key: &str,
) -> impl Iterator<Item = (FieldPath, &'a Value)> + use<'a> {
    let path = path.key(key);
    parent[key].items().iter().enumerate().map(move |(index, item)| (path.index(index), item))
}

/// Says what to do about a binding whose policy is not in `state`.
pub fn advise_orphan(finding: Finding, binding: &Object, state: &State) -> Finding {
    let policies = || state.of_kind(Kind::Policy).map(Object::name);
    let namesake = || policies().find(|name| *name == binding.name());
    match closest(binding.spec()["policyName"].text(), policies()).or_else(namesake) {
        Some(name) => finding.help(format!("did you mean `{name}`?")),
        None => finding.help("add the policy to the input, correct `policyName`, or remove the binding"),
    }
}
