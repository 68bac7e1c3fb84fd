//! `Object{...}` and `JSONPatch{...}` in a MutatingAdmissionPolicy: their types, and the JSON that they stand for.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::fault::{Evaluated, Fault, Work};
use super::types::{Fields, Record, Type};
use super::val::{Text, Val};
use crate::base::value::{Map, Value};
use crate::lang::go::quote;

pub const OBJECT: &str = "Object";
pub const JSON_PATCH: &str = "JSONPatch";

/// The value of a constructor.
#[derive(Debug)]
pub struct Constructed<'a> {
    /// `JSONPatch`, `Object`, or the path of a field such as `Object.spec`.
    pub name: &'a str,
    pub fields: Vec<(&'a str, Val<'a>)>,
}

pub fn named_type(name: &str) -> Option<Type> {
    let fields = match name.split('.').next() {
        Some(OBJECT) => Fields::Any,
        _ if name == JSON_PATCH => Fields::JsonPatch,
        _ => return None,
    };
    Some(Type::Record(Arc::new(Record { name: name.into(), fields })))
}

pub fn construct<'a>(name: &'a str, fields: Vec<(&'a str, Val<'a>)>) -> Evaluated<'a> {
    let is_mistyped =
        |(field, value): &&(&str, Val)| name == JSON_PATCH && *field != "value" && value.as_str().is_none();
    match fields.iter().find(is_mistyped) {
        Some((field, value)) => {
            Err(format!("unexpected type {} for JSONPatchType '{field}' field", value.type_name()).into())
        }
        None => Ok(Val::Constructed(Arc::new(Constructed { name, fields }))),
    }
}

impl<'a> Constructed<'a> {
    /// If a field is given twice, the last one counts.
    pub fn get(&self, field: &str) -> Option<&Val<'a>> {
        self.fields.iter().rfind(|(name, _)| *name == field).map(|(_, value)| value)
    }

    /// What selecting the field gives, which is a zero value if it is not set.
    pub fn select(&self, field: &str) -> Val<'a> {
        let unset = if self.name == JSON_PATCH { Val::String(Text::Borrowed("")) } else { Val::Null };
        self.get(field).cloned().unwrap_or(unset)
    }
}

/// The result of a mutation's expression: an apply configuration, or a list of JSON Patch operations.
pub fn to_json(value: &Val, work: &Work) -> Result<Value, Fault> {
    convert(value, None, work)
}

/// `place` is the type name that an `Object` must have here, which is the path to it.
fn convert(value: &Val, place: Option<&str>, work: &Work) -> Result<Value, Fault> {
    work.allocate_items(1 + value.byte_length() / 16)?;
    Ok(match value {
        Val::Null => Value::Null,
        Val::Bool(flag) => Value::Bool(*flag),
        Val::Int(number) => Value::Int(*number),
        Val::Uint(number) => i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int),
        Val::Double(number) if number.is_finite() => Value::Float(*number),
        Val::String(text) => Value::from(&**text),
        Val::Bytes(bytes) => STANDARD.encode(bytes).into(),
        Val::Timestamp(time) => time.to_string().into(),
        Val::Duration(nanos) => format!("{}s", *nanos as f64 / 1e9).into(),
        Val::List(list) => list.iter().map(|item| convert(&item, place, work)).collect::<Result<_, _>>()?,
        Val::Map(map) => {
            let entry = |(key, item): (Val, Val)| {
                let key =
                    key.as_str().ok_or_else(|| format!("a map key is of type {}, not string", key.type_name()))?;
                Ok((key.into(), convert(&item, place, work)?))
            };
            Value::Map(map.iter().map(entry).collect::<Result<Map, Fault>>()?.into())
        }
        Val::Constructed(object) => {
            if let Some(wanted) = place.filter(|wanted| *wanted != object.name) {
                let (found, wanted) = (quote(object.name), quote(wanted));
                let reason = "which matches field name path from root Object type";
                return Err(format!("type mismatch: unexpected type name {found}, expected {wanted}, {reason}").into());
            }
            let is_checked = object.name != JSON_PATCH;
            let field = |(name, item): &(&str, Val)| {
                let place = is_checked.then(|| format!("{}.{name}", object.name));
                Ok(((*name).into(), convert(item, place.as_deref(), work)?))
            };
            Value::Map(object.fields.iter().map(field).collect::<Result<Map, Fault>>()?.into())
        }
        other => return Err(format!("a value of type {} cannot be written as JSON", other.type_name()).into()),
    })
}
