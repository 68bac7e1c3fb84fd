//! `self` and `oldSelf` in a CRD's `x-kubernetes-validations`: their types and their values, both read from the OpenAPI
//! schema when an expression needs them.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

use super::dict::Dict;
use super::types::{Fields, Record, Type, names};
use super::val::{List, Text, Val};
use crate::base::value::{Map, Value, find, value};
use crate::lang::go::strfmt;

const IS_RESOURCE: &str = "x-kubernetes-embedded-resource";
const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];
const KEYWORDS: &str = "true false null in as break const continue else for function if import let loop package \
                        namespace return var void while";

/// The place in a CRD's schema that a rule is attached to.
#[derive(Clone, Copy, Debug)]
pub struct RuleScope<'a> {
    pub schema: &'a Value,
    /// At the root, rules also see `apiVersion`, `kind`, `metadata.name` and `metadata.generateName`.
    pub is_resource_root: bool,
    pub optional_old_self: bool,
}

impl RuleScope<'_> {
    pub(super) fn self_type(self) -> Option<Type> {
        type_of(&self.full_schema(), "selfType")
    }

    pub(super) fn full_schema(self) -> Value {
        let mut schema = self.schema.clone();
        if self.is_resource_root {
            schema.set(&[IS_RESOURCE], true);
        }
        schema
    }
}

fn is_set(schema: &Value, flag: &str) -> bool {
    schema[flag].as_bool() == Some(true)
}

/// Whether the schema describes a map, and not an object with fields.
fn is_map(schema: &Value) -> bool {
    schema["additionalProperties"].as_map().is_some()
}

fn property<'s>(schema: &'s Value, name: &str) -> Option<&'s Value> {
    static OF_RESOURCE: LazyLock<Value> = LazyLock::new(|| {
        let text = value!({"type": "string"});
        let metadata = value!({"type": "object", "properties": {"name": text, "generateName": text}});
        value!({"apiVersion": text, "kind": text, "metadata": metadata})
    });
    let own = &schema["properties"];
    let declares_all = || {
        let metadata = &own["metadata"]["properties"];
        [&own["apiVersion"], &own["kind"], &metadata["name"], &metadata["generateName"]].iter().all(|it| !it.is_null())
    };
    OF_RESOURCE.get(name).filter(|_| is_set(schema, IS_RESOURCE) && !declares_all()).or_else(|| own.get(name))
}

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The name by which a rule selects a property.
pub fn escaped(property: &str) -> String {
    if is_keyword(property) {
        return format!("__{property}__");
    }
    ESCAPES.iter().fold(property.into(), |name: String, (plain, escape)| name.replace(plain, escape))
}

fn unescaped(field: &str) -> Cow<'_, str> {
    match field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")) {
        Some(keyword) if is_keyword(keyword) => keyword.into(),
        _ if !field.contains("__") => field.into(),
        _ => {
            let (mut name, mut rest) = (String::new(), field);
            while let Some(next) = rest.chars().next() {
                let found = ESCAPES.iter().find(|(_, escape)| rest.starts_with(escape));
                let (plain, length) =
                    found.map_or((&rest[..next.len_utf8()], next.len_utf8()), |it| (it.0, it.1.len()));
                name.push_str(plain);
                rest = &rest[length..];
            }
            name.into()
        }
    }
}

/// `None` for a schema that rules cannot read, such as one that only preserves unknown fields.
fn type_of(schema: &Value, name: &str) -> Option<Type> {
    Some(match (schema["type"].text(), schema["format"].text()) {
        _ if is_set(schema, "x-kubernetes-int-or-string") => Type::Dyn,
        ("array", _) => Type::list(type_of(&schema["items"], &format!("{name}.@idx"))?),
        ("object", _) if is_map(schema) => {
            Type::map(Type::STRING, type_of(&schema["additionalProperties"], &format!("{name}.@elem"))?)
        }
        ("object", _) => Type::Record(Arc::new(Record { name: name.into(), fields: Fields::Schema(schema.clone()) })),
        ("string", "byte") => Type::Primitive("bytes"),
        ("string", "duration") => Type::Opaque(names::DURATION),
        ("string", "date" | "date-time") => Type::Opaque(names::TIMESTAMP),
        ("string", _) => Type::STRING,
        ("boolean", _) => Type::BOOL,
        ("number", _) => Type::Primitive("double"),
        ("integer", _) => Type::INT,
        _ => return None,
    })
}

/// The type of a field of the object `owner`, by the name that a rule writes.
pub fn field_type(owner: &str, schema: &Value, field: &str) -> Option<Type> {
    let name = unescaped(field);
    let canonical = escaped(&name);
    let found = property(schema, &name).filter(|_| canonical == field || is_keyword(field))?;
    type_of(found, &format!("{owner}.{canonical}"))
}

/// A part of a custom resource as a rule sees it.
pub fn typed<'a>(json: &'a Value, schema: &'a Value) -> Val<'a> {
    let invalid = |what: &str| Val::Unconvertible(format!("invalid data, {what}").into());
    match (json, schema["type"].text()) {
        (Value::Null, _) if is_set(schema, "nullable") => Val::Null,
        (Value::Null, _) => invalid("got null for schema with nullable=false"),
        (Value::Map(map), "object") => Val::Map(Dict::Typed(map, schema)),
        (Value::List(items), "array") => Val::List(List::Typed(items, schema)),
        (Value::String(text), "string") => {
            formatted(text, schema["format"].text()).unwrap_or_else(|| invalid("the string does not have its format"))
        }
        (Value::Int(number), "number") => Val::Double(*number as f64),
        (Value::Float(_), "number") | (Value::Int(_), "integer") | (Value::Bool(_), "boolean") | (_, "") => json.into(),
        (_, wanted) => invalid(&format!("expected {wanted}")),
    }
}

fn formatted<'a>(text: &'a str, format: &str) -> Option<Val<'a>> {
    Some(match format {
        "duration" => Val::Duration(strfmt::parse_duration(text)?),
        "date" => Val::Timestamp(strfmt::parse_date(text)?),
        "date-time" => Val::Timestamp(strfmt::parse_date_time(text)?),
        "byte" => Val::Bytes(URL_SAFE.decode(text).or_else(|_| STANDARD.decode(text)).ok()?.into()),
        _ => Val::String(Text::Borrowed(text)),
    })
}

/// The value under a key of a map, or of an object's field. A field that is null counts as absent.
pub fn member<'a>(map: &'a Map, schema: &'a Value, key: &str) -> Option<Val<'a>> {
    if is_map(schema) {
        return find(map, key).map(|item| typed(item, &schema["additionalProperties"]));
    }
    let name = unescaped(key);
    Some(typed(find(map, &name).filter(|item| !item.is_null())?, property(schema, &name)?))
}

/// An entry for a loop or a comparison, which also take in the fields that the schema does not declare.
pub fn entry<'a>(map: &'a Map, schema: &'a Value, index: usize) -> Option<(Val<'a>, Val<'a>)> {
    let (key, item) = map.get_index(index)?;
    let item_schema = if is_map(schema) { schema.get("additionalProperties") } else { property(schema, key) };
    Some((Val::String(Text::Borrowed(key)), item_schema.map_or_else(|| item.into(), |schema| typed(item, schema))))
}
