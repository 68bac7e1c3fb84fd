//! Repeated items in lists of the types `set` and `map`.

use std::collections::HashMap;

use super::visit::Part;
use crate::base::value::{FieldPath, Str, Value};
use crate::base::wording::some_of;
use crate::kubernetes::schema::{Schema, Violation, ViolationKind};

pub fn duplicates(schema: &Schema, object: &Value) -> Vec<Violation<'static>> {
    let mut violations = Vec::new();
    Part::root(schema, object, None).visit(|Part { schema, value, .. }, path| {
        if value.items().len() > 1 && !schema.merging().is_atomic {
            violations.extend(repeated(value.items(), &schema.merging().keys, path));
        }
        true
    });
    violations
}

fn repeated(items: &[Value], keys: &[Str], path: &FieldPath) -> Vec<Violation<'static>> {
    let mut first_with: HashMap<String, usize> = HashMap::new();
    let mut violations = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| keys.is_empty() || item.as_map().is_some()) {
        let identity = if keys.is_empty() { sorted(item) } else { keys.iter().map(|key| item[key].clone()).collect() };
        let first = *first_with.entry(identity.to_json()).or_insert(index);
        if first == index {
            continue;
        }
        let kind = if keys.is_empty() {
            ViolationKind::rule(format!("repeats item {first} of the list"), "remove one of them")
        } else {
            let keys = some_of(keys.iter().map(|key| format!("`{key}`")), 6);
            ViolationKind::rule(
                format!("has the same {keys} as item {first} of the list"),
                "change or remove one of them",
            )
        };
        violations.push(Violation { path: path.index(index), kind });
    }
    violations
}

/// With the keys of each map in order, so that equal values have the same text.
fn sorted(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(sorted).collect(),
        Value::Map(map) => {
            let mut entries: Vec<_> = map.iter().map(|(key, entry)| (key.clone(), sorted(entry))).collect();
            entries.sort_by(|left, right| left.0.cmp(&right.0));
            entries.into_iter().collect()
        }
        other => other.clone(),
    }
}
