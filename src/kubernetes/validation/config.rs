//! ConfigMaps and Secrets. No value is ever quoted.

use super::field::Field;
use super::metadata;
use crate::base::secret::{PLACEHOLDER, decode_base64};
use crate::base::value::Value;
use crate::kubernetes::schema::data::{self, MAX_DATA_BYTES};
use crate::model::Kind;

pub fn config_map(config_map: &Field) {
    let texts: usize = config_map.value["data"].entries().map(|(_, text)| text.text().len()).sum();
    entries(config_map, Kind::ConfigMap, texts + decoded_size(&config_map.value["binaryData"]));
}

pub fn secret(secret: &Field) {
    let (data, kind) = (secret.get("data"), secret.get("type"));
    entries(secret, Kind::Secret, decoded_size(data.value));
    kind.immutable("give the Secret a new name");
    let require = |field: &Field, is_there: bool| {
        if !is_there {
            field.refuse(format_args!("is required in a Secret of the type `{}`", kind.text()), "add the key");
        }
    };
    let require_key = |key: &str| require(&data.get(key), data.value.get(key).is_some());
    match kind.text() {
        "kubernetes.io/tls" => ["tls.crt", "tls.key"].into_iter().for_each(require_key),
        "kubernetes.io/basic-auth" if data.value.get("username").is_none() => require_key("password"),
        "kubernetes.io/ssh-auth" => require(&data.get("ssh-privatekey"), data.has("ssh-privatekey")),
        "kubernetes.io/dockerconfigjson" | "kubernetes.io/dockercfg" => {
            let key = kind.text().replace("kubernetes.io/", ".");
            require_key(&key);
            data.when(&key, json_object);
        }
        "kubernetes.io/service-account-token" => {
            let annotations = secret.at("metadata.annotations");
            let account = annotations.get("kubernetes.io/service-account.name");
            require(&account, account.is_set());
        }
        _ => {}
    }
}

fn entries(object: &Field, kind: Kind, bytes: usize) {
    metadata::report(object, data::validate(kind, object.value));
    let help = "split the data across several objects";
    object.get("data").refuse_if(bytes > MAX_DATA_BYTES, "is larger than 1 MiB", help);
    if object.old["immutable"].as_bool() != Some(true) {
        return;
    }
    let is_withheld = |value: &Value| value.any_string(&|text| text == PLACEHOLDER);
    for field in ["immutable", "data", "binaryData"].map(|key| object.get(key)) {
        if !field.is_kept() && !is_withheld(field.value) && !is_withheld(field.old) {
            let help = "give the object a new name, such as one that ends in a hash of its data";
            field.refuse_change("cannot be changed, because the stored object has `immutable: true`", help);
        }
    }
}

fn decoded_size(entries: &Value) -> usize {
    entries.entries().map(|(_, encoded)| encoded.text().trim_end_matches('=').len() * 3 / 4).sum()
}

/// A value that is unknown offline is not base64, and passes.
fn json_object(entry: &Field) {
    let Some(bytes) = decode_base64(entry.text()) else { return };
    let parsed = serde_json::from_str::<serde_json::Value>(&String::from_utf8_lossy(&bytes));
    let is_object = parsed.is_ok_and(|json| json.is_object() || json.is_null());
    entry.refuse_if(!is_object, "is not a JSON object", "use the content of Docker's `config.json`");
}
