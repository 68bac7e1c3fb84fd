//! The operator's `ArgoCD`.

use super::World;
use crate::diagnostic::Finding;
use crate::diagnostic::rules::rbac::{CLUSTER_SCOPED, CONFLICT, IGNORED_VALUE, OVERRIDDEN};
use crate::model::{Kind, Object};
use crate::operator::{Instance, OWN_FIELDS, RESPECT_RBAC, RESPECT_RBAC_FIELD};
use crate::value::{FieldPath, Value};
use crate::wording::closest;

pub(super) fn instances<'a>(world: &World<'a>) -> impl Iterator<Item = Instance<'a>> + Clone + use<'a> {
    world.state.of_kind(Kind::OperatorInstance).chain(world.others).filter_map(Instance::of)
}

pub fn of_state(world: &World) -> Vec<Finding> {
    let mut findings = Vec::new();
    for instance in instances(world) {
        findings.extend(check(instance, world));
        findings.extend((instance.aggregates() && is_declared(instance)).then(|| assumption(instance)));
    }
    findings
}

/// What the operator would make, for `render --expand`, and what to know about that.
pub fn expand(world: &World) -> (Vec<Object>, Vec<Finding>) {
    let made = instances(world).flat_map(|instance| instance.expand(world.others));
    let remarks =
        instances(world).flat_map(|instance| check(instance, world).into_iter().chain([assumption(instance)]));
    (made.collect(), remarks.collect())
}

fn is_declared(instance: Instance) -> bool {
    instance.0.origin().is_some()
}

pub(super) fn assumption(Instance(object): Instance) -> Finding {
    let help = format!(
        "it is only if the operator's ARGOCD_CLUSTER_CONFIG_NAMESPACES lists `{}`; otherwise it gets no ClusterRole",
        object.namespace()
    );
    object.finding(&CLUSTER_SCOPED, "", format!("{object} is assumed to be a cluster-scoped instance")).help(help)
}

fn check(instance: Instance, world: &World) -> Vec<Finding> {
    let Instance(object) = instance;
    let mut findings = ignored_values(instance);
    if instance.aggregates() && instance.has_custom_role() {
        let message = "custom Cluster Roles and Aggregated Cluster Roles can not be used together";
        findings.push(object.finding(&CONFLICT, "spec.aggregatedClusterRoles", message).help(CONFLICT.fix));
    }
    for (key, field) in OWN_FIELDS {
        let (Some(own), Some(extra)) = (object.value().at(&field.into()), object.spec()["extraConfig"].get(key)) else {
            continue;
        };
        if !own.text().is_empty() {
            let message = match (key, own == extra) {
                (_, true) => format!("`extraConfig` repeats `{field}`, so a change to that field alone does nothing"),
                (RESPECT_RBAC, _) => {
                    format!("`extraConfig` overrides `{field}`: Argo CD gets `{}`, not `{}`", extra.text(), own.text())
                }
                _ => format!("`extraConfig` overrides `{field}`"),
            };
            let finding = object.finding(&OVERRIDDEN, FieldPath::from("spec.extraConfig").key(key), message);
            findings.push(finding.help(format!("remove `{key}` from `extraConfig`")));
        }
    }
    let config_maps =
        world.state.of_kind(Kind::ConfigMap).chain(world.others).filter(|other| other.kind() == Kind::ConfigMap);
    let declared = config_maps
        .filter(|map| (map.namespace(), map.name()) == (object.namespace(), "argocd-cm") && map.origin().is_some());
    for config_map in declared.filter(|map| map.value()["data"] != instance.config_map()["data"]) {
        let finding = config_map.finding(
            &OVERRIDDEN,
            "",
            format!("the operator writes argocd-cm from {object}, and reverts this"),
        );
        findings.push(finding.help("move these keys to the ArgoCD's own fields, or to its `spec.extraConfig`"));
    }
    findings
}

fn ignored_values(instance: Instance) -> Vec<Finding> {
    let Instance(object) = instance;
    let mut findings = Vec::new();
    let mut report = |field: FieldPath, message: String, help: String| {
        findings.push(object.finding(&IGNORED_VALUE, field, message).help(help));
    };
    for parent in ["spec", "spec.controller"].map(FieldPath::from) {
        let entries = object.value().at(&parent).into_iter().flat_map(Value::entries);
        for (key, value) in entries.filter(|(key, value)| key.eq_ignore_ascii_case("respectRBAC") && !value.is_null()) {
            let field = parent.key(key);
            if field != RESPECT_RBAC_FIELD.into() {
                report(
                    field.clone(),
                    format!("the operator does not read `{field}`"),
                    format!("the field is `{RESPECT_RBAC_FIELD}`"),
                );
            } else if !instance.has_respect_rbac_field() {
                let message =
                    format!("{} has no `respectRBAC`, so the API server drops it", object.value()["apiVersion"].text());
                report(field, message, format!("change `apiVersion` to {}", Kind::OperatorInstance.api_version()));
            } else if value.as_str() != Some("") && instance.own_setting(RESPECT_RBAC).is_none() {
                let help = match closest(value.text(), ["normal", "strict"]) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "write `normal` or `strict`, or remove the field to leave it off".to_owned(),
                };
                report(
                    field,
                    format!("the operator ignores `respectRBAC: {}`, and leaves it off", value.to_json()),
                    help,
                );
            }
        }
    }
    findings
}
