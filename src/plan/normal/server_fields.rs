//! The parts of an object that servers and controllers write, and that manifests do not control.

use crate::argocd::sent::{INSTALLATION_ANNOTATION, TRACKING_ANNOTATION};
use crate::base::value::Value;
use crate::model::LAST_APPLIED;
use crate::model::Object;
use crate::plan::owner::{APPLIED_ANNOTATION, SET_LABEL};

/// `operation` is a request to sync: writing an old one back starts that sync again.
const TOP_LEVEL: [&str; 2] = ["status", "operation"];

const METADATA: [&str; 8] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
];

const ANNOTATIONS: [&str; 8] = [
    APPLIED_ANNOTATION,
    LAST_APPLIED,
    "argocd.argoproj.io/refresh",
    "argocd.argoproj.io/hydrate",
    "argocd.argoproj.io/deletion-approved",
    INSTALLATION_ANNOTATION,
    "notified.notifications.argoproj.io",
    TRACKING_ANNOTATION,
];

pub fn is_server_annotation(key: &str) -> bool {
    ANNOTATIONS.contains(&key)
}

/// Argo CD adds and removes these as an Application gains and loses delete hooks.
pub fn is_hook_finalizer(finalizer: &str) -> bool {
    let name = finalizer.strip_suffix("/cleanup").unwrap_or(finalizer);
    matches!(name, "pre-delete-finalizer.argocd.argoproj.io" | "post-delete-finalizer.argocd.argoproj.io")
}

/// The manifest as its author would write it. Nothing is copied if it has no server fields.
pub fn without_server_fields(object: &Object) -> Value {
    let mut manifest = object.value().clone();
    for key in TOP_LEVEL {
        manifest.remove(&[key]);
    }
    for key in METADATA {
        manifest.remove(&["metadata", key]);
    }
    for key in ANNOTATIONS {
        manifest.remove(&["metadata", "annotations", key]);
    }
    manifest.remove(&["metadata", "labels", SET_LABEL]);
    let finalizers = &object.metadata()["finalizers"];
    if finalizers.strings().any(is_hook_finalizer) {
        let authored = finalizers.items().iter().filter(|finalizer| !is_hook_finalizer(finalizer.text()));
        manifest.set(&["metadata", "finalizers"], authored.cloned().collect::<Value>());
    }
    for key in ["labels", "annotations"] {
        // A server reads a null here as an empty string.
        for (name, _) in object.metadata()[key].entries().filter(|(_, text)| text.is_null()) {
            manifest.set(&["metadata", key, name], "");
        }
    }
    for key in ["labels", "annotations", "finalizers", "ownerReferences"] {
        if manifest["metadata"].get(key).is_some_and(Value::is_empty) {
            manifest.remove(&["metadata", key]);
        }
    }
    manifest
}

/// An authored manifest, with the server's fields as they are on the live object.
pub fn with_server_fields(authored: &Value, live: &Value) -> Value {
    let mut manifest = authored.clone();
    let metadata = &live["metadata"];
    let mut carry = |keys: &[&str], field: Option<&Value>| {
        if let Some(field) = field {
            manifest.set(keys, field.clone());
        }
    };
    for key in TOP_LEVEL {
        carry(&[key], live.get(key));
    }
    for key in METADATA {
        carry(&["metadata", key], metadata.get(key));
    }
    for key in ANNOTATIONS {
        carry(&["metadata", "annotations", key], metadata["annotations"].get(key));
    }
    let hooks = metadata["finalizers"].items().iter().filter(|finalizer| is_hook_finalizer(finalizer.text()));
    if hooks.clone().next().is_some() {
        let finalizers: Value = authored["metadata"]["finalizers"].items().iter().chain(hooks).cloned().collect();
        manifest.set(&["metadata", "finalizers"], finalizers);
    }
    manifest
}
