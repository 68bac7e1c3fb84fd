//! The API server's validation of the keys and the size of ConfigMaps and Secrets.

use super::violation::Violation;
use crate::base::secret::Sealed;
use crate::base::value::{FieldPath, Value};
use crate::lang::names::Syntax;
use crate::model::{Kind, Object};

pub const MAX_DATA_BYTES: usize = 1 << 20;

pub fn validate(kind: Kind, manifest: &Value) -> Vec<Violation<'static>> {
    let mut violations = Vec::new();
    for field in
        ["data", "stringData", "binaryData"].into_iter().filter(|_| matches!(kind, Kind::ConfigMap | Kind::Secret))
    {
        for (key, _) in manifest[field].entries() {
            if !Syntax::ConfigKey.accepts(key) {
                violations.push(Violation::bad_key(&field.into(), key, Syntax::ConfigKey));
            } else if field == "binaryData" && manifest["data"].get(key).is_some() {
                violations.push(Violation::rule(
                    FieldPath::from(field).key(key),
                    "is also under `data`",
                    "keep one of them",
                ));
            }
        }
    }
    violations
}

/// Takes an object and not a manifest, because a Secret's size is that of its sealed values.
pub fn oversized(object: &Object) -> Option<Violation<'static>> {
    let text_bytes = |field: &str| object.value()[field].entries().map(|(_, entry)| entry.text().len()).sum::<usize>();
    let bytes = match object.kind() {
        Kind::ConfigMap => text_bytes("data") + text_bytes("binaryData") / 4 * 3,
        Kind::Secret => {
            let entries = object.secrets().iter().filter(|(label, _)| label.starts_with("data."));
            entries.filter_map(|(_, secret)| Sealed::expose(secret)).map(<[u8]>::len).sum()
        }
        _ => 0,
    };
    (bytes > MAX_DATA_BYTES)
        .then(|| Violation::rule("data".into(), "may not be more than 1 MiB", "split the data across several objects"))
}
