//! The results of `argoplan rbac` as text and as JSON. This file has the parts that they share.

pub mod audit;
pub mod can_i;
pub mod list;
pub mod watches;
pub mod who_can;

use crate::base::value::{Value, value};
use crate::kubernetes::rbac::{Action, Grant, GrantStep, Identity, Principal, RuleTarget};
use crate::report::Text;

pub fn write_path(text: &mut Text, indent: &str, grant: &Grant) {
    for line in grant.lines() {
        text.push(indent).line(line);
    }
}

/// From the binding to the rule, with a file and line for each object that has one.
pub fn grant_json(grant: &Grant) -> Value {
    let step = |step: &GrantStep| {
        let (object, location) = (&step.entry.object, step.entry.locate(&step.field));
        value!({
            "kind": object.kind_name(),
            "namespace": Some(object.namespace()).filter(|namespace| !namespace.is_empty()),
            "name": object.name(),
            "field": step.field.to_string(),
            "source": step.entry.source.name(),
            "file": location.as_ref().map(|location| &location.file),
            "line": location.as_ref().map(|location| location.line),
        })
    };
    let rule = grant.role.entry.object.value()["rules"].items().get(grant.rule_index);
    let path: Value = grant.steps().iter().map(step).collect();
    value!({"subject": principal_json(grant.principal), "path": path, "rule": rule})
}

pub fn principal_json(principal: &Principal) -> Value {
    let (kind, namespace, name) = principal.parts();
    value!({"kind": kind, "namespace": namespace, "name": name})
}

pub fn identity_json(identity: &Identity) -> Value {
    value!({"user": identity.principal.name(), "groups": identity.groups})
}

/// With the keys of a SubjectAccessReview.
pub fn request_json(action: &Action) -> Value {
    match &action.target {
        RuleTarget::Url(url) => value!({"verb": action.verb, "nonResourceURL": url}),
        RuleTarget::Resource { group, resource, subresource, name } => value!({
            "verb": action.verb,
            "group": group,
            "resource": resource,
            "subresource": subresource,
            "name": name,
            "namespace": action.namespace,
        }),
    }
}
