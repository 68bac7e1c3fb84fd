//! The volumes whose files the kubelet writes: ConfigMaps, Secrets, the downward API, and projections of them.

use std::collections::HashSet;

use super::env;
use crate::kubernetes::validation::field::Field;

const POD_FIELDS: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.labels", "metadata.annotations", "metadata.uid"];

/// A ConfigMap or a Secret, which the field `name_key` names.
pub fn keyed_volume(source: &Field, name_key: &str) {
    source.require_all(&[name_key]);
    file_mode(&source.get("defaultMode"));
    source.each("items", |item| {
        item.require_all(&["key"]);
        file(item);
    });
}

pub fn downward_api(source: &Field) {
    file_mode(&source.get("defaultMode"));
    source.each("items", |item| {
        file(item);
        item.exactly_one(&["fieldRef", "resourceFieldRef"]);
        item.when("fieldRef", |reference| env::field_reference(reference, &POD_FIELDS));
        item.when("resourceFieldRef", |reference| {
            reference.require_all(&["containerName"]);
            env::resource_reference(reference);
        });
    });
}

pub fn projected(volume: &Field) {
    file_mode(&volume.get("defaultMode"));
    let mut paths = HashSet::new();
    volume.each("sources", |source| {
        source.at_most_one(&["secret", "configMap", "downwardAPI", "serviceAccountToken"]);
        source.when("secret", |secret| keyed_volume(secret, "name"));
        source.when("configMap", |config_map| keyed_volume(config_map, "name"));
        source.when("downwardAPI", downward_api);
        source.when("serviceAccountToken", |token| {
            token.get("expirationSeconds").between(600, 1 << 32);
            file(token);
        });
        for key in ["secret", "configMap", "downwardAPI"] {
            source.get(key).each("items", |item| {
                let path = item.get("path");
                if !paths.insert(path.text()) {
                    path.refuse_value("which another file of the volume already has", "use another path");
                }
            });
        }
    });
}

fn file(item: &Field) {
    let path = item.get("path");
    path.required().relative_path();
    path.refuse_if(path.text().starts_with(".."), "cannot start with `..`", "use another name");
    file_mode(&item.get("mode"));
}

fn file_mode(mode: &Field) {
    if !(0..=0o777).contains(&mode.number()) {
        let help = "use 0 to 511, or an octal number with a leading zero, such as `0644`";
        mode.refuse_value("which is not a file mode", help);
    }
}
