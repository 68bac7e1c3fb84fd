//! Mistakes in the aggregation of ClusterRoles.

use super::RbacContext;
use crate::argocd::operator::{AGGREGATE_TO_ADMIN, AGGREGATE_TO_CONTROLLER, Instance};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::{FieldPath, Value, value};
use crate::base::wording::some_of;
use crate::checks::operator;
use crate::kubernetes::rbac::{AggregationMiss, Authorizer, Role, is_role};
use crate::lang::yaml;
use crate::model::{Key, Kind, Object, Selector};

/// Checks the roles that come from files.
pub fn check(rbac: &RbacContext) -> Vec<Finding> {
    let declared = rbac.declared().filter(|object| is_role(object.kind()));
    declared.filter_map(|object| rbac.authorizer().role(object.key())).flat_map(|role| of_role(rbac, role)).collect()
}

pub fn of_role(rbac: &RbacContext, role: &Role) -> Vec<Finding> {
    let authorizer = rbac.authorizer();
    let mut findings: Vec<Finding> = authorizer.misses(role).iter().map(|miss| missed(role, miss)).collect();
    if findings.is_empty() {
        findings.extend(not_switched_on(rbac, &role.entry.object));
    }
    if role.aggregates() {
        findings.extend(open_selectors(authorizer, role));
        findings.extend(overwritten(authorizer, role));
    }
    findings
}

fn missed(role: &Role, miss: &AggregationMiss) -> Finding {
    let (object, aggregator) = (&role.entry.object, &miss.aggregator.entry);
    let labels = some_of(miss.needs.iter().map(|(key, value)| format!("`{key}: \"{value}\"`")), usize::MAX);
    let (obstacle, help) = match (object.kind(), miss.needs.len()) {
        (Kind::Role, _) => ("only ClusterRoles are aggregated".to_owned(), "make it a ClusterRole"),
        _ if miss.section == "annotations" => {
            (format!("it needs {labels} as a label"), "move the annotation to `labels`")
        }
        (_, 1) => (format!("it needs the label {labels}"), "set this label:"),
        _ => (format!("it needs the labels {labels}"), "set these labels:"),
    };
    let wrong = miss.needs.iter().map(|(key, _)| *key).find(|key| object.labels().get(key).is_some());
    let field = match wrong {
        Some(key) => FieldPath::from("metadata.labels").key(key),
        None => FieldPath::from("metadata").key(miss.section).key(miss.key),
    };
    let finding = role.entry.finding(
        &rules::rbac::AGGREGATION_MISS,
        field,
        format!("{object} does not aggregate into {aggregator}: {obstacle}"),
    );
    let finding = finding.detail(format!("{aggregator}: {}", aggregator.place(&"aggregationRule".into()))).help(help);
    let needed: Value = miss.needs.iter().map(|(key, value)| (key.as_str(), Value::from(*value))).collect();
    if needed.is_empty() { finding } else { finding.patch(yaml::write(&value!({"metadata": {"labels": needed}}))) }
}

/// A role with the operator's label, while the `ArgoCD` does not enable aggregation.
fn not_switched_on(rbac: &RbacContext, role: &Object) -> Option<Finding> {
    let label =
        [AGGREGATE_TO_ADMIN, AGGREGATE_TO_CONTROLLER].into_iter().find(|key| role.labels()[*key].text() == "true")?;
    let mut selectors = rbac.authorizer().roles().iter().flat_map(Role::selectors);
    if selectors.any(|selector| Selector::new(selector).matches(role.labels())) {
        return None;
    }
    let Instance(instance) = operator::instances(rbac.side).find(|instance| !instance.aggregates())?;
    let message = format!("{role} aggregates into nothing: {instance} does not set `aggregatedClusterRoles`");
    let help = format!(
        "set `spec.aggregatedClusterRoles: true`; the role also needs `app.kubernetes.io/managed-by: {}`",
        instance.name()
    );
    Some(
        role.finding(&rules::rbac::AGGREGATION_MISS, FieldPath::from("metadata.labels").key(label), message).help(help),
    )
}

fn open_selectors(authorizer: &Authorizer, role: &Role) -> Vec<Finding> {
    let Some(administrator) = authorizer.role(&Key::new(Kind::ClusterRole, "", "cluster-admin")) else {
        return Vec::new();
    };
    let is_open =
        |(_, selector): &(usize, &Value)| Selector::new(selector).matches(administrator.entry.object.labels());
    let finding = |(index, _)| {
        let field = FieldPath::from("aggregationRule.clusterRoleSelectors").index(index);
        let message = format!("this selector matches cluster-admin, so {} grants everything", role.entry);
        role.entry.finding(&rules::rbac::OPEN_SELECTOR, field, message).help(rules::rbac::OPEN_SELECTOR.fix)
    };
    role.selectors().iter().enumerate().filter(is_open).map(finding).collect()
}

fn overwritten(authorizer: &Authorizer, role: &Role) -> Option<Finding> {
    let object = &role.entry.object;
    let effective = authorizer.rules_of(object.key());
    let lost = role.rules.iter().position(|rule| !effective.contains(&rule))?;
    let message = if authorizer.is_in_cycle(object) {
        format!(
            "{object} is in a cycle of aggregation, where timing decides whether its own rules survive; argoplan assumes that they are lost"
        )
    } else {
        format!("aggregation replaces the rules that are written in {object}")
    };
    Some(
        role.entry
            .finding(&rules::rbac::RULES_OVERWRITTEN, FieldPath::from("rules").index(lost), message)
            .help(rules::rbac::RULES_OVERWRITTEN.fix),
    )
}
