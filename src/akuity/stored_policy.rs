//! A policy with its bindings as Akuity stores it, and how much of Akuity's limits it takes.

use std::collections::BTreeMap;

use crate::base::value::{Str, Value, value};
use crate::model::{Kind, Object, State};

const VALIDATING: &str = "ADMISSION_POLICY_TYPE_VALIDATING";

/// `{name, type, spec, bindings: [{name, spec}]}`, with the specs as they were written.
pub fn stored_form<'a>(policy: &Object, bindings: impl IntoIterator<Item = &'a Object>) -> Value {
    let bindings = bindings
        .into_iter()
        .map(|binding| Value::from_iter([("name", binding.name().into()), ("spec", binding.spec().clone())]));
    Value::from_iter([
        ("name", policy.name().into()),
        ("type", VALIDATING.into()),
        ("spec", policy.spec().clone()),
        ("bindings", bindings.collect()),
    ])
}

/// The manifests of a stored policy, the policy first. Each binding's `policyName` is set to that policy, whatever was
/// sent.
pub fn manifests_of_stored(stored: &Value) -> Vec<Value> {
    let manifest = |kind: Kind, part: &Value| {
        value!({
            "apiVersion": kind.api_version(),
            "kind": kind.name(),
            "metadata": {"name": part["name"]},
            "spec": part["spec"],
        })
    };
    let bindings = stored["bindings"].items().iter().map(|binding| {
        let mut binding = manifest(Kind::PolicyBinding, binding);
        binding.set(&["spec", "policyName"], stored["name"].clone());
        binding
    });
    [manifest(Kind::Policy, stored)].into_iter().chain(bindings).collect()
}

/// How much of Akuity's limits the policies of an instance use.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Bytes of each policy's stored form as compact JSON, by name.
    pub sizes: BTreeMap<Str, usize>,
}

impl Usage {
    pub const MOST_POLICIES: usize = 50;
    pub const MOST_POLICY_BYTES: usize = 64 << 10;
    pub const MOST_TOTAL_BYTES: usize = 512 << 10;

    pub fn of(state: &State) -> Self {
        let bindings = crate::kubernetes::policy::bindings_by_policy(state);
        let size = |policy: &Object| {
            stored_form(policy, bindings.get(policy.key()).into_iter().flatten().copied()).to_json().len()
        };
        Self { sizes: state.of_kind(Kind::Policy).map(|policy| (policy.name().into(), size(policy))).collect() }
    }

    pub fn policies(&self) -> usize {
        self.sizes.len()
    }

    pub fn total_bytes(&self) -> usize {
        self.sizes.values().sum()
    }
}
