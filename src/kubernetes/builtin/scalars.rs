//! Go's JSON decoding of single values, and what to say when it fails.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::definitions::Scalar;
use crate::base::secret::{SOPS_PREFIX, decode_base64};
use crate::base::value::Value;
use crate::lang::go::quantity::QuantityParts;
use crate::lang::go::time::Timestamp;

/// Why a value cannot be decoded. No text quotes the value, which may be a credential.
pub struct Mismatch {
    /// What follows the field's name: "must be an integer, but is a string".
    pub complaint: String,
    pub help: String,
}

impl Mismatch {
    fn new(complaint: &str, help: &str) -> Self {
        Self { complaint: complaint.to_owned(), help: help.to_owned() }
    }

    fn of_type(wanted: &str, value: &Value, help: &str) -> Self {
        let article = if matches!(value, Value::Int(_)) { "an" } else { "a" };
        Self::new(&format!("must be {wanted}, but is {article} {}", value.type_name()), help)
    }
}

pub fn not_a_list(value: &Value) -> Mismatch {
    Mismatch::of_type("a list", value, "start each item with `- `")
}

pub fn not_a_map(value: &Value) -> Mismatch {
    let help = if value.items().is_empty() { "write `key: value` pairs, or `{}` for none" } else { "remove the `- `" };
    Mismatch::of_type("a map", value, help)
}

impl Scalar {
    /// Whether Go holds it in a struct, which `omitempty` never omits.
    pub fn is_go_struct(self) -> bool {
        !matches!(self, Self::String | Self::Bool | Self::Int32 | Self::Int64 | Self::Float64 | Self::Bytes)
    }

    pub fn zero(self) -> Value {
        match self {
            Self::String | Self::Bytes => "".into(),
            Self::Bool => false.into(),
            Self::Int32 | Self::Int64 | Self::Float64 | Self::IntOrString => 0.into(),
            Self::Quantity | Self::MilliQuantity => "0".into(),
            Self::Any | Self::Time | Self::MicroTime => Value::Null,
        }
    }

    pub fn decode(self, value: &Value) -> Result<Value, Mismatch> {
        match (self, value) {
            (Self::Any, _)
            | (Self::String | Self::IntOrString, Value::String(_))
            | (Self::Bool, Value::Bool(_))
            | (Self::Int64, Value::Int(_))
            | (Self::Float64, Value::Int(_) | Value::Float(_)) => Ok(value.clone()),
            (Self::Int32 | Self::Int64 | Self::IntOrString, Value::Int(_) | Value::Float(_)) => self.integer(value),
            (Self::Quantity | Self::MilliQuantity, Value::String(text)) => self.quantity(text.trim_matches(' ')),
            (Self::Quantity | Self::MilliQuantity, Value::Int(number)) => self.quantity(&number.to_string()),
            (Self::Quantity | Self::MilliQuantity, Value::Float(number)) => self.quantity(&number.to_string()),
            (Self::Time | Self::MicroTime, Value::String(text)) => self.time(text),
            (Self::Bytes, _) => bytes(value),
            _ => Err(self.wrong_type(value)),
        }
    }

    /// A client sends `2.0` as `2`.
    fn integer(self, value: &Value) -> Result<Value, Mismatch> {
        let most = if self == Self::Int64 { i64::MAX } else { i32::MAX.into() };
        match (value.as_i64().filter(|number| (-most - 1..=most).contains(number)), value) {
            (Some(number), _) => Ok(number.into()),
            (None, Value::Float(number)) if number.fract() != 0.0 => {
                Err(Mismatch::new("must be an integer, but has a fraction", "use a whole number"))
            }
            _ => Err(Mismatch::new("is out of range", &format!("use a number from {} to {most}", -most - 1))),
        }
    }

    fn quantity(self, text: &str) -> Result<Value, Mismatch> {
        let help = "write a number, with a suffix such as `m`, `k`, `M`, `G`, `Ki`, `Mi` or `Gi` if you need one";
        let parts = QuantityParts::parse(text).map_err(|_| Mismatch::new("is not a quantity", help))?;
        let Some(quantity) = parts.quantity() else { return Ok(text.into()) };
        Ok(match quantity.rounded_to_milli().filter(|_| self == Self::MilliQuantity) {
            Some(rounded) => rounded.to_string().into(),
            None if parts.is_kept_as_written() => text.into(),
            None => quantity.to_string().into(),
        })
    }

    fn time(self, text: &str) -> Result<Value, Mismatch> {
        let time = Timestamp::parse(text)
            .ok_or_else(|| Mismatch::new("is not a timestamp", "write it as `2025-01-31T12:00:00Z`, or remove it"))?;
        let time = time.ok().and_then(|time| jiff::Timestamp::new(time.seconds, time.nanos as i32).ok());
        let format = if self == Self::Time { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%dT%H:%M:%S%.6fZ" };
        Ok(time.map_or_else(|| text.into(), |time| time.strftime(format).to_string().into()))
    }

    fn wrong_type(self, value: &Value) -> Mismatch {
        let is_quoted = |fits: fn(&str) -> bool| value.as_str().is_some_and(fits);
        let (wanted, help) = match self {
            Self::Bool if is_quoted(|text| matches!(text, "true" | "false")) => ("a boolean", "remove the quotes"),
            Self::Bool => ("a boolean", "use `true` or `false`"),
            Self::Int32 | Self::Int64 if is_quoted(|text| text.parse::<i64>().is_ok()) => {
                ("an integer", "remove the quotes")
            }
            Self::Int32 | Self::Int64 => ("an integer", "use a whole number"),
            Self::Float64 => ("a number", "use a number, without quotes"),
            Self::IntOrString => ("an integer or a string", "use a number, a name or a percentage"),
            Self::Quantity | Self::MilliQuantity => ("a quantity", "write it as `500m` or `1Gi`"),
            _ if matches!(value, Value::List(_) | Value::Map(_)) => {
                ("a string", "use one value, or put text after `|`")
            }
            _ => ("a string", "put the value in quotes"),
        };
        Mismatch::of_type(wanted, value, help)
    }
}

fn bytes(value: &Value) -> Result<Value, Mismatch> {
    let decoded = match value {
        // Its value is unknown until it is decrypted.
        Value::String(text) if text.starts_with(SOPS_PREFIX) => return Ok(value.clone()),
        Value::String(text) => decode_base64(text),
        // Go also reads bytes from a list of numbers.
        Value::List(items) => items.iter().map(|item| item.as_i64()?.try_into().ok()).collect(),
        _ => return Err(Mismatch::of_type("a string in base64", value, "encode it with `base64 -w0`")),
    };
    let decoded = decoded.ok_or_else(|| Mismatch::new("is not base64", "encode it with `base64 -w0`"))?;
    Ok(BASE64_STANDARD.encode(decoded).into())
}
