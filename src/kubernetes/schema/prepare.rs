//! What an API server changes in a custom resource while it decodes it.

use super::node::Schema;
use crate::base::value::Value;

pub fn prepare(manifest: &Value, schema: &Schema) -> Value {
    let mut prepared = manifest.clone();
    for (key, value) in manifest.entries().filter(|(key, _)| *key == "metadata") {
        metadata(value).into_iter().for_each(|new| prepared.set(&[key], new));
    }
    changed(&prepared, schema, true).unwrap_or(prepared)
}

/// The value without nulls and with defaults, or `None` if that changes nothing.
fn changed(value: &Value, schema: &Schema, is_root: bool) -> Option<Value> {
    let mut new: Option<Value> = None;
    if let Some(item_schema) = schema.items() {
        for (index, item) in value.items().iter().enumerate() {
            if let Some(item) = changed(item, item_schema, false) {
                new.get_or_insert_with(|| value.clone()).items_mut()[index] = item;
            }
        }
    }
    for (key, entry) in value.entries().filter(|(key, _)| !is_root || *key != "metadata") {
        let Some(child) = schema.child(key) else { continue };
        if entry.is_null() && !child.is_nullable {
            new.get_or_insert_with(|| value.clone()).remove(&[key]);
        } else if let Some(entry) = changed(entry, child, false) {
            new.get_or_insert_with(|| value.clone()).set(&[key], entry);
        }
    }
    for (key, default) in schema.defaults.iter().filter(|_| value.as_map().is_some()) {
        if new.as_ref().unwrap_or(value).get(key).is_none() {
            let filled = schema.field(key).and_then(|field| changed(default, field, false));
            new.get_or_insert_with(|| value.clone()).set(&[key], filled.unwrap_or_else(|| default.clone()));
        }
    }
    new
}

/// Metadata passes through a Go struct, which drops empty fields and turns a null string into `""`.
fn metadata(metadata: &Value) -> Option<Value> {
    let mut new: Option<Value> = None;
    for (field, value) in metadata.entries() {
        if value.is_empty() || value.as_str() == Some("") {
            new.get_or_insert_with(|| metadata.clone()).remove(&[field]);
        }
        for (key, _) in value.entries().filter(|(_, entry)| entry.is_null()) {
            new.get_or_insert_with(|| metadata.clone()).set(&[field, key], "");
        }
    }
    new
}
