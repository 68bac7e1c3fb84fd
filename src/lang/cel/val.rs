//! Run-time values. They borrow from the request and from the program, so that reading either copies nothing.

use std::net::IpAddr;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::dict::{Dict, Entries};
use super::fault::{Evaluated, Fault};
use super::library::{NamedFormat, SharedQuantity, Version};
use super::patch::{self, Constructed};
use super::rule;
use super::types::names;
use crate::base::value::Value;
use crate::lang::go::netip::Prefix;
use crate::lang::go::time::Timestamp;
use crate::lang::go::url::Url;

#[derive(Clone, Debug)]
pub enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Arc<[u8]>),
    /// Nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(List<'a>),
    Map(Dict<'a>),
    Type(&'static str),
    Optional(Option<Arc<Val<'a>>>),
    Url(Arc<Url>),
    Quantity(SharedQuantity),
    Ip(IpAddr),
    Cidr(Prefix),
    Semver(Arc<Version>),
    Format(&'static NamedFormat),
    Constructed(Arc<Constructed<'a>>),
    /// `variables` itself.
    Variables,
    /// `google.protobuf.Empty{}`.
    Empty,
    /// Only inside an optional, a list or a map: a value that the server could not convert, with the error that reading
    /// it causes.
    Unconvertible(Arc<str>),
}

#[derive(Clone, Debug)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Shared(Arc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl<'a> Text<'a> {
    pub fn part(&self, bytes: Range<usize>) -> Val<'a> {
        Val::String(match self {
            Self::Borrowed(text) => Self::Borrowed(text.get(bytes).unwrap_or_default()),
            Self::Shared(text) => Self::Shared(text.get(bytes).unwrap_or_default().into()),
        })
    }
}

#[derive(Clone, Debug)]
pub enum List<'a> {
    Json(&'a [Value]),
    Borrowed(&'a [Val<'a>]),
    Shared(Arc<Vec<Val<'a>>>),
    /// A list of a custom resource, with its schema.
    Typed(&'a Arc<[Value]>, &'a Value),
    /// The result of `+` on a list of a custom resource that is a set or has keys, with that list's schema.
    Merged(Arc<Vec<Val<'a>>>, &'a Value),
}

impl<'a> List<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Json(items) => items.len(),
            Self::Borrowed(items) => items.len(),
            Self::Shared(items) | Self::Merged(items, _) => items.len(),
            Self::Typed(items, _) => items.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<Val<'a>> {
        match self {
            Self::Json(items) => items.get(index).map(Val::from),
            Self::Borrowed(items) => items.get(index).map(Val::borrowed),
            Self::Shared(items) | Self::Merged(items, _) => items.get(index).cloned(),
            Self::Typed(items, schema) => items.get(index).map(|item| rule::typed(item, &schema["items"])),
        }
    }

    /// The schema of a list whose order means nothing, because it is a set or has keys.
    pub fn unordered_schema(&self) -> Option<&'a Value> {
        match self {
            Self::Typed(_, schema) | Self::Merged(_, schema) => {
                matches!(schema["x-kubernetes-list-type"].text(), "set" | "map").then_some(schema)
            }
            _ => None,
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Val<'a>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.get(index).unwrap_or(Val::Null))
    }
}

impl<'a> Val<'a> {
    /// The same value without touching a reference count, on which the threads that share a program would contend.
    pub fn borrowed(&'a self) -> Self {
        match self {
            Self::String(text) => Self::String(Text::Borrowed(text)),
            Self::List(List::Shared(items)) => Self::List(List::Borrowed(items)),
            Self::Map(Dict::Shared(entries)) => Self::Map(Dict::Borrowed(entries)),
            other => other.clone(),
        }
    }

    pub fn optional(content: Option<Self>) -> Self {
        Self::Optional(content.map(Arc::new))
    }

    /// The content of an optional as a value.
    pub fn taken(content: &Self) -> Evaluated<'a> {
        content.clone().unless_unconvertible()
    }

    pub fn unless_unconvertible(self) -> Evaluated<'a> {
        match self {
            Self::Unconvertible(message) => Err(Fault::error(&*message)),
            value => Ok(value),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The length of a string or of bytes; 0 for anything else.
    pub fn byte_length(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// The result of `type()`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => names::DURATION,
            Self::Timestamp(_) => names::TIMESTAMP,
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Type(_) => "type",
            Self::Optional(_) => "optional_type",
            Self::Url(_) => names::URL,
            Self::Quantity(_) => names::QUANTITY,
            Self::Ip(_) => names::IP,
            Self::Cidr(_) => names::CIDR,
            Self::Semver(_) => names::SEMVER,
            Self::Format(_) => names::FORMAT,
            Self::Constructed(object) if object.name == patch::JSON_PATCH => patch::JSON_PATCH,
            Self::Constructed(_) => patch::OBJECT,
            Self::Variables => names::VARIABLES,
            Self::Empty => names::EMPTY,
            Self::Unconvertible(_) => "error",
        }
    }

    /// The server's Go type, which some of its errors name.
    pub fn go_type(&self) -> &'static str {
        match self {
            Self::Null => "types.Null",
            Self::Bool(_) => "types.Bool",
            Self::Int(_) => "types.Int",
            Self::Uint(_) => "types.Uint",
            Self::Double(_) => "types.Double",
            Self::String(_) => "types.String",
            Self::Bytes(_) => "types.Bytes",
            Self::Duration(_) => "types.Duration",
            Self::Timestamp(_) => "types.Timestamp",
            Self::List(_) => "*types.baseList",
            Self::Map(_) => "*types.baseMap",
            Self::Type(_) => "*types.Type",
            Self::Optional(_) => "*types.Optional",
            Self::Url(_) => "cel.URL",
            Self::Quantity(quantity) if quantity.computed => "*cel.Quantity",
            Self::Quantity(_) => "cel.Quantity",
            Self::Ip(_) => "cel.IP",
            Self::Cidr(_) => "cel.CIDR",
            Self::Semver(_) => "cel.Semver",
            Self::Format(_) => "cel.Format",
            Self::Constructed(_) => "*dynamic.ObjectVal",
            Self::Variables => "*lazy.MapValue",
            Self::Empty => "*types.protoObj",
            Self::Unconvertible(_) => "*types.Err",
        }
    }
}

impl<'a> From<&'a Value> for Val<'a> {
    fn from(json: &'a Value) -> Self {
        match json {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Int(*number),
            Value::Float(number) => Self::Double(*number),
            Value::String(text) => Self::String(Text::Borrowed(text)),
            Value::List(items) => Self::List(List::Json(items)),
            Value::Map(map) => Self::Map(Dict::Json(map)),
        }
    }
}

impl From<bool> for Val<'_> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Val<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<String> for Val<'_> {
    fn from(text: String) -> Self {
        Self::String(Text::Shared(text.into()))
    }
}

impl<'a> From<Vec<Val<'a>>> for Val<'a> {
    fn from(items: Vec<Val<'a>>) -> Self {
        Self::List(List::Shared(Arc::new(items)))
    }
}

impl<'a> From<Entries<'a>> for Val<'a> {
    fn from(entries: Entries<'a>) -> Self {
        Self::Map(Dict::Shared(Arc::new(entries)))
    }
}
