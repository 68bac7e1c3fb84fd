//! What an API server demands of ConfigMaps, Secrets and RBAC objects beyond their types.

use super::fault::Fault;
use super::metadata;
use crate::model::{Kind, Object, Syntax};
use crate::secret::Sealed;
use crate::value::{FieldPath, Value};

const MAX_DATA_BYTES: usize = 1 << 20;

pub fn validate(kind: Kind, manifest: &Value) -> Vec<Fault<'static>> {
    let mut faults = Vec::new();
    match kind {
        Kind::ConfigMap | Kind::Secret => keys(manifest, &mut faults),
        Kind::Role | Kind::ClusterRole => {
            for (index, rule) in manifest["rules"].items().iter().enumerate() {
                policy_rule(kind, rule, &FieldPath::from("rules").index(index), &mut faults);
            }
            aggregation(&manifest["aggregationRule"], &mut faults);
        }
        Kind::RoleBinding | Kind::ClusterRoleBinding => {
            role_reference(kind, &manifest["roleRef"], &mut faults);
            for (index, entry) in manifest["subjects"].items().iter().enumerate() {
                subject(kind, entry, &FieldPath::from("subjects").index(index), &mut faults);
            }
        }
        _ => {}
    }
    faults
}

/// Apart from the rest, because a Secret's size is that of its sealed values.
pub fn oversized(object: &Object) -> Option<Fault<'static>> {
    let text_bytes = |field: &str| object.value()[field].entries().map(|(_, entry)| entry.text().len()).sum::<usize>();
    let bytes = match object.kind() {
        Kind::ConfigMap => text_bytes("data") + text_bytes("binaryData") / 4 * 3,
        Kind::Secret => {
            let entries = object.secrets().iter().filter(|(label, _)| label.starts_with("data."));
            entries.filter_map(|(_, secret)| Sealed::expose(secret)).map(<[u8]>::len).sum()
        }
        _ => 0,
    };
    (bytes > MAX_DATA_BYTES).then(|| Fault::rule("data".into(), "may not be more than 1 MiB", "split it"))
}

fn keys(manifest: &Value, faults: &mut Vec<Fault>) {
    for field in ["data", "stringData", "binaryData"] {
        for (key, _) in manifest[field].entries() {
            if !Syntax::ConfigKey.accepts(key) {
                faults.push(Fault::bad_key(&field.into(), key, Syntax::ConfigKey));
            } else if field == "binaryData" && manifest["data"].get(key).is_some() {
                faults.push(Fault::rule(FieldPath::from(field).key(key), "is also under `data`", "keep one of them"));
            }
        }
    }
}

fn policy_rule(kind: Kind, rule: &Value, path: &FieldPath, faults: &mut Vec<Fault>) {
    let has = |field: &str| !rule[field].items().is_empty();
    let required: &[&str] = if has("nonResourceURLs") { &["verbs"] } else { &["verbs", "apiGroups", "resources"] };
    faults.extend(required.iter().filter(|field| !has(field)).map(|field| Fault::missing(path.key(field))));
    if has("nonResourceURLs") && kind == Kind::Role {
        faults.push(Fault::rule(path.key("nonResourceURLs"), "cannot be in a Role", "move the rule to a ClusterRole"));
    } else if has("nonResourceURLs") && ["apiGroups", "resources", "resourceNames"].into_iter().any(has) {
        faults.push(Fault::rule(path.key("nonResourceURLs"), "cannot share a rule with resources", "write two rules"));
    }
}

fn aggregation(rule: &Value, faults: &mut Vec<Fault>) {
    let path = || FieldPath::from("aggregationRule.clusterRoleSelectors");
    if rule.as_map().is_some() && rule["clusterRoleSelectors"].items().is_empty() {
        faults.push(Fault::missing(path()));
    }
    for (index, selector) in rule["clusterRoleSelectors"].items().iter().enumerate() {
        faults.extend(metadata::labels(&selector["matchLabels"], || path().index(index).key("matchLabels")));
        for (position, expression) in selector["matchExpressions"].items().iter().enumerate() {
            let path = |field| path().index(index).key("matchExpressions").index(position).key(field);
            faults.extend(Fault::syntax(|| path("key"), expression["key"].text(), Syntax::QualifiedName));
            let values = expression["values"].items();
            faults.extend(
                values.iter().filter_map(|value| Fault::syntax(|| path("values"), value.text(), Syntax::LabelValue)),
            );
            faults.extend(match (expression["operator"].text(), values.is_empty()) {
                ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => None,
                ("In" | "NotIn", true) => Some(Fault::missing(path("values"))),
                ("Exists" | "DoesNotExist", false) => {
                    Some(Fault::rule(path("values"), "must be empty for this operator", "remove them"))
                }
                _ => Some(Fault::rule(path("operator"), "is not known", "write In, NotIn, Exists or DoesNotExist")),
            });
        }
    }
}

fn role_reference(kind: Kind, reference: &Value, faults: &mut Vec<Fault>) {
    let path = |field: &str| FieldPath::from("roleRef").key(field);
    if reference.as_map().is_none() {
        return faults.push(Fault::missing("roleRef".into()));
    }
    if !["", Kind::Role.group()].contains(&reference["apiGroup"].text()) {
        faults.push(Fault::rule(path("apiGroup"), "must be RBAC's group", "write `rbac.authorization.k8s.io`"));
    }
    match (kind, reference["kind"].text()) {
        (_, "ClusterRole") | (Kind::RoleBinding, "Role") => {}
        (Kind::RoleBinding, _) => {
            faults.push(Fault::rule(path("kind"), "must be Role or ClusterRole", "write one of them"))
        }
        _ => faults.push(Fault::rule(path("kind"), "must be ClusterRole", "bind a Role with a RoleBinding")),
    }
    match reference["name"].text() {
        "" => faults.push(Fault::missing(path("name"))),
        name => faults.extend(Fault::syntax(|| path("name"), name, Syntax::PathSegment)),
    }
}

fn subject(kind: Kind, subject: &Value, path: &FieldPath, faults: &mut Vec<Fault>) {
    let (name, group) = (subject["name"].text(), subject["apiGroup"].text());
    faults.extend(name.is_empty().then(|| Fault::missing(path.key("name"))));
    match subject["kind"].text() {
        "ServiceAccount" => {
            faults.extend(Fault::syntax(|| path.key("name"), name, Syntax::Subdomain).filter(|_| !name.is_empty()));
            if !group.is_empty() {
                faults.push(Fault::rule(path.key("apiGroup"), "must be empty for a ServiceAccount", "remove it"));
            }
            if kind == Kind::ClusterRoleBinding && subject["namespace"].text().is_empty() {
                faults.push(Fault::missing(path.key("namespace")));
            }
        }
        "User" | "Group" if ["", Kind::Role.group()].contains(&group) => {}
        "User" | "Group" => {
            faults.push(Fault::rule(path.key("apiGroup"), "must be RBAC's group", "write `rbac.authorization.k8s.io`"));
        }
        _ => faults.push(Fault::rule(path.key("kind"), "must be ServiceAccount, User or Group", "write one of them")),
    }
}
