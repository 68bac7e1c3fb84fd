//! The volumes and block devices that a container uses.

use super::volume::claim_templates;
use crate::kubernetes::validation::field::Field;
use crate::lang::names::Syntax;

pub fn mounts_and_devices(container: &Field, spec: &Field) {
    container.when("volumeMounts", |mounts| {
        mounts.items().for_each(|item| mount(&item, container, spec));
        mounts.unique("mountPath");
    });
    container.when("volumeDevices", |devices| {
        devices.items().for_each(|item| device(&item, container, spec));
        devices.unique("name");
        devices.unique("devicePath");
    });
}

fn mount(mount: &Field, container: &Field, spec: &Field) {
    volume_name(mount, spec);
    mount.get("mountPath").required();
    mount.get("subPath").relative_path();
    mount.get("subPathExpr").relative_path();
    mount.at_most_one(&["subPath", "subPathExpr"]);
    let propagation = mount.get("mountPropagation");
    propagation.not_empty().one_of(&["None", "HostToContainer", "Bidirectional"]);
    propagation.refuse_if(
        propagation.text() == "Bidirectional" && !container.at("securityContext.privileged").is_true(),
        "can be `Bidirectional` only in a privileged container",
        "use `HostToContainer`, or set `securityContext.privileged: true`",
    );
    let recursive = mount.get("recursiveReadOnly");
    recursive.not_empty().one_of(&["Disabled", "IfPossible", "Enabled"]);
    recursive.refuse_if(
        matches!(recursive.text(), "IfPossible" | "Enabled")
            && !(mount.get("readOnly").is_true() && matches!(propagation.text(), "" | "None")),
        "needs a read-only mount without propagation",
        "set `readOnly: true`, and remove `mountPropagation`",
    );
}

fn device(device: &Field, container: &Field, spec: &Field) {
    volume_name(device, spec);
    let (name, path) = (device.get("name"), device.get("devicePath"));
    path.required().no_parent_directory();
    let volume = spec.value["volumes"].items().iter().find(|volume| volume["name"] == *name.value);
    let is_replaced = claim_templates(spec).any(|claim| claim["name"] == *name.value);
    if !is_replaced
        && volume.is_some_and(|volume| volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null())
    {
        name.refuse_value("which is not a claim", "use a `persistentVolumeClaim` or an `ephemeral` volume");
    }
    for (field, key) in [(name, "name"), (path, "mountPath")] {
        if container.value["volumeMounts"].items().iter().any(|mount| mount[key] == *field.value) {
            field.refuse_value("which is also in `volumeMounts`", "keep either the mount or the device");
        }
    }
}

fn volume_name(user: &Field, spec: &Field) {
    let volumes = spec.value["volumes"].items().iter().chain(claim_templates(spec));
    // A volume with an invalid name is reported already, and may be the one that is meant.
    if volumes.clone().all(|volume| Syntax::Label.accepts(volume["name"].text())) {
        user.get("name").required().names_one_of(volumes, "volume");
    }
}
