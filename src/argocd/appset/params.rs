//! Flattening and merging of parameters and templates.

use crate::base::value::{Map, Value};
use crate::lang::go::template::go_text;

/// Makes a DNS name, as `nameNormalized` and the function `normalize` do.
pub fn normalize_name(name: &str) -> String {
    let is_kept = |lower: &char| matches!(lower, 'a'..='z' | '0'..='9' | '.');
    let keep = |character: char| character.to_lowercase().next().filter(is_kept).unwrap_or('-');
    name.chars().map(keep).take(253).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// Flattens parameters to strings under dotted keys, such as `a.0.b`.
pub fn flatten(params: &Value) -> Map {
    fn walk(flat: &mut Map, key: String, value: &Value) {
        match value {
            Value::Map(map) => map.iter().for_each(|(inner, item)| walk(flat, format!("{key}.{inner}"), item)),
            Value::List(items) => items.iter().enumerate().for_each(|(i, item)| walk(flat, format!("{key}.{i}"), item)),
            scalar => drop(flat.insert(key.into(), go_text(scalar))),
        }
    }
    let mut flat = Map::default();
    params.entries().for_each(|(key, value)| walk(&mut flat, key.to_string(), value));
    flat
}

/// Merges maps at every depth. Any other value in `winner` replaces the one in `base`.
pub fn overlay(base: &mut Value, winner: &Value) {
    match (base.map_mut(), winner) {
        (Some(map), Value::Map(entries)) => {
            entries.iter().for_each(|(key, value)| overlay(map.entry(key.clone()).or_default(), value));
        }
        _ => *base = winner.clone(),
    }
}

/// Takes from `fallback` whatever a generator's own template leaves empty.
pub fn fill(template: &mut Value, fallback: &Value) {
    if template.is_empty() || [Value::from(""), false.into(), 0.into()].contains(template) {
        *template = fallback.clone();
    } else if let Some(map) = template.map_mut() {
        fallback.entries().for_each(|(key, value)| fill(map.entry(key.clone()).or_default(), value));
    }
}

/// A strategic merge patch. Of an Application's lists, only the finalizers are merged.
pub fn patch(target: &mut Value, patch: &Value) {
    if patch.as_map().is_none() {
        *target = patch.clone();
        return;
    }
    if target.as_map().is_none() || patch["$patch"].text() == "replace" {
        *target = Value::empty_map();
    }
    let Some(map) = target.map_mut() else { return };
    for (key, change) in patch.entries().filter(|(key, _)| *key != "$patch") {
        if change.is_null() || change["$patch"].text() == "delete" {
            map.shift_remove(key);
            continue;
        }
        let slot = map.entry(key.clone()).or_default();
        if key == "finalizers" && change.as_list().is_some() {
            let kept = slot.items().iter().filter(|item| !change.items().contains(item));
            *slot = change.items().iter().chain(kept).cloned().collect();
        } else {
            self::patch(slot, change);
        }
    }
}
