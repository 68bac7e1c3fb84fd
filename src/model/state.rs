//! A set of objects: what files declare, what a target holds, or what a plan leads to.

use std::collections::BTreeMap;

use super::{Key, Kind, Object};

/// Ordered by kind, namespace and name.
#[derive(Clone, Debug, Default)]
pub struct State(BTreeMap<Key, Object>);

impl State {
    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.0.get(key)
    }

    pub fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Object> {
        self.get(&Key::new(kind, namespace, name))
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.0.contains_key(key)
    }

    /// Returns the object that it replaces.
    pub fn insert(&mut self, object: Object) -> Option<Object> {
        self.0.insert(object.key().clone(), object)
    }

    pub fn remove(&mut self, key: &Key) -> Option<Object> {
        self.0.remove(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Object> + Clone {
        self.0.values()
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Object> + Clone {
        self.0.range(Key::new(kind, "", "")..).map(|(_, object)| object).take_while(move |object| object.kind() == kind)
    }

    /// The bindings that name a policy.
    pub fn bindings_of<'a>(&'a self, policy: &'a str) -> impl Iterator<Item = &'a Object> + Clone {
        self.of_kind(Kind::Binding).filter(move |binding| binding.spec()["policyName"].text() == policy)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Object> for State {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        Self(objects.into_iter().map(|object| (object.key().clone(), object)).collect())
    }
}
