//! The permissions of one identity, and the objects that grant each.

use super::{
    ALL_ACCOUNTS, AUTHENTICATED, Action, Authorizer, Binding, Identity, PolicyRule, Principal, RbacObject, Role,
    RuleTarget,
};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::FieldPath;

/// One rule, and the binding and roles through which a subject has it.
#[derive(Clone, Debug)]
pub struct Grant<'a> {
    pub binding: &'a Binding,
    pub principal: &'a Principal,
    pub subject_index: usize,
    /// The aggregating roles between the binding and `role`.
    pub through: Vec<&'a Role>,
    /// The role in which the rule is written.
    pub role: &'a Role,
    pub rule: &'a PolicyRule,
    pub rule_index: usize,
}

/// One binding or role in a grant's chain.
pub struct GrantStep<'a> {
    pub entry: &'a RbacObject,
    /// The field that leads to the next step.
    pub field: FieldPath,
    /// A description of that field.
    pub says: String,
}

impl<'a> Grant<'a> {
    /// Empty for the whole cluster.
    pub fn namespace(&self) -> &'a str {
        self.binding.namespace()
    }

    pub fn allows(&self, action: &Action) -> bool {
        // A request for a URL has no namespace, so no RoleBinding covers it.
        let namespace = if matches!(action.target, RuleTarget::Url(_)) { "" } else { action.namespace.as_str() };
        self.binding.covers(namespace) && self.rule.allows(&action.verb, &action.target)
    }

    /// The roles from the bound one to the one that contains the rule.
    pub fn roles(&self) -> impl Iterator<Item = &'a Role> + Clone {
        self.through.iter().copied().chain([self.role])
    }

    /// Whether every ServiceAccount, or every user, has this grant in a new cluster too.
    pub fn is_common(&self) -> bool {
        let is_everyone = matches!(self.principal, Principal::Group(group) if [AUTHENTICATED, ALL_ACCOUNTS].contains(&group.as_str()));
        is_everyone && self.binding.entry.is_default() && self.roles().all(|role| role.entry.is_default()) && {
            let original = Authorizer::of_new_cluster().role(self.role.entry.object.key());
            original.is_some_and(|original| original.rules.contains(self.rule))
        }
    }

    pub fn steps(&self) -> Vec<GrantStep<'a>> {
        let subject = FieldPath::from("subjects").index(self.subject_index);
        let first = GrantStep { entry: &self.binding.entry, field: subject, says: format!("binds {}", self.principal) };
        let aggregating = self.through.iter().map(|role| GrantStep {
            entry: &role.entry,
            field: "aggregationRule".into(),
            says: "aggregates".to_owned(),
        });
        let says = format!("rules[{}]: {}", self.rule_index, self.rule);
        let last = GrantStep { entry: &self.role.entry, field: self.rule_field(), says };
        [first].into_iter().chain(aggregating).chain([last]).collect()
    }

    fn rule_field(&self) -> FieldPath {
        FieldPath::from("rules").index(self.rule_index)
    }

    pub fn rule_place(&self) -> String {
        self.role.entry.place(&self.rule_field())
    }

    /// The chain, with a line for each object.
    pub fn lines(&self) -> Vec<String> {
        let line = |(position, step): (usize, &GrantStep)| {
            let arrow = if position == 0 { "" } else { "  -> " };
            format!("{arrow}{} ({}) {}", step.entry, step.entry.place(&step.field), step.says)
        };
        self.steps().iter().enumerate().map(line).collect()
    }

    /// The chain in one line, with only the rule's location.
    pub fn summary(&self) -> String {
        let roles: Vec<String> = self.roles().map(|role| role.entry.to_string()).collect();
        let place = self.rule_place();
        format!("{} -> {} rules[{}] ({place})", self.binding.entry, roles.join(" -> "), self.rule_index)
    }

    /// A finding at the rule, or at the binding if the user can edit only the binding.
    pub fn finding(&self, rule: &'static rules::Rule, message: impl AsRef<str>) -> Finding {
        if self.role.entry.is_default()
            || (self.role.entry.locate(&FieldPath::root()).is_none() && self.binding.entry.object.origin().is_some())
        {
            self.binding.entry.finding(rule, "roleRef.name", message)
        } else {
            self.role.entry.finding(rule, self.rule_field(), message)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Access<'a> {
    pub identity: Identity,
    pub grants: Vec<Grant<'a>>,
    /// The identity's bindings to roles that do not exist.
    pub dangling: Vec<&'a Binding>,
}

impl<'a> Access<'a> {
    pub fn allows(&self, action: &Action) -> bool {
        self.identity.is_master() || self.granting(action).next().is_some()
    }

    pub fn granting(&self, action: &Action) -> impl Iterator<Item = &Grant<'a>> {
        self.grants.iter().filter(move |grant| grant.allows(action))
    }

    /// The bindings to missing roles that could affect a request in this namespace.
    pub fn dangling_in(&self, namespace: &str) -> impl Iterator<Item = &'a Binding> {
        self.dangling.iter().copied().filter(move |binding| binding.covers(namespace))
    }

    /// The identity's grants, without those that every ServiceAccount has in a new cluster.
    pub fn own_grants(&self) -> impl Iterator<Item = &Grant<'a>> + Clone {
        self.grants.iter().filter(|grant| !grant.is_common())
    }

    /// The grants that miss a denied request for exactly one reason, each with that reason.
    pub fn near_misses(&self, action: &Action) -> Vec<(String, &Grant<'a>)> {
        let near_miss = |grant: &Grant| {
            let rule = grant.rule;
            let mut obstacles = Vec::new();
            match &action.target {
                RuleTarget::Url(_) if !rule.reaches(&action.target) => return None,
                RuleTarget::Url(_) if !grant.namespace().is_empty() => {
                    obstacles.push("only a ClusterRoleBinding can grant a non-resource URL".to_owned());
                }
                RuleTarget::Url(_) => {}
                RuleTarget::Resource { .. } if !rule.has_resource(&action.target) => return None,
                RuleTarget::Resource { group, name, .. } => {
                    if !grant.binding.covers(&action.namespace) {
                        obstacles.push(format!("it applies only in namespace {}", grant.namespace()));
                    }
                    if !rule.has_group(group) {
                        obstacles.push(format!("it lacks the API group \"{group}\""));
                    }
                    if !rule.names.is_empty() && !name.as_ref().is_some_and(|name| rule.names.contains(name)) {
                        obstacles.push("its `resourceNames` do not include the name".to_owned());
                    }
                }
            }
            if !rule.has_verb(&action.verb) {
                obstacles.push(format!("it lacks the verb {}", action.verb));
            }
            obstacles.pop().filter(|_| obstacles.is_empty())
        };
        self.grants.iter().filter_map(|grant| Some((near_miss(grant)?, grant))).collect()
    }
}
