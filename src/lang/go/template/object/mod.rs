//! The structs that Sprig's functions return, and their methods.

mod layout;
pub mod time;
mod time_parser;
pub mod version;

use std::rc::Rc;

use super::error::{CallResult, fail, unsupported};
use super::function::{Args, Function, fixed};
use super::value::{GoValue, IntType};
use crate::base::value::Str;
use crate::base::wording::closest;
use crate::lang::go::time::duration_text;
use time::Time;
use version::Semver;

pub const CERTIFICATE: &str = "sprig.certificate";

#[derive(Clone, PartialEq)]
pub enum Object {
    Version(Semver),
    Time(Time),
    /// The certificate and its key, as PEM.
    Certificate([Str; 2]),
}

impl Object {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Version(version) if version.is_pointer => version::POINTER,
            Self::Version(_) => "semver.Version",
            Self::Time(_) => time::TYPE,
            Self::Certificate(_) => CERTIFICATE,
        }
    }

    /// The bytes of text in the object.
    pub fn size(&self) -> usize {
        match self {
            Self::Version(version) => version.original.len(),
            Self::Time(_) => 0,
            Self::Certificate([certificate, key]) => certificate.len() + key.len(),
        }
    }

    pub fn exported_fields(&self) -> Option<&[Str]> {
        if let Self::Certificate(fields) = self { Some(fields) } else { None }
    }

    /// What `encoding/json` writes in the object's place.
    pub fn as_json(&self) -> CallResult {
        Ok(match self {
            Self::Version(version) => version.to_string().into(),
            Self::Time(time) => time.format("2006-01-02T15:04:05.999999999Z07:00")?.into(),
            Self::Certificate(fields) => {
                GoValue::map(["Cert", "Key"].into_iter().zip(fields.clone().map(GoValue::String)))
            }
        })
    }
}

impl From<Object> for GoValue {
    fn from(object: Object) -> Self {
        Self::Object(Rc::new(object))
    }
}

/// The result of the value's `String` method, if it has one.
pub fn string_method(value: &GoValue) -> CallResult<Option<String>> {
    let name = |names: &[&str], index: i128, kind: &str| match usize::try_from(index).ok().and_then(|at| names.get(at))
    {
        Some(name) => (*name).to_owned(),
        None => format!("%!{kind}(0)"),
    };
    Ok(Some(match (value, value.as_object()) {
        (GoValue::Int(nanos, IntType::Duration), _) => duration_text(*nanos as i64),
        (GoValue::Int(month, IntType::Month), _) => name(&layout::MONTHS, month - 1, "Month"),
        (GoValue::Int(day, IntType::Weekday), _) => name(&layout::WEEKDAYS, *day, "Weekday"),
        (_, Some(Object::Version(version))) => version.to_string(),
        (_, Some(Object::Time(time))) => time.format("2006-01-02 15:04:05.999999999 -0700 MST")?,
        _ => return Ok(None),
    }))
}

const STRING: Function = fixed("String", &[], |a| Ok(string_method(&a.values[0])?.unwrap_or_default().into()));

fn certificate_field(args: Args) -> CallResult {
    let fields = args.values[0].as_object().and_then(Object::exported_fields).unwrap_or_default();
    Ok(fields.get(usize::from(args.name == "Key")).cloned().map_or(GoValue::Nil, GoValue::String))
}

/// The method or the field that `.name` reads from a value that is not a map.
pub fn method(receiver: &GoValue, name: &str) -> CallResult<&'static Function> {
    const CERTIFICATE_FIELDS: &[Function] = &[fixed("Cert Key", &[], certificate_field)];
    // The second item names the methods that Go has besides, none of which is of use in a template.
    let (tables, others): ([&'static [Function]; 2], &str) = match (receiver, receiver.as_object()) {
        (GoValue::Int(_, IntType::Duration), _) => ([time::DURATION_METHODS, &[]], "Round Truncate"),
        (GoValue::Int(_, IntType::Month | IntType::Weekday), _) => ([&[STRING], &[]], ""),
        (_, Some(Object::Version(version))) => {
            let of_pointer = if version.is_pointer { version::POINTER_METHODS } else { &[] };
            ([version::METHODS, of_pointer], "MarshalJSON MarshalText Scan")
        }
        (_, Some(Object::Time(_))) => (
            [time::METHODS, &[]],
            "AppendBinary AppendFormat AppendText GoString GobEncode In IsDST Location MarshalBinary MarshalJSON MarshalText",
        ),
        (_, Some(Object::Certificate(_))) => ([CERTIFICATE_FIELDS, &[]], ""),
        _ => ([&[], &[]], ""),
    };
    let methods = || tables.into_iter().flatten();
    match methods().find(|method| method.names().any(|known| known == name)) {
        Some(method) => Ok(method),
        None if others.split(' ').any(|other| other == name) => unsupported(&format!("the method `{name}`")),
        None => {
            let advice =
                closest(name, methods().flat_map(Function::names)).map(|near| format!("; did you mean `{near}`?"));
            fail(format!("can't evaluate field {name} in type {}{}", receiver.type_name(), advice.unwrap_or_default()))
        }
    }
}
