//! Pairs the parts of an updated custom resource with those of the stored one.
//! The server needs the pairs for `oldSelf`, and to tolerate an invalid part that the update leaves as it is.

use super::node::Schema;
use crate::base::value::Value;

impl Schema {
    /// The item of the stored list that has the same keys. Items of a list without keys have no counterpart.
    pub fn old_item<'a>(&self, item: &Value, old_list: &'a Value) -> Option<&'a Value> {
        let keys = &self.merging.keys;
        if keys.is_empty() {
            return None;
        }
        old_list.items().iter().find(|old| keys.iter().all(|key| item.get(key).is_some_and(|id| old[key] == *id)))
    }

    /// The order of a list with keys does not count. A map with an undeclared field, such as an object's metadata,
    /// always counts as changed.
    pub fn is_unchanged(&self, new: &Value, old: &Value) -> bool {
        match (new, old) {
            (Value::Map(entries), Value::Map(old_entries)) => {
                let is_same = |key: &str, entry| {
                    self.child(key).zip(old.get(key)).is_some_and(|(child, old)| child.is_unchanged(entry, old))
                };
                !(self.is_resource && entries.contains_key("metadata"))
                    && entries.len() == old_entries.len()
                    && entries.iter().all(|(key, entry)| is_same(key, entry))
            }
            (Value::List(items), Value::List(old_items)) if !self.merging.keys.is_empty() => {
                let is_same = |item| {
                    self.items().zip(self.old_item(item, old)).is_some_and(|(of, old)| of.is_unchanged(item, old))
                };
                items.len() == old_items.len() && items.iter().all(is_same)
            }
            _ => new == old,
        }
    }
}
