//! What an API server demands of ConfigMaps and Secrets beyond their types.

use super::fault::Fault;
use crate::base::secret::Sealed;
use crate::base::value::{FieldPath, Value};
use crate::lang::names::Syntax;
use crate::model::{Kind, Object};

const MAX_DATA_BYTES: usize = 1 << 20;

pub fn validate(kind: Kind, manifest: &Value) -> Vec<Fault<'static>> {
    let mut faults = Vec::new();
    for field in
        ["data", "stringData", "binaryData"].into_iter().filter(|_| matches!(kind, Kind::ConfigMap | Kind::Secret))
    {
        for (key, _) in manifest[field].entries() {
            if !Syntax::ConfigKey.accepts(key) {
                faults.push(Fault::bad_key(&field.into(), key, Syntax::ConfigKey));
            } else if field == "binaryData" && manifest["data"].get(key).is_some() {
                faults.push(Fault::rule(FieldPath::from(field).key(key), "is also under `data`", "keep one of them"));
            }
        }
    }
    faults
}

/// Apart from the rest, because a Secret's size is that of its sealed values.
pub fn oversized(object: &Object) -> Option<Fault<'static>> {
    let text_bytes = |field: &str| object.value()[field].entries().map(|(_, entry)| entry.text().len()).sum::<usize>();
    let bytes = match object.kind() {
        Kind::ConfigMap => text_bytes("data") + text_bytes("binaryData") / 4 * 3,
        Kind::Secret => {
            let entries = object.secrets().iter().filter(|(label, _)| label.starts_with("data."));
            entries.filter_map(|(_, secret)| Sealed::expose(secret)).map(<[u8]>::len).sum()
        }
        _ => 0,
    };
    (bytes > MAX_DATA_BYTES).then(|| Fault::rule("data".into(), "may not be more than 1 MiB", "split it"))
}
