//! A Pod's volumes, and the sources that they share with PersistentVolumes.

use super::projection;
use crate::base::value::Value;
use crate::kubernetes::validation::field::Field;
use crate::kubernetes::validation::{claim, metadata};
use crate::lang::names::Syntax;

const HOST_PATH_TYPES: [&str; 7] =
    ["DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"];

pub fn volumes(volumes: &Field) {
    let is_replaced = |volume: &Field| claim_templates(volumes).any(|claim| claim["name"] == volume.value["name"]);
    for volume in volumes.items().filter(|volume| !is_replaced(volume)) {
        volume.get("name").required().syntax(Syntax::Label);
        let types: Vec<&str> = volume.entries().map(|(key, _)| key).filter(|key| *key != "name").collect();
        volume.at_most_one(&types);
        if let [key] = types[..] {
            pod_source(key, &volume.get(key));
        }
    }
    volumes.unique("name");
}

/// The `metadata` of a StatefulSet's claim templates. Each adds a volume, or replaces the one of its name.
pub fn claim_templates<'v>(field: &Field<'v, '_>) -> impl Iterator<Item = &'v Value> + Clone + use<'v> {
    field.root()["spec"]["volumeClaimTemplates"].items().iter().map(|template| &template["metadata"])
}

fn pod_source(key: &str, source: &Field) {
    match key {
        "configMap" => projection::keyed_volume(source, "name"),
        "secret" => projection::keyed_volume(source, "secretName"),
        "downwardAPI" => projection::downward_api(source),
        "projected" => projection::projected(source),
        "emptyDir" => source.get("sizeLimit").quantity_not_negative(),
        "persistentVolumeClaim" => source.require_all(&["claimName"]),
        "ephemeral" => {
            source.require_all(&["volumeClaimTemplate"]);
            source.when("volumeClaimTemplate", |template| {
                template
                    .get("metadata")
                    .forbid_all(&["name", "generateName", "namespace", "finalizers", "ownerReferences"], "here");
                metadata::template(template);
                claim::spec(&template.get("spec"));
            });
        }
        _ => shared_source(key, source),
    }
}

/// The volume source `key`, of a Pod or of a PersistentVolume.
pub fn shared_source(key: &str, source: &Field) {
    source.require_all(match key {
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
        "azureDisk" => &["diskName", "diskURI"],
        "azureFile" => &["secretName", "shareName"],
        "cephfs" => &["monitors"],
        "csi" | "flexVolume" => &["driver"],
        "gcePersistentDisk" => &["pdName"],
        "gitRepo" => &["repository"],
        "glusterfs" => &["endpoints", "path"],
        "hostPath" | "local" => &["path"],
        "iscsi" => &["targetPortal", "iqn"],
        "nfs" => &["server", "path"],
        "rbd" => &["monitors", "image"],
        "vsphereVolume" => &["volumePath"],
        _ => &[],
    });
    let path = source.get("path");
    match key {
        "awsElasticBlockStore" | "gcePersistentDisk" => source.get("partition").between(0, 255),
        "iscsi" => source.get("lun").between(0, 255),
        "hostPath" | "local" => {
            path.no_parent_directory();
            source.get("type").one_of(&HOST_PATH_TYPES);
        }
        "nfs" if !path.text().starts_with('/') => {
            path.refuse_value("which is not an absolute path", "start it with `/`");
        }
        "csi" => {
            let driver = source.get("driver");
            driver.syntax_of(&driver.text().to_lowercase(), Syntax::Subdomain);
            driver.refuse_if(driver.text().len() > 63, "is longer than 63 characters", "use the driver's name");
            source.when("nodePublishSecretRef", |secret| _ = secret.get("name").required().syntax(Syntax::Subdomain));
        }
        _ => {}
    }
}
