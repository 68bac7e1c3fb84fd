//! Static types, and the constant form in which declarations state them.

use std::fmt::Write;
use std::sync::Arc;

use super::rule;
use super::val::Val;
use crate::base::value::{Str, Value};

pub mod names {
    pub const DURATION: &str = "google.protobuf.Duration";
    pub const TIMESTAMP: &str = "google.protobuf.Timestamp";
    pub const EMPTY: &str = "google.protobuf.Empty";
    pub const URL: &str = "kubernetes.URL";
    pub const QUANTITY: &str = "kubernetes.Quantity";
    pub const SEMVER: &str = "kubernetes.Semver";
    pub const FORMAT: &str = "kubernetes.NamedFormat";
    pub const VARIABLES: &str = "kubernetes.variables";
    pub const IP: &str = "net.IP";
    pub const CIDR: &str = "net.CIDR";
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    #[default]
    Dyn,
    /// The type of an expression whose error has been reported already.
    Error,
    Null,
    /// `bool`, `int`, `uint`, `double`, `string` or `bytes`.
    Primitive(&'static str),
    /// A type without fields that compares with null, such as a duration or an IP address.
    Opaque(&'static str),
    Object(&'static str),
    Record(Arc<Record>),
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    /// The type of a type.
    Of(Arc<Type>),
    /// Still to be inferred.
    Variable(usize),
}

/// An object type that a CRD or a mutation brings.
#[derive(Debug)]
pub struct Record {
    pub name: Str,
    pub fields: Fields,
}

#[derive(Debug)]
pub enum Fields {
    /// Every name is a field, of type `dyn`.
    Any,
    JsonPatch,
    /// The properties of an OpenAPI schema.
    Schema(Value),
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Record {
    pub fn field(&self, name: &str) -> Option<Type> {
        match (&self.fields, name) {
            (Fields::Any, _) | (Fields::JsonPatch, "value") => Some(Type::Dyn),
            (Fields::JsonPatch, _) => ["op", "path", "from"].contains(&name).then_some(Type::STRING),
            (Fields::Schema(schema), _) => rule::field_type(&self.name, schema, name),
        }
    }

    pub fn field_names(&self) -> Vec<String> {
        match &self.fields {
            Fields::Any => Vec::new(),
            Fields::JsonPatch => ["op", "path", "from", "value"].map(String::from).into(),
            Fields::Schema(schema) => schema["properties"].entries().map(|(name, _)| rule::escaped(name)).collect(),
        }
    }
}

impl Type {
    pub const BOOL: Self = Self::Primitive("bool");
    pub const INT: Self = Self::Primitive("int");
    pub const STRING: Self = Self::Primitive("string");

    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(key.into(), value.into())
    }

    pub fn optional(content: Self) -> Self {
        Self::Optional(content.into())
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Self> {
        let (first, second) = match self {
            Self::List(only) | Self::Optional(only) | Self::Of(only) => (Some(&**only), None),
            Self::Map(key, value) => (Some(&**key), Some(&**value)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// The name without parameters.
    pub fn name(&self) -> &str {
        match self {
            Self::Dyn | Self::Variable(_) => "dyn",
            Self::Error => "!error!",
            Self::Null => "null_type",
            Self::Primitive(name) | Self::Opaque(name) | Self::Object(name) => name,
            Self::Record(record) => &record.name,
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional_type",
            Self::Of(_) => "type",
        }
    }

    /// As the type checker's errors write it.
    pub fn short(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, true);
        text
    }

    /// As "must evaluate to" writes it.
    pub fn long(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, false);
        text
    }

    fn write(&self, out: &mut String, short: bool) {
        match self {
            _ if out.len() > 4096 => return out.push('…'),
            Self::Variable(index) => drop(write!(out, "_var{index}")),
            Self::Null if short => out.push_str("null"),
            Self::Opaque(names::DURATION) if short => out.push_str("duration"),
            Self::Opaque(names::TIMESTAMP) if short => out.push_str("timestamp"),
            _ => out.push_str(self.name()),
        }
        for (index, parameter) in self.parameters().enumerate() {
            out.push_str(if index == 0 { "(" } else { ", " });
            parameter.write(out, short);
        }
        if self.parameters().next().is_some() {
            out.push(')');
        }
    }

    /// The type that a policy's variable has when its expression has this one.
    pub fn of_variable(&self) -> Self {
        self.kept(&mut 1000)
    }

    fn kept(&self, room: &mut usize) -> Self {
        *room = room.saturating_sub(1);
        match self {
            _ if *room == 0 => Self::Dyn,
            Self::Null | Self::Primitive(_) | Self::Opaque(names::DURATION | names::TIMESTAMP) => self.clone(),
            Self::List(item) => Self::list(item.kept(room)),
            Self::Map(key, value) => Self::map(key.kept(room), value.kept(room)),
            _ => Self::Dyn,
        }
    }
}

/// A type in a declaration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Dyn,
    Null,
    Primitive(&'static str),
    Opaque(&'static str),
    Object(&'static str),
    List(&'static Shape),
    Map(&'static Shape, &'static Shape),
    Optional(&'static Shape),
    Of(&'static Shape),
    /// The first or second type parameter.
    Parameter(usize),
}

/// Short names for the shapes, for the tables of overloads.
pub mod shapes {
    pub use super::Shape::{List, Map, Object, Of, Opaque, Optional};
    use super::{Shape, names};

    pub const A: Shape = Shape::Parameter(0);
    pub const B: Shape = Shape::Parameter(1);
    pub const DYN: Shape = Shape::Dyn;
    pub const BOOL: Shape = Shape::Primitive("bool");
    pub const INT: Shape = Shape::Primitive("int");
    pub const UINT: Shape = Shape::Primitive("uint");
    pub const DOUBLE: Shape = Shape::Primitive("double");
    pub const STRING: Shape = Shape::Primitive("string");
    pub const BYTES: Shape = Shape::Primitive("bytes");
    pub const DURATION: Shape = Opaque(names::DURATION);
    pub const TIMESTAMP: Shape = Opaque(names::TIMESTAMP);
    pub const STRINGS: Shape = List(&STRING);
}

impl Shape {
    /// The type, with the parameters as the type variables from `first_variable` on.
    pub fn instance(self, first_variable: usize) -> Type {
        let inner = |shape: &Self| Arc::new(shape.instance(first_variable));
        match self {
            Self::Dyn => Type::Dyn,
            Self::Null => Type::Null,
            Self::Primitive(name) => Type::Primitive(name),
            Self::Opaque(name) => Type::Opaque(name),
            Self::Object(name) => Type::Object(name),
            Self::List(item) => Type::List(inner(item)),
            Self::Map(key, value) => Type::Map(inner(key), inner(value)),
            Self::Optional(content) => Type::Optional(inner(content)),
            Self::Of(content) => Type::Of(inner(content)),
            Self::Parameter(index) => Type::Variable(first_variable + index),
        }
    }

    pub fn parameter_count(self) -> usize {
        match self {
            Self::Parameter(index) => index + 1,
            Self::List(only) | Self::Optional(only) | Self::Of(only) => only.parameter_count(),
            Self::Map(key, value) => key.parameter_count().max(value.parameter_count()),
            _ => 0,
        }
    }

    /// The server's check at run time, which judges a list by its first item.
    pub fn admits(self, value: &Val) -> bool {
        match (self, value) {
            (Self::Dyn | Self::Parameter(_), _) => true,
            (Self::List(item), Val::List(list)) => list.get(0).is_none_or(|first| item.admits(&first)),
            (Self::Null, Val::Null) | (Self::Map(..), Val::Map(_)) | (Self::Optional(_), Val::Optional(_)) => true,
            (Self::Primitive(name) | Self::Opaque(name) | Self::Object(name), _) => name == value.type_name(),
            _ => false,
        }
    }
}
