//! Protocol Buffers' well-known messages, whose literals, such as `google.protobuf.Duration{seconds: 1}`, evaluate to
//! plain values.

use crate::lang::cel::dict::Entries;
use crate::lang::cel::fault::{Evaluated, Fault};
use crate::lang::cel::types::Shape;
use crate::lang::cel::types::names;
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::{Text, Val};
use crate::lang::go::time::{SECOND, Timestamp};

#[derive(Debug)]
pub struct Message {
    /// The name without `google.protobuf.`.
    name: &'static str,
    pub result: Shape,
    pub fields: &'static [(&'static str, Shape)],
}

const fn message(name: &'static str, result: Shape, fields: &'static [(&'static str, Shape)]) -> Message {
    Message { name, result, fields }
}

const TIME_FIELDS: &[(&str, Shape)] = &[("seconds", INT), ("nanos", INT)];
const STRUCT: Shape = Map(&STRING, &DYN);

const MESSAGES: &[Message] = &[
    message("BoolValue", BOOL, &[("value", BOOL)]),
    message("BytesValue", BYTES, &[("value", BYTES)]),
    message("DoubleValue", DOUBLE, &[("value", DOUBLE)]),
    message("FloatValue", DOUBLE, &[("value", DOUBLE)]),
    message("Int32Value", INT, &[("value", INT)]),
    message("Int64Value", INT, &[("value", INT)]),
    message("StringValue", STRING, &[("value", STRING)]),
    message("UInt32Value", UINT, &[("value", UINT)]),
    message("UInt64Value", UINT, &[("value", UINT)]),
    message("Duration", DURATION, TIME_FIELDS),
    message("Timestamp", TIMESTAMP, TIME_FIELDS),
    message("ListValue", List(&DYN), &[("values", List(&DYN))]),
    message("Struct", STRUCT, &[("fields", STRUCT)]),
    message("Empty", Object(names::EMPTY), &[]),
    message(
        "Value",
        DYN,
        &[
            ("null_value", INT),
            ("bool_value", BOOL),
            ("number_value", DOUBLE),
            ("string_value", STRING),
            ("list_value", List(&DYN)),
            ("struct_value", STRUCT),
        ],
    ),
];

impl Message {
    pub fn named(name: &str) -> Option<&'static Self> {
        MESSAGES.iter().find(|message| name.strip_prefix("google.protobuf.") == Some(message.name))
    }

    pub fn field(&self, name: &str) -> Option<Shape> {
        self.fields.iter().find(|(known, _)| *known == name).map(|(_, shape)| *shape)
    }

    /// The value after it is stored in a 32-bit field.
    fn narrowed<'a>(&self, value: &Val<'a>) -> Evaluated<'a> {
        let overflow = match (self.name, value) {
            ("FloatValue", Val::Double(number)) => return Ok(Val::Double((*number as f32).into())),
            ("Int32Value", Val::Int(number)) if i32::try_from(*number).is_err() => "integer overflow",
            ("UInt32Value", Val::Uint(number)) if u32::try_from(*number).is_err() => "unsigned integer overflow",
            _ => return Ok(value.clone()),
        };
        Err(format!("field type conversion error for google.protobuf.{}.value value type: {overflow}", self.name)
            .into())
    }

    pub fn build<'a>(&self, given: Vec<(&str, Val<'a>)>) -> Evaluated<'a> {
        if given.iter().any(|(name, value)| !self.field(name).is_some_and(|shape| shape.admits(value))) {
            return Err(Fault::no_overload());
        }
        let number = |wanted: &str| match given.iter().rfind(|(name, _)| *name == wanted) {
            Some((_, Val::Int(number))) => *number,
            _ => 0,
        };
        let (seconds, nanos) = (number("seconds"), number("nanos"));
        Ok(match (self.result, given.last()) {
            (DURATION, _) => Val::Duration(seconds.saturating_mul(SECOND).saturating_add(nanos)),
            (TIMESTAMP, _) => Val::Timestamp(Timestamp::from_seconds(seconds)?.plus(nanos)?),
            (_, Some(("null_value", _))) => Val::Null,
            (_, Some((_, value))) => self.narrowed(value)?,
            (BOOL, _) => Val::Bool(false),
            (BYTES, _) => Val::Bytes([].into()),
            (DOUBLE, _) => Val::Double(0.0),
            (INT, _) => Val::Int(0),
            (UINT, _) => Val::Uint(0),
            (STRING, _) => Val::String(Text::Borrowed("")),
            (List(_), _) => Vec::new().into(),
            (Map(..), _) => Entries::default().into(),
            (Object(_), _) => Val::Empty,
            _ => Val::Null,
        })
    }
}
