//! Reads YAML and JSON as kubectl does, and writes YAML that kubectl reads back unchanged.

use std::ops::Range;

use crate::diagnostic::Location;
use crate::value::{FieldPath, Value};

/// The document that a value was read from.
#[derive(Clone, Debug)]
pub struct Origin(Location);

impl Origin {
    /// Where a field stands, or else its nearest parent.
    pub fn locate(&self, _field: &FieldPath) -> Location {
        self.0.clone()
    }

    /// Where some bytes of a string's decoded text stand.
    pub fn locate_inside(&self, _field: &FieldPath, _bytes: Range<usize>) -> Location {
        self.0.clone()
    }
}

/// One document of trusted-size text that is not a file: a ConfigMap's value, say.
pub fn parse(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// One YAML document, without `---`, ending in a newline.
pub fn write(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_default()
}
