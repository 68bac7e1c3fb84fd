//! Writes the rules that would grant missing permissions, as YAML to paste into a role.

use std::collections::BTreeMap;

use crate::base::value::{Str, Value};
use crate::kubernetes::rbac::{Action, RuleTarget, describe_scope};
use crate::lang::yaml;

/// The fewest rules that grant these requests, grouped by the namespace in which they must be bound.
pub fn rules_patch<'a>(requests: impl IntoIterator<Item = &'a Action>) -> String {
    let mut verbs: BTreeMap<(&Str, &RuleTarget), Vec<Str>> = BTreeMap::new();
    for request in requests {
        let listed = verbs.entry((&request.namespace, &request.target)).or_default();
        if !listed.contains(&request.verb) {
            listed.push(request.verb.clone());
        }
    }
    let mut scopes: BTreeMap<&Str, Vec<Value>> = BTreeMap::new();
    for ((namespace, target), verbs) in verbs {
        let (rules, rule) = (scopes.entry(namespace).or_default(), target.to_rule(&verbs));
        let is_alike = |other: &&mut Value| {
            !rule["resources"].is_null()
                && ["apiGroups", "resourceNames", "verbs"].iter().all(|key| other[*key] == rule[*key])
        };
        match rules.iter_mut().find(is_alike) {
            Some(other) => other.set(&["resources"], [other["resources"].items(), rule["resources"].items()].concat()),
            None => rules.push(rule),
        }
    }
    let block = |(namespace, rules): (&Str, Vec<Value>)| {
        format!("# rules of a role that is bound {}\n{}", describe_scope(namespace), yaml::write(&rules.into()))
    };
    scopes.into_iter().map(block).collect()
}
