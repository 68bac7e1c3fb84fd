//! The values that templates work on. They keep their Go types, because functions and `printf` show them.

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::error::{CallResult, undetermined};
use super::object::Object;
use super::{bytes, format, limits};
use crate::base::value::{Str, Value};

/// Cloning a value never copies it: as in Go, a change to a map shows in all its clones.
#[derive(Clone, Default)]
pub enum GoValue {
    /// A nil inside a map or a slice. Reading a field of it is an error.
    #[default]
    Nil,
    /// No value at all, such as that of a missing key. Its fields are missing too. Functions see it as `Nil`.
    Missing,
    Bool(bool),
    Int(i128, IntType),
    Float(f64),
    /// See [`bytes`] for a string that is not UTF-8.
    String(Str),
    Slice(Rc<Slice>),
    Map(Rc<GoMap>),
    Object(Rc<Object>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    Uint64,
    Duration,
    Month,
    Weekday,
}

impl IntType {
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uint8 | Self::Uint64)
    }
}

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
    /// What `json.Unmarshal` makes: `map[string]any`, `[]any`, and `float64` for every number.
    pub fn from_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::Nil,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Float(*number as f64),
            Value::Float(number) => Self::Float(*number),
            Value::String(text) => Self::String(text.clone()),
            Value::List(items) => Self::list(items.iter().map(Self::from_json)),
            Value::Map(map) => Self::map(map.iter().map(|(key, item)| (key.clone(), Self::from_json(item)))),
        }
    }

    /// Null for a value that contains itself, or that is nested too deeply.
    pub fn to_json(&self) -> Value {
        fn convert(value: &GoValue) -> Value {
            match value {
                GoValue::Nil | GoValue::Missing => Value::Null,
                GoValue::Bool(flag) => (*flag).into(),
                GoValue::Int(number, _) => i64::try_from(*number).map_or(Value::Float(*number as f64), Value::Int),
                GoValue::Float(number) => Value::Float(*number).as_i64().map_or(Value::Float(*number), Value::Int),
                GoValue::String(text) => text.clone().into(),
                GoValue::Slice(slice) => slice.items().iter().map(convert).collect(),
                GoValue::Map(map) => map.entries().iter().map(|(key, item)| (key.clone(), convert(item))).collect(),
                GoValue::Object(_) => value.display().into(),
            }
        }
        if limits::is_walkable(self) { convert(self) } else { Value::Null }
    }

    pub fn int(number: impl TryInto<i128>) -> Self {
        Self::Int(number.try_into().unwrap_or_default(), IntType::Int)
    }

    pub fn int64(number: i64) -> Self {
        Self::Int(number.into(), IntType::Int64)
    }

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
        let items = RefCell::new(items.into_iter().collect());
        Self::Slice(Rc::new(Slice { element, is_nil: false, is_ordered: true.into(), items }))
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

    /// For a new slice that Go builds by appending to a nil one. JSON shows the difference.
    pub fn nil_if_empty(mut self) -> Self {
        if let Self::Slice(slice) = &mut self
            && let Some(slice) = Rc::get_mut(slice)
        {
            slice.is_nil = slice.items.get_mut().is_empty();
        }
        self
    }

    /// For a new slice, whose order may be random. It is not if all the items are the same.
    pub fn with_order(self, is_ordered: bool) -> Self {
        if let (Self::Slice(slice), false) = (&self, is_ordered) {
            slice.is_ordered.set(slice.items().windows(2).all(|pair| pair[0].is_same_scalar(&pair[1])));
        }
        self
    }

    /// Whether both have one type and one value, and neither has parts.
    pub fn is_same_scalar(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Int(left, left_type), Self::Int(right, right_type)) => (left, left_type) == (right, right_type),
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::String(left), Self::String(right)) => left == right,
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_map(&self) -> Option<&GoMap> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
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

    /// Whether `if` takes the value as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil | Self::Missing => false,
            Self::Bool(flag) => *flag,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::String(text) => !text.is_empty(),
            Self::Slice(slice) => !slice.items.borrow().is_empty(),
            Self::Map(map) => !map.entries().is_empty(),
            Self::Object(_) => true,
        }
    }

    /// Go's `%T`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil | Self::Missing => "<nil>",
            Self::Int(_, IntType::Duration) => "time.Duration",
            Self::Int(_, IntType::Month) => "time.Month",
            Self::Int(_, IntType::Weekday) => "time.Weekday",
            Self::Slice(slice) => match slice.element {
                Element::Any => "[]interface {}",
                Element::String => "[]string",
                Element::Int => "[]int",
                Element::List => "[][]interface {}",
                Element::Map => "[]map[string]interface {}",
            },
            Self::Map(map) if map.element == Element::String => "map[string]string",
            Self::Map(_) => "map[string]interface {}",
            Self::Object(object) => object.type_name(),
            _ => self.kind(),
        }
    }

    /// The name of the value's `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil | Self::Missing => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int | IntType::Month | IntType::Weekday) => "int",
            Self::Int(_, IntType::Int64 | IntType::Duration) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Slice(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.type_name().starts_with('*') => "ptr",
            Self::Object(_) => "struct",
        }
    }

    /// Go's `%v`. It is empty for a value that a template could not print.
    pub fn display(&self) -> Str {
        limits::is_walkable(self).then(|| format::text(self).ok()).flatten().unwrap_or_default()
    }
}

impl From<&str> for GoValue {
    fn from(text: &str) -> Self {
        Self::String(bytes::rejoin(text))
    }
}

impl From<String> for GoValue {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for GoValue {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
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
