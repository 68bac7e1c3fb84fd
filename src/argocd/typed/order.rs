//! The order of a struct's fields, in which reflection visits them.

use super::structs::{GoType, fields_of};
use crate::base::value::Value;

/// `value` with the keys of each struct in the order of its Go declaration. Unknown keys come last.
pub fn in_field_order(go_struct: &'static str, value: &Value) -> Value {
    let mut ordered = value.clone();
    sort(&GoType::Struct(go_struct), &mut ordered);
    ordered
}

fn sort(go_type: &GoType, value: &mut Value) {
    match go_type {
        GoType::Pointer(target) => sort(target, value),
        GoType::List(item_type) => value.items_mut().iter_mut().for_each(|item| sort(item_type, item)),
        GoType::Struct(name) => {
            let (fields, Some(map)) = (fields_of(name), value.map_mut()) else { return };
            map.sort_by_cached_key(|key, _| fields.get_index_of(key.as_str()).unwrap_or(usize::MAX));
            for (key, item) in map {
                fields.get(key.as_str()).into_iter().for_each(|field| sort(&field.go_type, item));
            }
        }
        _ => {}
    }
}
