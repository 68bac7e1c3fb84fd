//! Decodes the parts of an ApplicationSet that no API server checks, as the controller's `json.Unmarshal` does: keys
//! match in any case, unknown ones are dropped, and a value of the wrong type is an error.

use std::sync::LazyLock;

use super::Problem;
use crate::base::value::{FieldPath, Map, Str, Value};
use crate::kubernetes::schema::{Schema, Schemas, Type};
use crate::model::Kind;

static BUILT_IN: LazyLock<Schemas> = LazyLock::new(Schemas::default);

/// A value that does not fit its field.
pub struct Mismatch {
    pub field: FieldPath,
    /// Such as `is of type integer, and must be of type string`.
    pub reason: String,
}

#[derive(Default)]
pub struct Decoder {
    /// The keys that were dropped.
    pub unknown: Vec<FieldPath>,
}

impl Decoder {
    pub fn application(&mut self, value: &Value) -> Result<Value, Mismatch> {
        self.decode(value, BUILT_IN.of(Kind::Application).unwrap_or(Schema::any()), &FieldPath::root())
    }

    fn decode(&mut self, value: &Value, schema: &Schema, field: &FieldPath) -> Result<Value, Mismatch> {
        let wanted = schema.value_type();
        match value {
            _ if value.is_null() || wanted == Type::Any || schema.is_free_form() => Ok(value.clone()),
            _ if !wanted.admits(value) => {
                let reason = format!("is of type {}, and must be of type {}", Type::of(value).name(), wanted.name());
                Err(Mismatch { field: field.clone(), reason })
            }
            Value::List(items) => {
                let schema = schema.items().unwrap_or(Schema::any());
                items.iter().enumerate().map(|(index, item)| self.decode(item, schema, &field.index(index))).collect()
            }
            Value::Map(map) => self.decode_map(map, schema, field),
            scalar => Ok(scalar.clone()),
        }
    }

    fn decode_map(&mut self, map: &Map, schema: &Schema, field: &FieldPath) -> Result<Value, Mismatch> {
        let mut decoded = Map::default();
        for (key, item) in map {
            let in_other_case = || schema.fields().find(|(name, _)| name.eq_ignore_ascii_case(key));
            let Some((name, child)) = schema.child(key).map(|child| (key.as_str(), child)).or_else(in_other_case)
            else {
                self.unknown.push(field.key(key));
                continue;
            };
            let item = self.decode(item, child, &field.key(key))?;
            let item = match decoded.get(name) {
                // Go reads both spellings into one field, in the order of their bytes.
                Some(other) if key.as_str() < name => combined(&item, other),
                Some(other) => combined(other, &item),
                None => item,
            };
            decoded.insert(Str::from(name), item);
        }
        Ok(decoded.into())
    }
}

fn combined(earlier: &Value, later: &Value) -> Value {
    if earlier.as_map().is_none() || later.as_map().is_none() {
        return later.clone();
    }
    let mut both = earlier.clone();
    later.entries().for_each(|(key, item)| both.set(&[key], combined(&earlier[key.as_str()], item)));
    both
}

/// A matrix or a merge inside another.
pub fn nested_generator(kind: &str, generator: &Value, field: &FieldPath) -> Result<Value, Problem> {
    let schema = || BUILT_IN.of(Kind::ApplicationSet)?.field("spec")?.field("generators")?.items()?.field(kind);
    let mut generator = generator.clone();
    generator.remove(&["template"]);
    Decoder::default().decode(&generator, schema().unwrap_or(Schema::any()), field).map_err(|mismatch| {
        let message =
            format!("the controller cannot decode this nested {kind} generator: the value {}", mismatch.reason);
        Problem::invalid(&mismatch.field, message, "correct the value; the API server does not check nested generators")
    })
}
