//! An `ApplyConfiguration` mutation: a server-side apply that may not touch an atomic field.

use std::collections::HashSet;

use crate::base::value::Value;
use crate::kubernetes::apply::merge;
use crate::kubernetes::schema::{Schema, Type};

/// The errors have the server's texts, but name a value's type where the server quotes the value.
pub fn apply_configuration(object: &Value, patch: &Value, schema: &Schema) -> Result<Value, String> {
    let mut patch = patch.clone();
    for key in ["apiVersion", "kind"] {
        patch.remove(&[key]);
    }
    check_types(&patch, schema)
        .map_err(|error| format!("error applying patch: failed to convert patch object to typed object: {error}"))?;
    match atomic_fields(&patch, schema).join(", ") {
        fields if fields.is_empty() => Ok(merge(object, &patch, schema)),
        fields => Err(format!(
            "error applying patch: invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: {fields}"
        )),
    }
}

/// The error begins with the path below `value`.
fn check_types(value: &Value, schema: &Schema) -> Result<(), String> {
    let wanted = match (schema.value_type(), value) {
        (Type::Any | Type::IntOrString, _) | (_, Value::Null) => return Ok(()),
        (Type::Object, Value::Map(_)) => return check_fields(value, schema),
        (Type::Array, Value::List(items)) => return check_items(items, schema),
        (Type::Integer | Type::Number, Value::Int(_) | Value::Float(_)) => return Ok(()),
        (wanted, _) if wanted.admits(value) => return Ok(()),
        (Type::Object, _) => "map",
        (Type::Array, _) => "list",
        (Type::Integer | Type::Number, _) => "numeric (int or float)",
        (other, _) => other.name(),
    };
    Err(format!(": expected {wanted}, got {}", Type::of(value).name()))
}

fn check_fields(map: &Value, schema: &Schema) -> Result<(), String> {
    // An object that declares no field at all takes any.
    let is_open = schema.is_free_form() || schema.fields().next().is_none();
    map.entries().try_for_each(|(key, value)| match schema.child(key) {
        Some(child) => check_types(value, child).map_err(|error| format!(".{key}{error}")),
        None if is_open => Ok(()),
        None => Err(format!(".{key}: field not declared in schema")),
    })
}

fn check_items(items: &[Value], list: &Schema) -> Result<(), String> {
    let (merging, item_schema) = (list.merging(), list.items().unwrap_or(Schema::any()));
    let mut seen = HashSet::new();
    for (index, item) in items.iter().enumerate() {
        let key = |name: &str| format!("{name}={}", item[name].to_json());
        let identity = match (merging.keys.as_slice(), item) {
            _ if merging.is_atomic => index.to_string(),
            ([], _) => format!("={}", item.to_json()),
            (keys, Value::Map(_)) => keys.iter().map(|name| key(name)).collect::<Vec<_>>().join(","),
            _ => return Err(format!(": element {index}: associative list with keys may not have non-map elements")),
        };
        check_types(item, item_schema).map_err(|error| format!("[{identity}]{error}"))?;
        if let Some(repeated) = seen.replace(identity) {
            return Err(format!(": duplicate entries for key [{repeated}]"));
        }
    }
    Ok(())
}

/// The paths of the atomic lists and maps below `value`. The server does not look into the values of a map.
fn atomic_fields(value: &Value, schema: &Schema) -> Vec<String> {
    let is_atomic = schema.merging().is_atomic && matches!(value, Value::Map(_) | Value::List(_));
    let mut paths = Vec::from_iter(is_atomic.then(String::new));
    for (key, child, schema) in value.entries().filter_map(|(key, child)| Some((key, child, schema.field(key)?))) {
        paths.extend(atomic_fields(child, schema).iter().map(|path| format!(".{key}{path}")));
    }
    for (index, item) in value.items().iter().enumerate() {
        let below = atomic_fields(item, schema.items().unwrap_or(Schema::any()));
        paths.extend(below.iter().map(|path| format!("[{index}]{path}")));
    }
    paths
}
