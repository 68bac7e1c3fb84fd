//! Flattening and merging of parameters.

use crate::base::value::Map;
use crate::lang::go::template::{Element, GoValue};

/// Makes a DNS name, as `nameNormalized` and the function `normalize` do.
pub fn normalize_name(name: &str) -> String {
    let is_kept = |lower: &char| matches!(lower, 'a'..='z' | '0'..='9' | '.');
    let keep = |character: char| character.to_lowercase().next().filter(is_kept).unwrap_or('-');
    name.chars().map(keep).take(253).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// The controller renders nothing with a parameter set like this.
pub fn is_empty(params: &GoValue) -> bool {
    params.as_map().is_none_or(|map| map.entries().is_empty())
}

/// Flattens parameters to strings under dotted keys, such as `a.0.b`. A list that a generator made itself, such as
/// `path.segments`, stays one string.
pub fn flatten(params: &GoValue) -> Map {
    fn walk(flat: &mut Map, key: String, value: &GoValue) {
        match value {
            GoValue::Map(map) => {
                map.entries().iter().for_each(|(name, item)| walk(flat, format!("{key}.{name}"), item))
            }
            GoValue::Slice(slice) if slice.element == Element::Any => {
                slice.items().iter().enumerate().for_each(|(index, item)| walk(flat, format!("{key}.{index}"), item));
            }
            other => drop(flat.insert(key.into(), other.display().into())),
        }
    }
    let mut flat = Map::default();
    params.entries().iter().for_each(|(key, value)| walk(&mut flat, key.to_string(), value));
    flat
}

/// Parameters for a template without `goTemplate`.
pub fn flat_parameters(params: &GoValue) -> GoValue {
    GoValue::map(flatten(params).into_iter().map(|(key, text)| (key, text.text().into())))
}

/// Merges maps at every depth, in place. Any other value in `winner` replaces the one in `base`.
///
/// The controller panics if it has to put an entry of a `map[string]any` into a `map[string]string`, even a string.
/// The error is the dotted path of that map.
pub fn overlay(base: &GoValue, winner: &GoValue) -> Result<(), String> {
    for (key, value) in winner.entries() {
        match base.get(&key).filter(|kept| kept.as_map().is_some() && value.as_map().is_some()) {
            Some(kept) if kept.is_string_map() && !value.is_string_map() && !is_empty(&value) => {
                return Err(key.to_string());
            }
            Some(kept) if !is_empty(&kept) || !is_empty(&value) => {
                overlay(&kept, &value).map_err(|path| format!("{key}.{path}"))?;
            }
            _ => base.insert(key, value),
        }
    }
    Ok(())
}
