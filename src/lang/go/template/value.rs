//! The values that templates work on. They keep their Go types, because functions and `printf` show them.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::base::value::{Str, Value};

/// Cloning a value never copies it: as in Go, a change to a map shows in all its clones.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum GoValue {
    #[default]
    Nil,
    Bool(bool),
    Float(f64),
    String(Str),
    Slice(Rc<Slice>),
    Map(Rc<GoMap>),
}

/// The type of the items of a slice, or of the values of a map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Any,
    String,
    Map,
}

pub struct Slice {
    pub element: Element,
    items: Rc<[GoValue]>,
}

impl Slice {
    pub fn items(&self) -> Rc<[GoValue]> {
        self.items.clone()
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
            Value::List(items) => Self::slice(Element::Any, items.iter().map(Self::from_json)),
            Value::Map(map) => Self::map(map.iter().map(|(key, item)| (key.clone(), Self::from_json(item)))),
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Nil => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Float(number) => Value::Float(*number).as_i64().map_or(Value::Float(*number), Value::Int),
            Self::String(text) => text.clone().into(),
            Self::Slice(slice) => slice.items().iter().map(Self::to_json).collect(),
            Self::Map(map) => map.entries().iter().map(|(key, item)| (key.clone(), item.to_json())).collect(),
        }
    }

    /// A `map[string]any`.
    pub fn map<K: Into<Str>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = RefCell::new(entries.into_iter().map(|(key, item)| (key.into(), item)).collect());
        Self::Map(Rc::new(GoMap { element: Element::Any, is_nil: false, entries }))
    }

    /// A `map[string]string`. It is a nil map if `value` is null.
    pub fn string_map(value: &Value) -> Self {
        let entries = RefCell::new(value.entries().map(|(key, item)| (key.clone(), item.text().into())).collect());
        Self::Map(Rc::new(GoMap { element: Element::String, is_nil: value.is_null(), entries }))
    }

    pub fn slice(element: Element, items: impl IntoIterator<Item = Self>) -> Self {
        Self::Slice(Rc::new(Slice { element, items: items.into_iter().collect() }))
    }

    /// A `[]string`.
    pub fn strings<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::slice(Element::String, items.into_iter().map(T::into))
    }

    /// A `[]map[string]any`.
    pub fn maps(items: impl IntoIterator<Item = Self>) -> Self {
        Self::slice(Element::Map, items)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_map(&self) -> Option<&GoMap> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        self.as_map()?.entries().get(key).cloned()
    }

    /// Changes a map in place. Anything else is left alone.
    pub fn insert(&self, key: impl Into<Str>, value: Self) {
        self.as_map().map(|map| map.entries.borrow_mut().insert(key.into(), value));
    }

    /// A map's entries, sorted by key, or none for anything else.
    pub fn entries(&self) -> Vec<(Str, Self)> {
        let copy = |map: &GoMap| map.entries().iter().map(|(key, item)| (key.clone(), item.clone())).collect();
        self.as_map().map_or_else(Vec::new, copy)
    }

    pub fn is_string_map(&self) -> bool {
        self.as_map().is_some_and(|map| map.element == Element::String)
    }

    /// Go's `%T`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Slice(slice) => match slice.element {
                Element::Any => "[]interface {}",
                Element::String => "[]string",
                Element::Map => "[]map[string]interface {}",
            },
            Self::Map(map) if map.element == Element::String => "map[string]string",
            Self::Map(_) => "map[string]interface {}",
        }
    }

    /// Go's `%v`.
    pub fn display(&self) -> Str {
        super::go_text(&self.to_json()).text().into()
    }
}

impl From<&str> for GoValue {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for GoValue {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}
