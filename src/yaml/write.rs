//! Writes YAML.

use crate::value::Value;

/// One YAML document, without `---`, ending in a newline.
pub fn write(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_default()
}
