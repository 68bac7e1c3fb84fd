//! The DefaultStorageClass, DefaultIngressClass and RuntimeClass plugins.

use super::append;
use crate::base::value::Value;

pub fn default_storage_class(claim: &mut Value, classes: &[Value]) {
    let marks = ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    set_default_class(claim, ("storageClassName", "volume.beta.kubernetes.io/storage-class"), classes, &marks);
}

pub fn default_ingress_class(ingress: &mut Value, classes: &[Value]) {
    let marks = ["ingressclass.kubernetes.io/is-default-class"];
    set_default_class(ingress, ("ingressClassName", "kubernetes.io/ingress.class"), classes, &marks);
}

/// An object names its class in a field of `spec`, or in an older annotation. Of several default classes the server
/// takes the newest, which no manifest shows, so this takes the first.
fn set_default_class(object: &mut Value, (field, annotation): (&str, &str), classes: &[Value], marks: &[&str]) {
    if !object["spec"][field].is_null() || object["metadata"]["annotations"].get(annotation).is_some() {
        return;
    }
    let is_default = |class: &&Value| marks.iter().any(|mark| class["metadata"]["annotations"][*mark].text() == "true");
    if let Some(class) = classes.iter().find(is_default) {
        object.set(&["spec", field], class["metadata"]["name"].clone());
    }
}

/// Gives a Pod the overhead, the node selector and the tolerations of its RuntimeClass.
pub fn follow_runtime_class(spec: &mut Value, classes: &[Value]) {
    let Some(class) = classes.iter().find(|class| class["metadata"]["name"] == spec["runtimeClassName"]) else {
        return;
    };
    if let Some(overhead) = class["overhead"].get("podFixed") {
        spec.set(&["overhead"], overhead.clone());
    }
    for (label, value) in class["scheduling"]["nodeSelector"].entries() {
        spec.set(&["nodeSelector", label], value.clone());
    }
    for toleration in class["scheduling"]["tolerations"].items() {
        if !spec["tolerations"].items().contains(toleration) {
            append(spec, "tolerations", toleration.clone());
        }
    }
}
