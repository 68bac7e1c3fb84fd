//! What an API server changes in a custom resource while it decodes it.

use super::node::{Schema, Type};
use crate::base::value::Value;

impl Schema {
    /// A custom resource without nulls and empty metadata, and with its defaults. Unchanged parts are shared.
    pub fn prepare(&self, manifest: &Value) -> Value {
        changed(manifest, self, true).unwrap_or_else(|| manifest.clone())
    }

    /// Whether a null that is not dropped is invalid here.
    pub fn refuses_null(&self) -> bool {
        !self.is_nullable && self.default.is_none() && self.value_type != Type::Any
    }
}

/// The value without nulls and with defaults, or `None` if that changes nothing.
fn changed(value: &Value, schema: &Schema, is_root: bool) -> Option<Value> {
    if value.is_null() && !schema.is_nullable {
        return schema.default.as_ref().map(|default| filled(default, schema));
    }
    let mut new: Option<Value> = None;
    if let Some(item_schema) = schema.items() {
        for (index, item) in value.items().iter().enumerate() {
            if let Some(item) = changed(item, item_schema, false) {
                new.get_or_insert_with(|| value.clone()).items_mut()[index] = item;
            }
        }
    }
    for (key, entry) in value.entries() {
        let Some(child) = schema.child(key) else { continue };
        let is_metadata = (is_root || schema.is_resource) && key == "metadata";
        if let Some(entry) = if is_metadata { metadata(entry) } else { changed(entry, child, false) } {
            new.get_or_insert_with(|| value.clone()).set(&[key], entry);
        } else if entry.is_null() && !child.is_nullable {
            new.get_or_insert_with(|| value.clone()).remove(&[key]);
        }
    }
    for (key, default) in schema.defaults.iter().filter(|_| value.as_map().is_some()) {
        if let Some(field) = schema.field(key).filter(|_| value.get(key).is_none()) {
            new.get_or_insert_with(|| value.clone()).set(&[key], filled(default, field));
        }
    }
    new
}

/// A default gets the defaults of its own fields.
fn filled(default: &Value, schema: &Schema) -> Value {
    changed(default, schema, false).unwrap_or_else(|| default.clone())
}

/// Metadata passes through a Go struct, which drops empty fields and turns a null string into `""`.
fn metadata(metadata: &Value) -> Option<Value> {
    let mut new: Option<Value> = None;
    for (field, value) in metadata.entries() {
        if value.is_blank() {
            new.get_or_insert_with(|| metadata.clone()).remove(&[field]);
        }
        for (key, _) in value.entries().filter(|(_, entry)| entry.is_null()) {
            new.get_or_insert_with(|| metadata.clone()).set(&[field, key], "");
        }
    }
    new
}
