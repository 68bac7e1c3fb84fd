//! A set of objects: those in the files, those on a target, or the result of a plan.

use std::collections::BTreeMap;

use super::{GroupKind, Key, Kind, Object};

/// Objects of any types, in the order of their keys.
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

    /// Returns the object that had the same key, if any.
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

    /// The objects of one group and kind in any version, whether or not argoplan manages that type.
    pub fn of_type(&self, group_kind: &GroupKind) -> impl Iterator<Item = &Object> + Clone + use<'_> {
        let managed = Kind::known().find(|kind| kind.group_kind() == group_kind);
        let first = Key::other(group_kind.clone(), "", "");
        let others = self.0.range(&first..).map(|(_, object)| object);
        let others = others.take_while(move |object| object.key().group_kind() == first.group_kind());
        managed.into_iter().flat_map(|kind| self.of_kind(kind)).chain(others)
    }

    /// Whether any namespace has an object of this kind and name.
    pub fn has_named(&self, kind: Kind, name: &str) -> bool {
        let first_from = |namespace: &str| self.0.range(Key::new(kind, namespace, "")..).next().map(|(key, _)| key);
        // One step for each namespace: nothing sorts between a name and that name with a NUL added.
        let firsts = std::iter::successors(first_from(""), |key| first_from(&format!("{}\0", key.namespace)));
        firsts.take_while(|key| key.kind == kind).any(|key| self.find(kind, &key.namespace, name).is_some())
    }

    /// The validating admission policies, and then the mutating ones.
    pub fn policies(&self) -> impl Iterator<Item = &Object> + Clone {
        self.of_kind(Kind::Policy).chain(self.of_kind(Kind::MutatingPolicy))
    }

    /// The bindings of both kinds of policy.
    pub fn bindings(&self) -> impl Iterator<Item = &Object> + Clone {
        self.of_kind(Kind::PolicyBinding).chain(self.of_kind(Kind::MutatingPolicyBinding))
    }

    /// The bindings that name a policy, which need not exist.
    pub fn bindings_of(&self, policy: &Key) -> impl Iterator<Item = &Object> + Clone + use<'_> {
        let policy = Some(policy.clone());
        self.bindings().filter(move |binding| binding.bound_policy() == policy)
    }

    pub fn policy_and_bindings(&self, policy: &Key) -> impl Iterator<Item = &Object> + Clone + use<'_> {
        self.get(policy).into_iter().chain(self.bindings_of(policy))
    }

    /// The policy that a binding names.
    pub fn policy_of(&self, binding: &Object) -> Option<&Object> {
        self.get(&binding.bound_policy()?)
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
        Self::from(Vec::from_iter(objects))
    }
}

/// Not generic: collecting into a `BTreeMap` compiles a whole sort for each type of iterator.
impl From<Vec<Object>> for State {
    fn from(objects: Vec<Object>) -> Self {
        Self(objects.into_iter().map(|object| (object.key().clone(), object)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::value;
    use crate::model::InstanceScope;

    fn state(objects: &[(&str, &str, &str)]) -> State {
        let object = |(api_version, kind, name): &(&str, &str, &str)| {
            let manifest =
                value!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "shop", "name": name}});
            Object::new(manifest, &InstanceScope::kube("argocd"), None)
        };
        objects.iter().map(object).collect()
    }

    fn describe<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<String> {
        objects.map(|object| format!("{} {}", object.value()["apiVersion"].text(), object.key())).collect()
    }

    #[test]
    fn objects_of_one_name_are_kept_apart_by_group_and_kind() {
        let state = state(&[
            ("apps/v1", "Deployment", "web"),
            ("serving.knative.dev/v1", "Service", "web"),
            ("v1", "Service", "web"),
            ("v1", "Service", "db"),
        ]);
        let of_type = |group, kind| describe(state.of_type(&GroupKind::new(group, kind)));
        assert_eq!(state.len(), 4);
        assert_eq!(of_type("apps", "Deployment"), ["apps/v1 Deployment shop/web"]);
        assert_eq!(of_type("", "Service"), ["v1 Service shop/db", "v1 Service shop/web"]);
        assert_eq!(of_type("serving.knative.dev", "Service"), ["serving.knative.dev/v1 Service shop/web"]);
        assert!(of_type("", "Deployment").is_empty());
        assert_eq!(state.of_kind(Kind::Other).count(), 4);
    }

    #[test]
    fn two_versions_of_one_object_have_one_key() {
        let kind = "HorizontalPodAutoscaler";
        assert_eq!(state(&[("autoscaling/v1", kind, "web"), ("autoscaling/v2", kind, "web")]).len(), 1);
    }

    #[test]
    fn managed_kinds_come_first_and_are_found_by_type_too() {
        let state = state(&[
            ("app.k8s.io/v1beta1", "Application", "web"),
            ("argoproj.io/v9", "Application", "api"),
            ("argoproj.io/v1alpha1", "Application", "web"),
            ("v1", "Secret", "web"),
        ]);
        let kinds: Vec<Kind> = state.iter().map(Object::kind).collect();
        assert_eq!(kinds, [Kind::Secret, Kind::Application, Kind::Other, Kind::Other]);
        assert_eq!(
            describe(state.of_type(Kind::Application.group_kind())),
            ["argoproj.io/v1alpha1 Application shop/web", "argoproj.io/v9 Application shop/api"]
        );
    }
}
