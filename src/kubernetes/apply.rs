//! How an apply merges a manifest into a stored object.

use super::problem::{Problem, ProblemKind};
use super::schema::Schema;
use crate::base::value::{FieldPath, Map, Step, Str, Value};

/// How Argo CD sends an object that exists already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ApplyMode {
    #[default]
    ClientSide,
    ServerSide,
    /// The manifest takes the place of the stored object.
    Replace,
}

/// `configuration` laid over `stored`, as a server-side apply does it. Nothing is removed.
pub fn merge(stored: &Value, configuration: &Value, schema: &Schema) -> Value {
    match (stored, configuration) {
        _ if schema.merging().is_atomic => configuration.clone(),
        (Value::Map(old), Value::Map(new)) => {
            let mut merged = Map::clone(old);
            for (key, value) in new.iter() {
                merged.insert(key.clone(), merge(&stored[key], value, child(schema, key)));
            }
            merged.into()
        }
        (Value::List(old), Value::List(new)) if schema.items().is_some() => merge_items(old, new, schema),
        _ => configuration.clone(),
    }
}

/// The configuration decides the order of its own items. An item that it lacks goes as early as it can.
fn merge_items(stored: &[Value], configuration: &[Value], list: &Schema) -> Value {
    let item_schema = list.items().unwrap_or(Schema::any());
    let position = |item: &Value| configuration.iter().position(|other| is_same_item(item, other, list));
    let merged = |item: &Value| merge(find_item(stored, item, list), item, item_schema);
    let (mut items, mut taken) = (Vec::new(), 0);
    for item in stored {
        match position(item) {
            None => items.push(item.clone()),
            Some(position) if position >= taken => {
                items.extend(configuration[taken..=position].iter().map(merged));
                taken = position + 1;
            }
            Some(_) => {}
        }
    }
    items.into_iter().chain(configuration[taken..].iter().map(merged)).collect()
}

/// What the server decodes when `new` is applied to `stored`, which was made from the manifest `applied`.
/// The defaults that the server has added stay, and what only `applied` has is removed.
pub fn reapply(stored: &Value, applied: &Value, new: &Value, schema: &Schema, mode: ApplyMode) -> Value {
    let merging = schema.merging();
    match (stored, new) {
        _ if mode == ApplyMode::Replace => new.clone(),
        // A client-side apply knows no atomic maps.
        (Value::Map(old), Value::Map(_)) if !merging.is_atomic || mode == ApplyMode::ClientSide => {
            let is_cleared = mode == ApplyMode::ClientSide && merging.retains_keys && applied != new;
            let stays = |key: &str| new.get(key).is_none() && applied[key].is_null() && !is_cleared;
            let kept = old.iter().filter(|(key, _)| stays(key)).map(|(key, value)| (key.clone(), value.clone()));
            let sent = new.entries().map(|(key, value)| {
                (key.clone(), reapply(&stored[key], &applied[key], value, child(schema, key), mode))
            });
            let merged: Value = sent.chain(kept).collect();
            // A server-side apply takes a map away with its last field.
            let is_emptied = mode == ApplyMode::ServerSide && merged.is_empty() && !applied.is_empty();
            if is_emptied { Value::Null } else { merged }
        }
        (Value::List(old), Value::List(items)) if !merging.is_atomic && !merging.keys.is_empty() => {
            let is_cleared = mode == ApplyMode::ClientSide && merging.retains_keys;
            let item_schema = schema.items().unwrap_or(Schema::any());
            let reapplied = |item: &Value| match find_item(applied.items(), item, schema) {
                earlier if is_cleared && earlier != item => item.clone(),
                earlier => reapply(find_item(old, item, schema), earlier, item, item_schema, mode),
            };
            // An item that the server has added, such as the mount of a Pod's token, is in neither manifest.
            let is_added =
                |item: &&Value| [applied.items(), items].iter().all(|sent| find_item(sent, item, schema).is_null());
            let patch_key = merging.patch_key.as_ref().filter(|_| mode == ApplyMode::ClientSide);
            let sent = items
                .iter()
                .filter(|item| !patch_key.is_some_and(|key| is_absorbed(item, items, applied.items(), key)));
            sent.map(reapplied).chain(old.iter().filter(is_added).cloned()).collect()
        }
        // A server-side apply cannot clear what it has never set, so its null is like an empty map.
        (Value::Map(old), Value::Null) if mode == ApplyMode::ServerSide && !old.is_empty() && !merging.is_atomic => {
            reapply(stored, applied, &Value::empty_map(), schema, mode)
        }
        _ => new.clone(),
    }
}

/// Whether a client-side apply makes one item of this one and another of the same key, which it does with a new pair.
fn is_absorbed(item: &Value, items: &[Value], applied: &[Value], key: &str) -> bool {
    let is_twin = |other: &&Value| other[key] == item[key];
    // The item that was applied before is the one that stays, or else the first.
    let stays = items.iter().filter(is_twin).min_by_key(|twin| !applied.contains(twin));
    applied.iter().filter(is_twin).count() < 2 && stays.is_some_and(|stays| !std::ptr::eq(stays, item))
}

/// The list items that share their keys. The server stores them, except from a server-side apply.
pub fn repeated_keys(manifest: &Value, schema: &Schema) -> Vec<Problem> {
    let mut problems = Vec::new();
    find_repeated(manifest, schema, &mut FieldPath::root(), &mut problems);
    problems
}

fn find_repeated(value: &Value, schema: &Schema, path: &mut FieldPath, problems: &mut Vec<Problem>) {
    for (key, field) in value.entries().filter(|(_, field)| matches!(field, Value::Map(_) | Value::List(_))) {
        if let Some(schema) = schema.child(key) {
            path.push(Step::Key(key.clone()));
            find_repeated(field, schema, path, problems);
            path.pop();
        }
    }
    let (keys, items) = (&schema.merging().keys, value.items());
    for (index, item) in items.iter().enumerate().filter(|_| !schema.merging().is_atomic && schema.items().is_some()) {
        path.push(Step::Index(index));
        if let Some(first) = items[..index].iter().position(|other| is_same_item(item, other, schema)) {
            let same = if keys.is_empty() { "value".to_owned() } else { format!("`{}`", keys.join("` and `")) };
            problems.push(Problem::new(
                ProblemKind::Invalid,
                path.clone(),
                format!("`{path}` has the same {same} as item {first}, which a server-side apply refuses"),
                "remove one of the two",
            ));
        }
        find_repeated(item, schema.items().unwrap_or(Schema::any()), path, problems);
        path.pop();
    }
}

fn child<'a>(schema: &'a Schema, key: &str) -> &'a Schema {
    schema.child(key).unwrap_or(Schema::any())
}

/// Null if the list has no such item.
fn find_item<'a>(items: &'a [Value], wanted: &Value, list: &Schema) -> &'a Value {
    items.iter().find(|item| is_same_item(item, wanted, list)).unwrap_or(&Value::Null)
}

fn is_same_item(left: &Value, right: &Value, list: &Schema) -> bool {
    static TCP: Value = Value::String(Str::new_static("TCP"));
    // A port's protocol is the only key of a built-in list that has a default.
    fn key_of<'a>(item: &'a Value, key: &str) -> &'a Value {
        if item[key].is_null() && key == "protocol" { &TCP } else { &item[key] }
    }
    match &list.merging().keys[..] {
        [] => left == right,
        keys => keys.iter().all(|key| key_of(left, key) == key_of(right, key)),
    }
}
