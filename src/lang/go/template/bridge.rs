//! The values that templates work on.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value as Go;

use super::floats;
use crate::base::value::Value;

pub type Dict = BTreeMap<Arc<str>, Go>;

/// Data reaches a template through JSON, so every number is a float.
pub fn to_go(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(flag) => Go::Bool(*flag),
        Value::Int(number) => Go::Float(*number as f64),
        Value::Float(number) => Go::Float(*number),
        Value::String(text) => Go::String(text.as_str().into()),
        Value::List(items) => Go::List(items.iter().map(to_go).collect()),
        Value::Map(map) => {
            Go::Map(Arc::new(map.iter().map(|(key, item)| (key.as_str().into(), to_go(item))).collect()))
        }
    }
}

pub fn from_go(value: &Go) -> Value {
    match value {
        Go::Bool(flag) => (*flag).into(),
        Go::Int(number) => (*number).into(),
        Go::Float(number) => Value::Float(*number).as_i64().map_or(Value::Float(*number), Value::Int),
        Go::String(text) => (**text).into(),
        Go::List(items) => items.iter().map(from_go).collect(),
        Go::Map(map) => map.iter().map(|(key, item)| (&**key, from_go(item))).collect(),
        _ => Value::Null,
    }
}

/// The string that Go's `%v` prints for a value.
pub fn go_text(value: &Value) -> Value {
    if value.as_str().is_some() { value.clone() } else { display(&to_go(value)).into() }
}

/// Go's `%v`.
pub fn display(value: &Go) -> String {
    value.as_str().map_or_else(|| floats::with_exponents(value).to_string(), str::to_owned)
}

pub fn string(text: impl AsRef<str>) -> Go {
    Go::String(text.as_ref().into())
}

pub fn list(items: impl IntoIterator<Item = Go>) -> Go {
    Go::List(items.into_iter().collect())
}

pub fn dict(entries: impl IntoIterator<Item = (Arc<str>, Go)>) -> Go {
    Go::Map(entries.into_iter().collect::<Dict>().into())
}

pub fn or_nil(value: Option<&Go>) -> Go {
    value.cloned().unwrap_or(Go::Nil)
}

/// The name of the value's `reflect.Kind`.
pub fn kind(value: &Go) -> &'static str {
    match value {
        Go::Bool(_) => "bool",
        Go::Int(_) => "int",
        Go::Float(_) => "float64",
        Go::String(_) => "string",
        Go::List(_) => "slice",
        Go::Map(_) => "map",
        _ => "invalid",
    }
}

/// `reflect.DeepEqual`, to which a float never equals an int.
pub fn deep_equal(left: &Go, right: &Go) -> bool {
    kind(left) == kind(right) && left == right
}

/// Whether `value` is one of `maps` itself, and not merely equal to one.
pub fn is_among(value: &Go, maps: &[Go]) -> bool {
    maps.iter().any(|map| matches!((map, value), (Go::Map(left), Go::Map(right)) if Arc::ptr_eq(left, right)))
}
