//! Environment variables, and the references to a Pod's own fields that they share with volumes.

use super::resources::is_huge_pages;
use crate::kubernetes::validation::field::Field;
use crate::lang::names::Syntax;

const POD_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

const CONTAINER_RESOURCES: [&str; 6] = [
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];

const BYTE_UNITS: [&str; 13] = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

pub fn variable(variable: &Field) {
    name(variable.get("name").required());
    variable.when("valueFrom", |source| {
        variable.at_most_one(&["value", "valueFrom"]);
        if !source.has("fileKeyRef") {
            source.exactly_one(&["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef"]);
        }
        source.when("fieldRef", |reference| field_reference(reference, &POD_FIELDS));
        source.when("resourceFieldRef", resource_reference);
        for key in ["configMapKeyRef", "secretKeyRef"] {
            source.when(key, |reference| {
                reference.get("name").required().syntax(Syntax::Subdomain);
                reference.get("key").required().syntax(Syntax::ConfigKey);
            });
        }
    });
}

pub fn source(source: &Field) {
    name(&source.get("prefix"));
    source.exactly_one(&["configMapRef", "secretRef"]);
    for key in ["configMapRef", "secretRef"] {
        source.when(key, |reference| {
            // The server checks this name as it does a `generateName`, so a final dash passes.
            let name = reference.get("name");
            if !name.required().text().ends_with('-') {
                name.syntax(Syntax::Subdomain);
            }
        });
    }
}

/// The name is not quoted: in `name: TOKEN=abc` it holds the value.
fn name(name: &Field) {
    let syntax = if name.since(32) { Syntax::RelaxedEnvName } else { Syntax::EnvName };
    if name.is_set() && !syntax.accepts(name.text()) {
        name.refuse(format_args!("is not {}", syntax.noun()), syntax.advice());
    }
}

pub fn field_reference(reference: &Field, fields: &[&str]) {
    reference.get("apiVersion").one_of(&["v1"]);
    let path = reference.get("fieldPath");
    match path.text().strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => _ = path.syntax_of(key, Syntax::QualifiedName),
        Some(("metadata.annotations", key)) => _ = path.syntax_of(&key.to_lowercase(), Syntax::QualifiedName),
        // The old name of `spec.nodeName`.
        _ if path.text() == "spec.host" && fields.contains(&"spec.nodeName") => {}
        _ => path.choice(fields),
    }
}

pub fn resource_reference(reference: &Field) {
    let resource = reference.get("resource");
    let (list, name) = resource.text().split_once('.').unwrap_or_default();
    if !(is_huge_pages(name) && matches!(list, "limits" | "requests")) {
        resource.choice(&CONTAINER_RESOURCES);
    }
    let divisor = reference.get("divisor");
    if divisor.text() != "0" {
        divisor.one_of(if name.contains("cpu") { &["1", "1m"] } else { &BYTE_UNITS });
    }
}
