//! `Object{...}` and `JSONPatch{...}` in a MutatingAdmissionPolicy: their types, and the JSON that they stand for.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::compare::lossless_int;
use super::dict::Dict;
use super::fault::{Evaluated, Fault, Work};
use super::types::{Fields, Record, Type};
use super::val::{List, Text, Val};
use crate::base::value::{Str, Value};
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
    let converter = Converter { work, is_json_patch: matches!(value, Val::List(_)) };
    let whole = |value: &Val| match value {
        Val::Constructed(object) => converter.object(object),
        _ => Err(Fault::no_overload()),
    };
    match value {
        Val::List(operations) => operations.iter().map(|operation| whole(&operation)).collect(),
        _ => whole(value),
    }
}

struct Converter<'a> {
    work: &'a Work,
    is_json_patch: bool,
}

/// Where a value is, which decides what the server can make of it.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The path of the `Object`'s field that holds the value, which is also the name that an `Object` must have here.
    /// `None` in the plain `value` of a `JSONPatch`.
    field: Option<&'a str>,
    /// How many lists and maps are around the value, within that field.
    depth: usize,
}

impl Converter<'_> {
    fn object(&self, object: &Constructed) -> Result<Value, Fault> {
        let field = |(name, value): &(&str, Val)| {
            let path = (object.name != JSON_PATCH).then(|| format!("{}.{name}", object.name));
            Ok((Str::from(*name), self.value(value, Place { field: path.as_deref(), depth: 0 })?))
        };
        object.fields.iter().map(field).collect()
    }

    fn value(&self, value: &Val, place: Place) -> Result<Value, Fault> {
        self.work.allocate_items(1 + value.byte_length() / 16)?;
        self.check(value, place)?;
        let inner = Place { depth: place.depth + 1, ..place };
        Ok(match value {
            Val::Null => Value::Null,
            Val::Bool(flag) => Value::Bool(*flag),
            // JSON has no exact number for a larger integer.
            Val::Int(number) if place.field.is_none() && number.unsigned_abs() >= 1 << 53 => number.to_string().into(),
            Val::Int(number) => Value::Int(*number),
            Val::Uint(number) => i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int),
            Val::Double(number) if number.is_finite() => lossless_int(value).map_or(Value::Float(*number), Value::Int),
            Val::String(text) => Value::from(&**text),
            Val::Bytes(bytes) => STANDARD.encode(bytes).into(),
            Val::Timestamp(time) => time.to_string().into(),
            Val::Duration(nanos) => format!("{}s", *nanos as f64 / 1e9).into(),
            Val::Optional(content) => self.value(content.as_ref().ok_or("optional.none() dereference")?, place)?,
            Val::List(List::Json(items)) => {
                self.work.allocate_items(items.len()).map(|()| items.iter().cloned().collect())?
            }
            Val::Map(Dict::Json(map)) => self.work.allocate_items(map.len()).map(|()| (*map).clone().into())?,
            Val::List(list) => list.iter().map(|item| self.value(&item, inner)).collect::<Result<_, _>>()?,
            Val::Map(map) => {
                let entry = |(key, item): (Val, Val)| {
                    let mistyped = || format!("a map key is of type {}, not string", key.type_name());
                    Ok((Str::from(key.as_str().ok_or_else(mistyped)?), self.value(&item, inner)?))
                };
                map.iter().map(entry).collect::<Result<_, Fault>>()?
            }
            Val::Constructed(object) => self.object(object)?,
            other => return Err(format!("a value of type {} cannot be written as JSON", other.type_name()).into()),
        })
    }

    /// Refuses what the server fails to convert.
    fn check(&self, value: &Val, place: Place) -> Result<(), String> {
        let Some(field) = place.field else {
            return match value {
                Val::Constructed(_) if place.depth > 0 => Err(
                    "the API server fails on an `Object` inside a list or a map of a `JSONPatch`; write it as a map"
                        .into(),
                ),
                _ => Ok(()),
            };
        };
        match value {
            Val::Constructed(object) if object.name != field => {
                let (found, wanted) = (quote(object.name), quote(field));
                let reason = "which matches field name path from root Object type";
                Err(format!("type mismatch: unexpected type name {found}, expected {wanted}, {reason}"))
            }
            Val::List(List::Json(_)) | Val::Map(Dict::Json(_)) => Ok(()),
            Val::List(_) | Val::Map(_) if place.depth > 0 => Err(format!(
                "`{field}` has a list or a map inside another, which the API server can't convert; write `{field}{{...}}`"
            )),
            Val::Uint(_) | Val::Bytes(_) if self.is_json_patch => Ok(()),
            Val::Null | Val::Uint(_) | Val::Bytes(_) | Val::Timestamp(_) | Val::Duration(_) => {
                Err(format!("`{field}` has a value of type {}, which the API server can't convert", value.type_name()))
            }
            _ => Ok(()),
        }
    }
}
