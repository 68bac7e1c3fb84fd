//! Maps at run time, with Go's rules for which keys are equal.

use std::hash::{Hash, Hasher};
use std::net::IpAddr;
use std::sync::Arc;

use indexmap::IndexMap;

use super::compare::{lossless_int, lossless_uint};
use super::fault::Fault;
use super::rule;
use super::val::{Text, Val};
use crate::base::value::{Map, Value};
use crate::lang::go::netip::Prefix;

#[derive(Clone, Debug)]
pub enum Dict<'a> {
    Json(&'a Map),
    Borrowed(&'a Entries<'a>),
    Shared(Arc<Entries<'a>>),
    /// An object or a map of a custom resource, with its schema.
    Typed(&'a Map, &'a Value),
}

impl<'a> Dict<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Json(map) | Self::Typed(map, _) => map.len(),
            Self::Borrowed(entries) => entries.map.len(),
            Self::Shared(entries) => entries.map.len(),
        }
    }

    pub fn get(&self, key: &Val<'a>) -> Result<Option<Val<'a>>, Fault> {
        Ok(match self {
            Self::Json(map) => key.as_str().and_then(|key| crate::base::value::find(map, key)).map(Val::from),
            Self::Borrowed(entries) => entries.find(key)?.map(Val::borrowed),
            Self::Shared(entries) => entries.find(key)?.cloned(),
            Self::Typed(map, schema) => key.as_str().and_then(|key| rule::member(map, schema, key)),
        })
    }

    pub fn entry(&self, index: usize) -> Option<(Val<'a>, Val<'a>)> {
        match self {
            Self::Json(map) => {
                map.get_index(index).map(|(key, value)| (Val::String(Text::Borrowed(key)), value.into()))
            }
            Self::Borrowed(entries) => entries.map.get_index(index).map(|(_, (k, v))| (k.borrowed(), v.borrowed())),
            Self::Shared(entries) => entries.map.get_index(index).map(|(_, entry)| entry.clone()),
            Self::Typed(map, schema) => rule::entry(map, schema, index),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Val<'a>, Val<'a>)> {
        (0..self.len()).filter_map(|index| self.entry(index))
    }
}

/// A map that an expression has made.
#[derive(Clone, Debug, Default)]
pub struct Entries<'a> {
    map: IndexMap<Key<'a>, (Val<'a>, Val<'a>), foldhash::fast::RandomState>,
    unique_keys: usize,
}

impl<'a> Entries<'a> {
    pub fn insert(&mut self, key: Val<'a>, value: Val<'a>) -> Result<(), Fault> {
        let identity = Key::of(&key)?.unwrap_or_else(|| {
            self.unique_keys += 1;
            Key::Unique(self.unique_keys)
        });
        self.map.insert(identity, (key, value));
        Ok(())
    }

    pub fn remove(&mut self, key: &Val<'a>) -> Result<(), Fault> {
        if let Some(key) = Key::of(key)? {
            self.map.swap_remove(&key);
        }
        Ok(())
    }

    /// The value under exactly this key: `1` is not `1u`.
    pub fn exact(&self, key: &Val<'a>) -> Result<Option<&Val<'a>>, Fault> {
        Ok(Key::of(key)?.and_then(|key| self.map.get(&key)).map(|(_, value)| value))
    }

    /// The value under this key, or under an integer of the same value.
    pub fn find(&self, key: &Val<'a>) -> Result<Option<&Val<'a>>, Fault> {
        if self.map.is_empty() {
            return Ok(None);
        }
        let as_integer = || {
            let keys = [lossless_int(key).map(Key::Int), lossless_uint(key).map(Key::Uint)];
            keys.iter().flatten().find_map(|key| self.map.get(key)).map(|(_, value)| value)
        };
        Ok(self.exact(key)?.or_else(as_integer))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Key<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(u64),
    String(Text<'a>),
    Duration(i64),
    Timestamp(i64, u32),
    Type(&'static str),
    Ip(IpAddr),
    Cidr(Prefix),
    NoValue,
    /// Go compares lists, maps and similar values by address, so no two of them are the same key.
    Unique(usize),
}

impl<'a> Key<'a> {
    fn of(value: &Val<'a>) -> Result<Option<Self>, Fault> {
        Ok(Some(match value {
            Val::Null => Self::Null,
            Val::Bool(flag) => Self::Bool(*flag),
            Val::Int(number) => Self::Int(*number),
            Val::Uint(number) => Self::Uint(*number),
            // Adding zero turns -0.0 into 0.0, so that both are the same key.
            Val::Double(number) if !number.is_nan() => Self::Double((number + 0.0).to_bits()),
            Val::String(text) => Self::String(text.clone()),
            Val::Duration(nanos) => Self::Duration(*nanos),
            Val::Timestamp(time) => Self::Timestamp(time.seconds, time.nanos),
            Val::Type(name) => Self::Type(name),
            Val::Ip(address) => Self::Ip(*address),
            Val::Cidr(prefix) => Self::Cidr(*prefix),
            Val::Optional(None) => Self::NoValue,
            Val::Bytes(_) | Val::Semver(_) | Val::Format(_) => {
                let name = value.go_type();
                return Err(Fault::abort(format!("internal error: runtime error: hash of unhashable type {name}")));
            }
            _ => return Ok(None),
        }))
    }
}

impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text<'_> {}

impl Hash for Text<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
