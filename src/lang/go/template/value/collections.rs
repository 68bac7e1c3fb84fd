//! Go's slices and maps, which all their holders share.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::GoValue;
use crate::base::value::{Str, Value};
use crate::lang::go::template::bytes;
use crate::lang::go::template::error::{CallResult, undetermined};

/// The type of the items of a slice, or of the values of a map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Any,
    String,
    Int,
    List,
    Map,
}

pub struct Slice {
    pub element: Element,
    pub is_nil: bool,
    /// How far `slice` may reach. Past the end it finds nils.
    pub capacity: usize,
    /// False if the items came out of a map, which Go reads in a random order.
    is_ordered: Cell<bool>,
    items: RefCell<Rc<[GoValue]>>,
}

impl Slice {
    /// The items, for a use in which their order does not matter.
    pub fn items(&self) -> Rc<[GoValue]> {
        self.items.borrow().clone()
    }

    pub fn is_ordered(&self) -> bool {
        self.is_ordered.get()
    }

    pub fn ordered_items(&self) -> CallResult<Rc<[GoValue]>> {
        if self.is_ordered() {
            return Ok(self.items());
        }
        undetermined(
            "`keys` and `values` return a random order",
            "sort the list with `sortAlpha`, or `range` over the map",
        )
    }

    /// Sorts a slice of strings in place.
    pub fn sort(&self) {
        Rc::make_mut(&mut self.items.borrow_mut()).sort_by(|left, right| {
            bytes::compare(left.as_str().unwrap_or_default(), right.as_str().unwrap_or_default())
        });
        self.is_ordered.set(true);
    }
}

pub struct GoMap {
    pub element: Element,
    pub is_nil: bool,
    entries: RefCell<BTreeMap<Str, GoValue>>,
}

impl GoMap {
    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, GoValue>> {
        self.entries.borrow()
    }

    /// What `index` returns for a key that the map lacks.
    pub fn zero(&self) -> GoValue {
        if self.element == Element::String { "".into() } else { GoValue::Nil }
    }
}

impl GoValue {
    pub fn map_of<K: Into<Str>>(element: Element, entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = RefCell::new(entries.into_iter().map(|(key, item)| (key.into(), item)).collect());
        Self::Map(Rc::new(GoMap { element, is_nil: false, entries }))
    }

    pub fn nil_map(element: Element) -> Self {
        Self::Map(Rc::new(GoMap { element, is_nil: true, entries: RefCell::default() }))
    }

    /// A `map[string]any`.
    pub fn map<K: Into<Str>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::map_of(Element::Any, entries)
    }

    /// A `map[string]string`. It is a nil map if `value` is null.
    pub fn string_map(value: &Value) -> Self {
        let entries = value.entries().map(|(key, item)| (key.clone(), item.text().into()));
        if value.is_null() { Self::nil_map(Element::String) } else { Self::map_of(Element::String, entries) }
    }

    pub fn slice(element: Element, items: impl IntoIterator<Item = Self>) -> Self {
        let items: Rc<[Self]> = items.into_iter().collect();
        let (capacity, items) = (items.len(), RefCell::new(items));
        Self::Slice(Rc::new(Slice { element, is_nil: false, capacity, is_ordered: true.into(), items }))
    }

    /// A `[]any`.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::slice(Element::Any, items)
    }

    /// A `[]string`.
    pub fn strings<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::slice(Element::String, items.into_iter().map(T::into))
    }

    /// A `[]map[string]any`, which is nil without items.
    pub fn maps(items: impl IntoIterator<Item = Self>) -> Self {
        Self::slice(Element::Map, items).nil_if_empty()
    }

    fn edit_new_slice(mut self, edit: fn(&mut Slice)) -> Self {
        if let Self::Slice(slice) = &mut self
            && let Some(slice) = Rc::get_mut(slice)
        {
            edit(slice);
        }
        self
    }

    /// For a new slice that Go builds by appending to a nil one. JSON shows the difference.
    pub fn nil_if_empty(self) -> Self {
        self.edit_new_slice(|slice| slice.is_nil = slice.items.get_mut().is_empty())
    }

    /// For a new slice that Go builds item by item, doubling its capacity as needed.
    pub fn grown(self) -> Self {
        self.edit_new_slice(|slice| slice.capacity = slice.capacity.next_power_of_two())
    }

    /// For a new slice, whose order may be random. It is not if all the items are the same.
    pub fn with_order(self, is_ordered: bool) -> Self {
        if let (Self::Slice(slice), false) = (&self, is_ordered) {
            slice.is_ordered.set(slice.items().windows(2).all(|pair| pair[0].is_same_scalar(&pair[1])));
        }
        self
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.as_map()?.entries().get(key).cloned()
    }

    /// Changes a map in place. Anything else is left alone.
    pub fn insert(&self, key: impl Into<Str>, value: Self) {
        let _replaced = self.as_map().map(|map| map.entries.borrow_mut().insert(key.into(), value));
    }

    pub fn remove(&self, key: &str) {
        let _removed = self.as_map().map(|map| map.entries.borrow_mut().remove(key));
    }

    /// A map's entries, sorted by key, or none for anything else.
    pub fn entries(&self) -> Vec<(Str, Self)> {
        let copy = |map: &GoMap| map.entries().iter().map(|(key, item)| (key.clone(), item.clone())).collect();
        self.as_map().map_or_else(Vec::new, copy)
    }

    pub fn is_string_map(&self) -> bool {
        self.as_map().is_some_and(|map| map.element == Element::String)
    }
}

impl Drop for Slice {
    fn drop(&mut self) {
        drop_parts(take_items(self));
    }
}

impl Drop for GoMap {
    fn drop(&mut self) {
        drop_parts(take_values(self));
    }
}

fn has_parts(value: &GoValue) -> bool {
    matches!(value, GoValue::Slice(_) | GoValue::Map(_))
}

fn take_items(slice: &mut Slice) -> Vec<GoValue> {
    let items = Rc::get_mut(slice.items.get_mut()).unwrap_or_default();
    items.iter_mut().map(std::mem::take).filter(has_parts).collect()
}

fn take_values(map: &mut GoMap) -> Vec<GoValue> {
    std::mem::take(map.entries.get_mut()).into_values().filter(has_parts).collect()
}

/// A loop in a template can nest values so deeply that dropping them by recursion would overflow the stack.
fn drop_parts(mut parts: Vec<GoValue>) {
    while let Some(mut part) = parts.pop() {
        match &mut part {
            GoValue::Slice(slice) => parts.extend(Rc::get_mut(slice).into_iter().flat_map(take_items)),
            GoValue::Map(map) => parts.extend(Rc::get_mut(map).into_iter().flat_map(take_values)),
            _ => {}
        }
    }
}
