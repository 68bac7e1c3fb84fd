//! The API server's validation of every object's `metadata`.

use super::violation::Violation;
use crate::base::value::{FieldPath, Value};
use crate::lang::names::Syntax;
use crate::model::Kind;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// Kubernetes' own finalizers, which need no domain.
pub const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];

/// The rules for `metadata` that differ between kinds.
#[derive(Clone, Copy)]
pub struct MetadataRules {
    pub name: Syntax,
    pub namespaced: bool,
    pub needs_finalizer_domain: bool,
}

impl MetadataRules {
    pub fn of(kind: Kind) -> Self {
        let is_rbac = kind.group() == Kind::Role.group();
        Self {
            name: if is_rbac { Syntax::PathSegment } else { Syntax::Subdomain },
            namespaced: kind.is_namespaced(),
            needs_finalizer_domain: is_rbac || kind.group().is_empty(),
        }
    }
}

fn path(field: &str) -> FieldPath {
    FieldPath::from("metadata").key(field)
}

pub fn validate(rules: MetadataRules, metadata: &Value) -> Vec<Violation<'static>> {
    let mut violations = Vec::new();
    let (name_syntax, is_segment) = (rules.name, rules.name == Syntax::PathSegment);
    let given = |field: &str| metadata[field].as_str().filter(|text| !text.is_empty());
    if let Some(prefix) = given("generateName") {
        // The server puts one letter in place of a final dash and the character before it.
        let mut stem = prefix.strip_suffix('-').filter(|_| !is_segment).unwrap_or_default().to_owned();
        let completed = match stem.pop() {
            Some(_) => format!("{stem}a"),
            None if is_segment => format!("{prefix}a"),
            None => prefix.to_owned(),
        };
        violations.extend(Violation::syntax(|| path("generateName"), &completed, name_syntax));
    }
    match given("name") {
        Some(name) => violations.extend(Violation::syntax(|| path("name"), name, name_syntax)),
        None => violations.extend(given("generateName").is_none().then(|| Violation::missing(path("name")))),
    }
    if let Some(namespace) = given("namespace").filter(|_| rules.namespaced) {
        violations.extend(Violation::syntax(|| path("namespace"), namespace, Syntax::Label));
    }
    violations.extend(labels_and_annotations(metadata));
    owners(&metadata["ownerReferences"], &mut violations);
    finalizers(rules, &metadata["finalizers"], &mut violations);
    violations
}

pub fn labels_and_annotations(metadata: &Value) -> Vec<Violation<'static>> {
    let mut violations = labels(&metadata["labels"], || path("labels"));
    let mut annotation_bytes = 0;
    for (key, value) in metadata["annotations"].entries() {
        annotation_bytes += key.len() + value.text().len();
        if !Syntax::QualifiedName.accepts(key) && !Syntax::QualifiedName.accepts(&key.to_lowercase()) {
            violations.push(Violation::bad_key(&path("annotations"), key, Syntax::QualifiedName));
        }
    }
    if annotation_bytes > MAX_ANNOTATION_BYTES {
        violations.push(Violation::rule(
            path("annotations"),
            "may not be more than 262144 bytes",
            "shorten or remove some",
        ));
    }
    violations
}

pub fn labels(labels: &Value, path: impl Fn() -> FieldPath) -> Vec<Violation<'static>> {
    let mut violations = Vec::new();
    for (key, value) in labels.entries() {
        violations.extend(
            (!Syntax::QualifiedName.accepts(key)).then(|| Violation::bad_key(&path(), key, Syntax::QualifiedName)),
        );
        violations.extend(Violation::syntax(|| path().key(key), value.text(), Syntax::LabelValue));
    }
    violations
}

fn owners(owners: &Value, violations: &mut Vec<Violation>) {
    let path = || FieldPath::from("metadata.ownerReferences");
    for (index, owner) in owners.items().iter().enumerate() {
        let empty = ["apiVersion", "kind", "name", "uid"].into_iter().filter(|field| owner[*field].text().is_empty());
        violations.extend(empty.map(|field| Violation::missing(path().index(index).key(field))));
        let api_version = owner["apiVersion"].text();
        if api_version == "v1" && owner["kind"].text() == "Event" {
            violations.push(Violation::rule(path().index(index), "cannot be an Event", "remove this owner"));
        }
        if api_version.ends_with('/') || api_version.matches('/').count() > 1 {
            violations.push(Violation::rule(
                path().index(index).key("apiVersion"),
                "must name a version",
                "write `group/version`",
            ));
        }
    }
    if owners.items().iter().filter(|owner| owner["controller"].as_bool() == Some(true)).count() > 1 {
        violations.push(Violation::rule(
            path(),
            "may have only one controller",
            "keep `controller: true` on one owner",
        ));
    }
}

fn finalizers(rules: MetadataRules, finalizers: &Value, violations: &mut Vec<Violation>) {
    let path = || FieldPath::from("metadata.finalizers");
    for (index, finalizer) in finalizers.items().iter().enumerate() {
        let Some(name) = finalizer.as_str().or(finalizer.is_null().then_some("")) else { continue };
        if let Some(violation) = Violation::syntax(|| path().index(index), name, Syntax::QualifiedName) {
            violations.push(violation);
        } else if rules.needs_finalizer_domain && !name.contains('/') && !STANDARD_FINALIZERS.contains(&name) {
            violations.push(Violation::rule(
                path().index(index),
                "must have a domain",
                "write it as `example.com/name`",
            ));
        }
    }
    if ["orphan", "foregroundDeletion"].iter().all(|name| finalizers.strings().any(|given| given == *name)) {
        violations.push(Violation::rule(
            path(),
            "cannot contain both `orphan` and `foregroundDeletion`",
            "keep one of them",
        ));
    }
}
