//! Writes YAML in kubectl's layout. Long lines are never folded, so an edit changes one line of a diff.

use serde::{Serialize, Serializer};
use serde_saphyr::{DoubleQuoted, SerializerOptions};

use super::scalar::Scalar;
use crate::base::value::Value;

/// One YAML document, without `---`, ending in a newline.
pub fn write(value: &Value) -> String {
    let mut options = SerializerOptions::default();
    options.folded_wrap_chars = usize::MAX;
    // If the writer refuses a value, JSON is valid YAML too.
    serde_saphyr::to_string_with_options(&Yaml(value), options).unwrap_or_else(|_| value.to_json() + "\n")
}

struct Yaml<'a>(&'a Value);

struct Text<'a>(&'a str);

impl Serialize for Yaml<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::String(text) => Text(text).serialize(serializer),
            Value::List(items) => serializer.collect_seq(items.iter().map(Yaml)),
            Value::Map(map) => serializer.collect_map(map.iter().map(|(key, value)| (Text(key), Yaml(value)))),
            other => other.serialize(serializer),
        }
    }
}

impl Serialize for Text<'_> {
    /// The writer follows the YAML standard, but kubectl reads more unquoted strings as numbers. Those need quotes too.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Scalar::plain(self.0) {
            Some(_) => DoubleQuoted(self.0).serialize(serializer),
            None => serializer.serialize_str(self.0),
        }
    }
}
