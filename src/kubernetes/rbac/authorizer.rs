//! Kubernetes' RBAC authorizer, which also records the objects behind each grant.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use super::aggregation::Aggregation;
use super::objects::{is_binding, is_role};
use super::{Access, Action, Binding, Grant, Identity, PolicyRule, Principal, RbacObject, Role};
use crate::base::value::Value;
use crate::model::{Key, Object};

#[derive(Debug)]
pub struct Authorizer {
    /// Ordered by key.
    roles: Vec<Role>,
    bindings: Vec<Binding>,
    aggregation: Aggregation,
    /// For each principal, the indexes in `bindings` and in each such binding's `subjects`.
    mentions: HashMap<Principal, Vec<(usize, usize)>>,
}

impl Authorizer {
    /// A later entry replaces an earlier one of the same key. Other kinds are ignored.
    pub fn new(entries: impl IntoIterator<Item = RbacObject>) -> Self {
        let by_key: BTreeMap<Key, RbacObject> =
            entries.into_iter().map(|entry| (entry.object.key().clone(), entry)).collect();
        let (mut roles, mut bindings) = (Vec::new(), Vec::new());
        for (key, entry) in by_key {
            if is_role(key.kind) {
                roles.push(Role::new(entry));
            } else if is_binding(key.kind) {
                bindings.push(Binding::new(entry));
            }
        }
        let mut mentions: HashMap<Principal, Vec<(usize, usize)>> = HashMap::new();
        for (position, binding) in bindings.iter().enumerate() {
            for (subject, (_, principal)) in binding.subjects.iter().enumerate() {
                mentions.entry(principal.clone()).or_default().push((position, subject));
            }
        }
        Self { aggregation: Aggregation::new(&roles), roles, bindings, mentions }
    }

    /// The authorizer of a cluster that has only the default roles and bindings.
    pub fn of_new_cluster() -> &'static Self {
        static NEW: LazyLock<Authorizer> = LazyLock::new(|| Authorizer::new(RbacObject::defaults().iter().cloned()));
        &NEW
    }

    /// An aggregating role without the rules that aggregation wrote into it. Otherwise those rules would
    /// look like its own, and survive a change that removes their source.
    pub fn without_inherited_rules(&self, role: &Object) -> Object {
        let upstream = self.position(role.key()).into_iter().flat_map(|position| self.aggregation.upstream(position));
        let inherited: HashSet<&PolicyRule> = upstream.flat_map(|other| &self.roles[other].rules).collect();
        if inherited.is_empty() || role.value()["aggregationRule"].is_null() {
            return role.clone();
        }
        let own = role.value()["rules"].items().iter().filter(|rule| !inherited.contains(&PolicyRule::new(rule)));
        let mut manifest = role.value().clone();
        manifest.set(&["rules"], own.cloned().collect::<Value>());
        role.with_value(manifest)
    }

    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    pub fn role(&self, key: &Key) -> Option<&Role> {
        self.position(key).map(|position| &self.roles[position])
    }

    fn position(&self, key: &Key) -> Option<usize> {
        self.roles.binary_search_by(|role| role.entry.object.key().cmp(key)).ok()
    }

    /// The aggregation chain to each role that contributes rules to this one. A chain's last role contains the rules.
    pub fn chains(&self, role: &Key) -> Vec<Vec<&Role>> {
        let chains = self.position(role).map(|role| self.aggregation.chains(&self.roles, role)).unwrap_or_default();
        chains.into_iter().map(|chain| chain.into_iter().map(|position| &self.roles[position]).collect()).collect()
    }

    /// A role's rules after aggregation.
    pub fn rules_of(&self, role: &Key) -> Vec<&PolicyRule> {
        self.chains(role).iter().filter_map(|chain| chain.last().copied()).flat_map(|source| &source.rules).collect()
    }

    pub fn is_in_cycle(&self, role: &Object) -> bool {
        self.position(role.key()).is_some_and(|role| self.aggregation.is_in_cycle(role))
    }

    /// The bindings that name this principal directly, not through a group.
    pub fn bindings_naming(&self, principal: &Principal) -> impl Iterator<Item = &Binding> {
        self.mentions.get(principal).into_iter().flatten().map(|(binding, _)| &self.bindings[*binding])
    }

    /// Everyone whom a binding names, in no particular order.
    pub fn principals(&self) -> impl Iterator<Item = &Principal> {
        self.mentions.keys()
    }

    pub fn access(&self, identity: &Identity) -> Access<'_> {
        let mentions = identity.principals().filter_map(|principal| self.mentions.get(&principal)).flatten();
        let mut mentions: Vec<(usize, usize)> = mentions.copied().collect();
        mentions.sort_unstable();
        mentions.dedup_by_key(|(binding, _)| *binding);
        let bindings = mentions.iter().map(|(binding, subject)| (&self.bindings[*binding], *subject));
        Access {
            identity: identity.clone(),
            grants: bindings.clone().flat_map(|(binding, subject)| self.grants(binding, subject)).collect(),
            dangling: bindings
                .map(|(binding, _)| binding)
                .filter(|binding| self.role(&binding.role).is_none())
                .collect(),
        }
    }

    /// Every subject that may perform the action, with the grants that allow it.
    pub fn who_can(&self, action: &Action) -> BTreeMap<&Principal, Vec<Grant<'_>>> {
        let mut found: BTreeMap<&Principal, Vec<Grant>> = BTreeMap::new();
        for binding in self.bindings.iter().filter(|binding| binding.covers(&action.namespace)) {
            let grants = (0..binding.subjects.len()).flat_map(|subject| self.grants(binding, subject));
            for grant in grants.filter(|grant| grant.allows(action)) {
                found.entry(grant.principal).or_default().push(grant);
            }
        }
        found
    }

    fn grants<'a>(&'a self, binding: &'a Binding, subject: usize) -> Vec<Grant<'a>> {
        let (subject_index, principal) = &binding.subjects[subject];
        let mut grants = Vec::new();
        for chain in self.chains(&binding.role) {
            let Some((&role, through)) = chain.split_last() else { continue };
            grants.extend(role.rules.iter().enumerate().map(|(rule_index, rule)| Grant {
                binding,
                principal,
                subject_index: *subject_index,
                through: through.to_vec(),
                role,
                rule,
                rule_index,
            }));
        }
        grants
    }
}
