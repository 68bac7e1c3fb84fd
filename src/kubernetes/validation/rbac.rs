//! Roles and bindings. These rules also run on manifests that have no defaults yet.

use super::field::Field;
use super::selector;
use crate::kubernetes::rbac::RBAC_GROUP;
use crate::lang::names::Syntax;

pub fn validate(object: &Field) {
    let kind = object.get("kind").text();
    let is_namespaced = !kind.starts_with("Cluster");
    if kind.ends_with("Binding") {
        role_reference(&object.get("roleRef"), is_namespaced);
        object.each("subjects", |item| subject(item, is_namespaced));
    } else {
        object.each("rules", |item| rule(item, is_namespaced));
    }
    if kind == "ClusterRole" {
        object.when("aggregationRule", |aggregation| {
            require(aggregation, "clusterRoleSelectors", "add a selector, or remove `aggregationRule`");
            aggregation.each("clusterRoleSelectors", selector::label_selector);
        });
    }
}

fn require(parent: &Field, key: &str, help: &str) {
    parent.get(key).refuse_if(!parent.has(key), "is missing or empty", help);
}

fn rule(rule: &Field, is_namespaced: bool) {
    let urls = rule.get("nonResourceURLs");
    if urls.is_set() {
        urls.refuse_if(is_namespaced, "cannot be granted in a namespace", "move the rule to a ClusterRole");
        let has_resources = ["apiGroups", "resources", "resourceNames"].iter().any(|key| rule.has(key));
        urls.refuse_if(has_resources, "cannot share a rule with resources", "split the rule in two");
    }
    require(rule, "verbs", "list the verbs, such as `[get, list, watch]`");
    if !urls.is_set() {
        require(rule, "apiGroups", "list the API groups; the core group is `\"\"`");
        require(rule, "resources", "list the resources, in the plural");
    }
}

fn role_reference(reference: &Field, is_namespaced: bool) {
    group(reference, RBAC_GROUP);
    let kind = reference.get("kind");
    match (kind.text(), is_namespaced) {
        ("ClusterRole", _) | ("Role", true) => {}
        (_, true) => kind.refuse("is neither Role nor ClusterRole", "write Role or ClusterRole"),
        _ => kind.refuse(
            "is not ClusterRole",
            "a ClusterRoleBinding can bind only a ClusterRole; a Role needs a RoleBinding",
        ),
    }
    name(reference, Some(Syntax::PathSegment));
    reference.immutable("give the binding a new name");
}

fn subject(subject: &Field, is_namespaced: bool) {
    match subject.get("kind").text() {
        "User" | "Group" => {
            group(subject, RBAC_GROUP);
            name(subject, None);
        }
        "ServiceAccount" => {
            group(subject, "");
            name(subject, Some(Syntax::Subdomain));
            let help = "a ClusterRoleBinding must give the ServiceAccount's namespace";
            subject.get("namespace").refuse_if(!is_namespaced && !subject.has("namespace"), "is missing", help);
        }
        _ => subject.get("kind").refuse("is not a kind of subject", "write ServiceAccount, User or Group"),
    }
}

/// An empty group is given its default.
fn group(parent: &Field, expected: &str) {
    let group = parent.get("apiGroup");
    if !["", expected].contains(&group.text()) {
        group.refuse(format_args!("is not \"{expected}\""), "use that value, or leave the field out");
    }
}

fn name(parent: &Field, syntax: Option<Syntax>) {
    require(parent, "name", "add the name");
    let name = parent.get("name");
    if let Some(syntax) = syntax {
        name.refuse_if(!syntax.accepts(name.text()), "is not a valid name", syntax.advice());
    }
}
