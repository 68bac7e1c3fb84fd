//! The values that templates work on. They keep their Go types, because functions and `printf` show them.

mod collections;

use std::rc::Rc;

pub use collections::{Element, GoMap, Slice};

use super::object::Object;
use super::{bytes, format, limits};
use crate::base::value::{Str, Value};

/// Cloning a value never copies it: as in Go, a change to a map shows in all its clones.
#[derive(Clone, Default)]
pub enum GoValue {
    /// A nil inside a map or a slice. Reading a field of it is an error.
    #[default]
    Nil,
    /// No value at all, such as that of a missing key. Its fields are missing too. Functions see it as `Nil`.
    Missing,
    Bool(bool),
    Int(i128, IntType),
    Float(f64),
    /// See [`bytes`] for a string that is not UTF-8.
    String(Str),
    Slice(Rc<Slice>),
    Map(Rc<GoMap>),
    Object(Rc<Object>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    Uint64,
    Duration,
    Month,
    Weekday,
}

impl IntType {
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uint8 | Self::Uint64)
    }
}

impl GoValue {
    /// What `json.Unmarshal` makes: `map[string]any`, `[]any`, and `float64` for every number.
    pub fn from_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::Nil,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Float(*number as f64),
            Value::Float(number) => Self::Float(*number),
            Value::String(text) => Self::String(text.clone()),
            Value::List(items) => Self::list(items.iter().map(Self::from_json)).grown(),
            Value::Map(map) => Self::map(map.iter().map(|(key, item)| (key.clone(), Self::from_json(item)))),
        }
    }

    /// Null for a value that contains itself, or that is nested too deeply.
    pub fn to_json(&self) -> Value {
        fn convert(value: &GoValue) -> Value {
            match value {
                GoValue::Nil | GoValue::Missing => Value::Null,
                GoValue::Bool(flag) => (*flag).into(),
                GoValue::Int(number, _) => i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int),
                GoValue::Float(number) => Value::Float(*number).as_i64().map_or(Value::Float(*number), Value::Int),
                GoValue::String(text) => text.clone().into(),
                GoValue::Slice(slice) => slice.items().iter().map(convert).collect(),
                GoValue::Map(map) => map.entries().iter().map(|(key, item)| (key.clone(), convert(item))).collect(),
                GoValue::Object(_) => value.display().into(),
            }
        }
        if limits::is_walkable(self) { convert(self) } else { Value::Null }
    }

    pub fn int(number: impl TryInto<i128>) -> Self {
        Self::Int(number.try_into().unwrap_or_default(), IntType::Int)
    }

    pub fn int64(number: i64) -> Self {
        Self::Int(number.into(), IntType::Int64)
    }

    /// Whether both have one type and one value, and neither has parts.
    pub fn is_same_scalar(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Int(left, left_type), Self::Int(right, right_type)) => (left, left_type) == (right, right_type),
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::String(left), Self::String(right)) => left == right,
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_map(&self) -> Option<&GoMap> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether `if` takes the value as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil | Self::Missing => false,
            Self::Bool(flag) => *flag,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::String(text) => !text.is_empty(),
            Self::Slice(slice) => !slice.items().is_empty(),
            Self::Map(map) => !map.entries().is_empty(),
            Self::Object(_) => true,
        }
    }

    /// Go's `%T`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil | Self::Missing => "<nil>",
            Self::Int(_, IntType::Duration) => "time.Duration",
            Self::Int(_, IntType::Month) => "time.Month",
            Self::Int(_, IntType::Weekday) => "time.Weekday",
            Self::Slice(slice) => match slice.element {
                Element::Any => "[]interface {}",
                Element::String => "[]string",
                Element::Int => "[]int",
                Element::List => "[][]interface {}",
                Element::Map => "[]map[string]interface {}",
            },
            Self::Map(map) if map.element == Element::String => "map[string]string",
            Self::Map(_) => "map[string]interface {}",
            Self::Object(object) => object.type_name(),
            _ => self.kind(),
        }
    }

    /// The name of the value's `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil | Self::Missing => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int | IntType::Month | IntType::Weekday) => "int",
            Self::Int(_, IntType::Int64 | IntType::Duration) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Slice(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.type_name().starts_with('*') => "ptr",
            Self::Object(_) => "struct",
        }
    }

    /// Go's `%v`. It is empty for a value that a template could not print.
    pub fn display(&self) -> Str {
        limits::is_walkable(self).then(|| format::text(self).ok()).flatten().unwrap_or_default()
    }
}

impl From<&str> for GoValue {
    fn from(text: &str) -> Self {
        Self::String(bytes::rejoin(text))
    }
}

impl From<String> for GoValue {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for GoValue {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}
