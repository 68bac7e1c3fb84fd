//! The API server's check that nobody grants permissions that they do not have.

use super::objects::{is_binding, is_role, role_of};
use super::{ALL, Access, Action, Permissions, PolicyRule, RBAC_GROUP};
use crate::base::value::Str;
use crate::model::{Key, Kind, Object};

/// Why a role or binding is refused although its writer may write the kind.
#[derive(Debug)]
pub struct Escalation {
    pub reason: EscalationReason,
    /// The `escalate` or `bind` permission that would waive the check.
    pub waiver: Action,
}

#[derive(Debug)]
pub enum EscalationReason {
    /// The object grants these permissions, which the writer does not have.
    NotHeld(Permissions),
    /// An aggregating role can gain any permission, so its writer must have every permission.
    Aggregates,
    /// The bound role does not exist, so its rules cannot be compared.
    RoleNotFound(Key),
}

impl Access<'_> {
    /// What stops this identity from creating, or else updating, `object` in `namespace`. `rules_of` looks up a bound
    /// role.
    pub fn escalation(
        &self,
        object: &Object,
        namespace: &str,
        creates: bool,
        rules_of: impl Fn(&Key) -> Option<Vec<PolicyRule>>,
    ) -> anyhow::Result<Option<Escalation>> {
        let kind = object.kind();
        let bound = is_binding(kind).then(|| role_of(object, namespace));
        // A request to create carries no name, so `escalate` on named roles does not apply.
        let name = if creates { "" } else { object.name() };
        let waiver = match &bound {
            Some(role) => Action::request("bind", RBAC_GROUP, role.kind.plural(), &role.name, namespace),
            None if is_role(kind) => Action::request("escalate", RBAC_GROUP, kind.plural(), name, namespace),
            None => return Ok(None),
        };
        if self.allows(&waiver) {
            return Ok(None);
        }
        let rules = match bound {
            None => PolicyRule::all_of(object),
            Some(role) => match rules_of(&role) {
                Some(rules) => rules,
                None => return Ok(Some(Escalation { reason: EscalationReason::RoleNotFound(role), waiver })),
            },
        };
        let not_held = self.not_held(&rules, namespace)?;
        let aggregates =
            kind == Kind::ClusterRole && !object.value()["aggregationRule"]["clusterRoleSelectors"].is_empty();
        Ok(if !not_held.is_empty() {
            Some(Escalation { reason: EscalationReason::NotHeld(not_held), waiver })
        } else if aggregates && !self.not_held(&everything(), "")?.is_empty() {
            Some(Escalation { reason: EscalationReason::Aggregates, waiver })
        } else {
            None
        })
    }

    /// Unlike a request, this check counts the URLs that a RoleBinding grants.
    fn not_held(&self, rules: &[PolicyRule], namespace: &str) -> anyhow::Result<Permissions> {
        let held = self.grants.iter().filter(|grant| grant.binding.covers(namespace));
        let held = Permissions::of_rules(held.map(|grant| (namespace, grant.rule)))?;
        Ok(Permissions::of_rules(rules.iter().map(|rule| (namespace, rule)))?.beyond(&held))
    }
}

fn everything() -> [PolicyRule; 2] {
    let all = || vec![Str::from(ALL)];
    [
        PolicyRule { verbs: all(), groups: all(), resources: all(), ..PolicyRule::default() },
        PolicyRule { verbs: all(), urls: all(), ..PolicyRule::default() },
    ]
}
