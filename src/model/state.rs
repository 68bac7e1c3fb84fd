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

    /// Whether any namespace has an object of this kind and name.
    pub fn has_named(&self, kind: Kind, name: &str) -> bool {
        let first_from = |namespace: &str| self.0.range(Key::new(kind, namespace, "")..).next().map(|(key, _)| key);
        // One step for each namespace: nothing sorts between a name and that name with a NUL added.
        let firsts = std::iter::successors(first_from(""), |key| first_from(&format!("{}\0", key.namespace)));
        firsts.take_while(|key| key.kind == kind).any(|key| self.find(kind, &key.namespace, name).is_some())
    }

    /// The bindings that name a policy.
    pub fn bindings_of<'a>(&'a self, policy: &'a str) -> impl Iterator<Item = &'a Object> + Clone {
        self.of_kind(Kind::PolicyBinding).filter(move |binding| binding.spec()["policyName"].text() == policy)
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
