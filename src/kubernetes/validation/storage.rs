//! PersistentVolumes, StorageClasses and CSIDrivers.

use super::field::Field;
use super::pod::volume::shared_source;
use super::{claim, selector};
use crate::lang::names::Syntax;

/// The fields of a PersistentVolume's `spec` that are not a volume source.
const SETTINGS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

pub fn persistent_volume(volume: &Field) {
    let (spec, help) = (volume.get("spec"), "create a volume of another name");
    claim::shared_with_volumes(&spec);
    let capacity = spec.get("capacity");
    if capacity.get("storage").passes(|size| size.required().quantity_positive()) {
        capacity.entries().filter(|(key, _)| *key != "storage").for_each(|(_, other)| other.forbid("here"));
    }
    spec.get("persistentVolumeReclaimPolicy").one_of(&["Retain", "Delete", "Recycle"]);
    spec.get("volumeMode").immutable(help);
    let affinity = spec.get("nodeAffinity");
    if affinity.is_set() || spec.has("local") {
        let nodes = affinity.get("required");
        nodes.refuse_if(!nodes.is_set(), "is required", "say which nodes can reach the volume");
        affinity.when("required", selector::node_selector);
    }
    if !affinity.old.is_null() {
        affinity.immutable(help);
    }
    let sources: Vec<&str> = spec.entries().map(|(key, _)| key).filter(|key| !SETTINGS.contains(key)).collect();
    spec.refuse_if(sources.is_empty(), "has no volume source", "add one, such as `csi`, `nfs` or `local`");
    spec.at_most_one(&sources);
    for key in sources {
        let source = spec.get(key);
        shared_source(key, &source);
        let may_add_secret = source.old["controllerExpandSecretRef"].is_null();
        source
            .immutable_except(help, |source| _ = may_add_secret.then(|| source.remove(&["controllerExpandSecretRef"])));
    }
    spec.when("csi", |csi| {
        csi.require_all(&["volumeHandle"]);
        for key in
            ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"]
        {
            csi.when(key, |secret| {
                secret.get("name").required().syntax(Syntax::Subdomain);
                secret.get("namespace").required().syntax(Syntax::Label);
            });
        }
    });
}

pub fn storage_class(class: &Field) {
    let provisioner = class.get("provisioner");
    provisioner.required().syntax_of(&provisioner.text().to_lowercase(), Syntax::QualifiedName);
    class.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
    class.get("volumeBindingMode").not_empty().one_of(&["Immediate", "WaitForFirstConsumer"]);
    let parameters = class.get("parameters");
    parameters.refuse_if(parameters.value.get("").is_some(), "has an empty key", "remove that entry");
    class.each("allowedTopologies", |term| {
        term.require_all(&["matchLabelExpressions"]);
        term.each("matchLabelExpressions", |expression| {
            expression.get("key").required().syntax(Syntax::QualifiedName);
            expression.get("values").required().unique_by("", |value| value.as_str());
        });
        term.get("matchLabelExpressions").unique("key");
    });
    class.get("allowedTopologies").unique_by("", |term| Some(term.to_json()));
    for key in ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"] {
        class.get(key).immutable("create a class of another name");
    }
}

pub fn csi_driver(driver: &Field) {
    let spec = driver.get("spec");
    spec.each("volumeLifecycleModes", |mode| mode.choice(&["Persistent", "Ephemeral"]));
    spec.get("fsGroupPolicy").one_of(&["ReadWriteOnceWithFSType", "File", "None"]);
    for key in ["attachRequired", "volumeLifecycleModes"] {
        spec.get(key).immutable("");
    }
}
