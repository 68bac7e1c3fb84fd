//! Finds the roots that cannot be in the same Argo CD, because they give two versions of one object.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::candidate::{Candidate, Form};
use super::reach::Survey;
use crate::model::{Kind, Object};
use crate::repos::parent;

/// For each root, its rivals.
pub type Rivals<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// By kind, namespace and name: each version of an object, after the root that leads to it.
type Versions<'a, 'b> = HashMap<(Kind, &'b str, &'b str), Vec<(&'a str, &'b Object)>>;

pub fn add_rivals<'a>(paths: &[&'a str], survey: &Survey, rivals: &mut Rivals<'a>) {
    let mut versions: Versions<'a, '_> = HashMap::new();
    for (path, candidate) in paths.iter().filter_map(|path| Some((*path, survey.candidates.get(*path)?))) {
        let objects = candidate.objects.iter().chain(survey.descendants.get(path).into_iter().flatten());
        for object in objects.filter(|object| identifies_instance(object)) {
            // Overlays often differ in Argo CD's namespace, and each instance has one `ArgoCD`, whatever its name.
            let namespace = if candidate.form == Form::File { object.namespace() } else { "" };
            let name = if object.kind() == Kind::AkuityInstance { "" } else { object.name() };
            versions.entry((object.kind(), namespace, name)).or_default().push((path, object));
        }
    }
    let content = |object: &Object| (object.key().clone(), object.spec().clone(), object.value()["data"].clone());
    let is_own = |path: &str, object: &Object| survey.candidates[path].objects.iter().any(|own| own.is(object));
    for same_name in versions.values().filter(|same_name| same_name.len() > 1) {
        for ((left, one), (right, other)) in
            same_name.iter().flat_map(|one| same_name.iter().map(move |other| (one, other)))
        {
            // Two overlays with the same Application are two instances. A copy to install by hand is not a second one.
            let is_in_both = || {
                matches!(one.kind(), Kind::Application | Kind::ApplicationSet)
                    && is_own(left, one) == is_own(right, other)
            };
            let are_rivals = left != right && (content(one) != content(other) || is_in_both());
            if are_rivals && !is_duplicate(left, right, paths, &versions, survey) {
                rivals.entry(left).or_default().insert(right);
            }
        }
    }
}

/// Two files of a directory that is applied as a whole, as the other Applications in it show, are a mistake.
fn is_duplicate(left: &str, right: &str, paths: &[&str], versions: &Versions, survey: &Survey) -> bool {
    let file_beside = |path: &str| {
        survey.candidates.get(path).filter(|candidate| candidate.form == Form::File && parent(path) == parent(left))
    };
    let declares_unique = |candidate: &Candidate| {
        let mut keys = candidate.applications().map(|object| (object.kind(), object.namespace(), object.name()));
        keys.any(|key| versions.get(&key).is_some_and(|all| all.len() == 1))
    };
    let Some((one, other)) = file_beside(left).zip(file_beside(right)) else { return false };
    one.objects.iter().any(|object| other.objects.iter().any(|second| second.key() == object.key()))
        && paths.iter().filter_map(|path| file_beside(path)).any(declares_unique)
}

pub fn identifies_instance(object: &Object) -> bool {
    match object.kind() {
        Kind::Application | Kind::ApplicationSet | Kind::AppProject | Kind::AkuityInstance => true,
        Kind::ConfigMap => object.name().starts_with("argocd-"),
        _ => false,
    }
}
