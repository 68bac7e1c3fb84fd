//! Reads manifests as the repo server does, from a tool's output or from a file.

use super::{RenderSettings, Rendering};
use crate::base::diagnostic::Location;
use crate::base::rules;
use crate::base::value::{FieldPath, Value};
use crate::lang::yaml::{self, Document, Origin};
use crate::model::{GroupKind, InstanceScope, Object};
use crate::repos::{Obstacle, Why};

/// Why a document gives no objects.
pub struct Fault {
    /// It completes a sentence that starts with the file's name.
    reason: String,
    help: String,
    location: Option<Location>,
    /// Whether it is argoplan's own limit, which Argo CD may not have.
    pub is_limit: bool,
}

impl Fault {
    pub fn new(reason: &str, help: &str, location: Location) -> Box<Self> {
        Box::new(Self { reason: reason.to_owned(), help: help.to_owned(), location: Some(location), is_limit: false })
    }

    /// `failure` is [`Obstacle::failed`] or [`Obstacle::unreadable`].
    pub fn obstacle(self, subject: &str, failure: fn(String) -> Obstacle) -> Obstacle {
        let message = format!("{subject} {}", self.reason);
        let obstacle = if self.is_limit { Obstacle::unseen(Why::Limit, message) } else { failure(message) };
        obstacle.help(self.help).at(self.location)
    }
}

/// `name` stands for the output in findings, as in `<helm charts/web>`.
pub fn objects(name: &str, output: Vec<u8>) -> Result<Vec<Object>, Obstacle> {
    traced_objects(name, output, &|origin, _| origin)
}

/// `trace` may point each document's origin at the tool's input, with [`Origin::traced`].
pub fn traced_objects(
    name: &str,
    output: Vec<u8>,
    trace: &dyn Fn(Origin, &Value) -> Origin,
) -> Result<Vec<Object>, Obstacle> {
    let mut objects = Vec::new();
    for document in yaml::read(name, None, output) {
        let added = value_of(&document).and_then(|value| {
            let origin = trace(document.origin, &value);
            ensure_manifest(&value, &origin).and_then(|()| add(value, origin, &mut objects))
        });
        added.map_err(|fault| fault.obstacle("the output", Obstacle::failed))?;
    }
    Ok(objects)
}

pub fn value_of(document: &Document) -> Result<Value, Box<Fault>> {
    if let Some(value) = document.value.clone().or_else(|| document.origin.value_for_kubectl()) {
        return Ok(value);
    }
    let finding = document.findings.iter().find(|finding| finding.is_unreadable());
    let is_limit = finding.is_some_and(|finding| finding.rule.id == rules::yaml::LIMIT.id);
    let verdict = if is_limit { "cannot be read" } else { "is not valid YAML" };
    Err(Box::new(Fault {
        reason: format!("{verdict}: {}", finding.map_or("", |finding| &finding.message)),
        help: finding.and_then(|finding| finding.help.clone()).unwrap_or_default(),
        location: finding.and_then(|finding| finding.location.clone()),
        is_limit,
    }))
}

/// The repo server asks for nothing but a kind. An empty document passes.
pub fn ensure_manifest(value: &Value, origin: &Origin) -> Result<(), Box<Fault>> {
    let (reason, help, field) = match value {
        Value::Null => return Ok(()),
        Value::Map(_) if value["kind"].text().is_empty() => ("has a manifest without `kind`", "add `kind`", "kind"),
        Value::Map(_) if value["apiVersion"].text().matches('/').count() > 1 => {
            ("has an `apiVersion` with more than one `/`", "write GROUP/VERSION", "apiVersion")
        }
        Value::Map(_) => return Ok(()),
        _ => ("has something else where a manifest should be", "make it a map with `apiVersion` and `kind`", ""),
    };
    Err(Fault::new(reason, help, origin.locate(&field.into())))
}

/// Adds a manifest, or its items if it has any. Its kind does not matter for that.
pub fn add(value: Value, origin: Origin, objects: &mut Vec<Object>) -> Result<(), Box<Fault>> {
    let scope = InstanceScope::kube("");
    match value.get("items") {
        Some(Value::List(items)) => {
            for (index, item) in items.iter().enumerate() {
                let origin = origin.within(&FieldPath::from("items").index(index));
                if item.as_map().is_none() {
                    let help =
                        "Argo CD replaces any object that has `items` by those items, so each must be a manifest";
                    let location = origin.locate(&FieldPath::root());
                    return Err(Fault::new("has an item in `items` that is not an object", help, location));
                }
                objects.push(Object::new(item.clone(), &scope, Some(origin)));
            }
        }
        Some(Value::Null) if value.get("spec").or(value.get("status")).is_none() => {}
        _ if value.is_null() => {}
        _ => objects.push(Object::new(value, &scope, Some(origin))),
    }
    Ok(())
}

/// The repo server adds its tracking mark to the annotations or labels of all but CRDs, and fails unless all are text.
pub fn ensure_trackable(rendering: &Rendering, settings: &RenderSettings) -> Result<(), Obstacle> {
    let marked: &[&str] = match settings.argocd_cm["application.resourceTrackingMethod"].text() {
        "label" if settings.argocd_cm["installationID"].text().is_empty() => &["labels"],
        "label" | "annotation+label" => &["annotations", "labels"],
        _ => &["annotations"],
    };
    let is_crd = |object: &Object| object.key().group_kind() == GroupKind::CRD;
    for object in rendering.objects.iter().filter(|object| !is_crd(object)) {
        for marks in marked {
            let (metadata, field) = (object.metadata(), || FieldPath::from("metadata").key(marks));
            let is_no_map = |value: &Value| !value.is_null() && value.as_map().is_none();
            let (field, message, help) = match metadata[*marks].entries().find(|(_, value)| value.as_str().is_none()) {
                Some((key, _)) => {
                    let message = format!("the {} `{key}` of {object} is not a string", marks.trim_end_matches('s'));
                    (field().key(key), message, "put the value in quotes")
                }
                None if is_no_map(metadata) || is_no_map(&metadata[*marks]) => {
                    (field(), format!("the {marks} of {object} are not a map"), "write each as `KEY: VALUE`")
                }
                None => continue,
            };
            let location = object.origin().map(|origin| origin.locate(&field));
            return Err(Obstacle::failed(message).help(help).at(location));
        }
    }
    Ok(())
}
