//! Missing permissions, in words and as rules to paste into a role.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::base::value::{Str, Value};
use crate::base::wording::some_of;
use crate::kubernetes::rbac::{Action, RuleTarget, describe_scope};
use crate::lang::yaml;

const VERB_ORDER: [&str; 5] = ["get", "create", "patch", "update", "delete"];

/// The permission to suggest for a refused request. It covers the whole kind, but only one Namespace, and only one name
/// among all kinds. No role can be bound in a namespace that does not exist yet.
pub fn grant_for(request: &Action, namespace_exists: bool) -> Action {
    let mut grant = request.clone();
    if let RuleTarget::Resource { group, resource, name, .. } = &mut grant.target {
        let is_namespace = group.is_empty() && resource == "namespaces";
        name.take_if(|name| !(is_namespace || resource == "*") || name.is_empty());
        if is_namespace && (!namespace_exists || request.verb == "create") {
            grant.namespace = Str::default();
        }
    }
    grant
}

fn verb_rank(verb: &str) -> usize {
    VERB_ORDER.iter().position(|known| *known == verb).unwrap_or(VERB_ORDER.len())
}

/// Each verb once, in the order in which a role would list them.
pub fn verbs_of<'a>(requests: impl IntoIterator<Item = &'a Action>) -> Vec<&'a str> {
    let mut verbs: Vec<&str> = requests.into_iter().map(|request| request.verb.as_str()).collect();
    verbs.sort_by_key(|verb| (verb_rank(verb), *verb));
    verbs.dedup();
    verbs
}

/// `get and create on services in namespace shop`, for at most three targets.
pub fn permissions_in_words(permissions: &[Action]) -> String {
    let mut by_target: IndexMap<(&RuleTarget, &str), Vec<&Action>> = IndexMap::new();
    permissions.iter().for_each(|it| by_target.entry((&it.target, &it.namespace)).or_default().push(it));
    let words = by_target.into_iter().map(|((target, namespace), requests)| {
        let what = match target {
            RuleTarget::Resource { resource, name: Some(name), .. } if resource == "namespaces" => {
                format!("Namespace {name}")
            }
            _ => format!("{target} {}", describe_scope(namespace)),
        };
        format!("{} on {what}", some_of(verbs_of(requests), usize::MAX))
    });
    let words: Vec<String> = words.collect();
    match words.len() {
        2 => words.join(", and "),
        _ => some_of(words, 3),
    }
}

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
    for ((namespace, target), mut verbs) in verbs {
        verbs.sort_by_key(|verb| verb_rank(verb));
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
