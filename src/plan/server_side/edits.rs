//! The fields that an update changes: who owns them, and whether an apply or a patch can change them.

use std::collections::BTreeMap;

use super::managers::{self, FieldManager, managers_of};
use super::{at, keys_of_both};
use crate::base::value::{FieldPath, Step, Str, Value, value};
use crate::model::{Kind, Object};
use crate::plan::{Snapshot, normal};

const FINALIZERS: [&str; 2] = ["metadata", "finalizers"];

/// One changed field. It may contain secrets in plain text, so it does not implement `Debug`.
#[derive(PartialEq)]
struct Edit {
    path: Vec<Str>,
    old: Option<Value>,
    new: Option<Value>,
    /// False if both sides mean the same.
    is_visible: bool,
}

impl Edit {
    fn keys(&self) -> Vec<&str> {
        self.path.iter().map(Str::as_str).collect()
    }
}

pub struct Edits<'a> {
    live: &'a Object,
    snapshot: &'a Snapshot,
    /// The live object and what it becomes, with their secrets.
    sides: [Value; 2],
    list: Vec<Edit>,
}

/// A JSON patch, with secrets in plain text.
pub struct Patch(pub Vec<Value>);

impl<'a> Edits<'a> {
    pub fn new(live: &'a Object, after: &Object, snapshot: &'a Snapshot) -> Self {
        let sides = [live, after].map(Object::reveal_known);
        let mut edits = Self { live, snapshot, sides: sides.clone(), list: Vec::new() };
        edits.collect(&[], Some(&sides[0]), Some(&sides[1]));
        if !edits.list.is_empty() {
            let [old, new] = [live, after].map(|object| normal::form(object, snapshot.scope.platform));
            let secret_changes = live.secrets() != after.secrets();
            for edit in &mut edits.list {
                let keys = edit.keys();
                edit.is_visible = match keys[..] {
                    ["metadata", "finalizers", _] => true,
                    ["data", ..] if live.kind() == Kind::Secret => true,
                    ["spec", ..] if secret_changes => true,
                    _ => at(&old, &keys) != at(&new, &keys),
                };
            }
        }
        edits
    }

    fn collect(&mut self, path: &[&str], old: Option<&Value>, new: Option<&Value>) {
        let mut push = |path: &[&str], old: Option<&Value>, new: Option<&Value>| {
            let path = path.iter().copied().map(Str::from).collect();
            self.list.push(Edit { path, old: old.cloned(), new: new.cloned(), is_visible: true });
        };
        match (old, new) {
            _ if old == new => {}
            _ if path == FINALIZERS => {
                let [old, new] = [old, new].map(|list| list.map_or(&[][..], Value::items));
                for finalizer in old.iter().chain(new).filter(|item| old.contains(item) != new.contains(item)) {
                    let side = |list: &[Value]| list.contains(finalizer).then_some(finalizer);
                    push(&[path, &[finalizer.text()]].concat(), side(old), side(new));
                }
            }
            (Some(old @ Value::Map(_)), Some(new @ Value::Map(_))) if old.is_empty() || !is_atomic(self.live, path) => {
                for key in keys_of_both(old, new) {
                    self.collect(&[path, &[key]].concat(), old.get(key), new.get(key));
                }
            }
            _ => push(path, old, new),
        }
    }

    fn visible(&self) -> impl Iterator<Item = &Edit> {
        self.list.iter().filter(|edit| edit.is_visible)
    }

    /// The fields that really change.
    pub fn fields(&self) -> Vec<FieldPath> {
        self.visible().map(field).collect()
    }

    /// Whether both change the same fields, from and to the same values.
    pub fn are_same_as(&self, other: &Self) -> bool {
        self.visible().count() == other.visible().count() && self.visible().all(|edit| other.list.contains(edit))
    }

    /// The fields that change, grouped by the other manager that owns them. A field that argoplan co-owns is no
    /// conflict.
    pub fn conflicts(&self) -> BTreeMap<&'a str, Vec<FieldPath>> {
        let is_takeover = managers::is_takeover(self.live, self.snapshot);
        let mut conflicts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for edit in self.visible().filter(|edit| edit.old.is_some()) {
            let (ours, others): (Vec<FieldManager>, Vec<FieldManager>) = (managers_of(self.live, &edit.keys())
                .into_iter())
            .partition(|manager| manager.is_us() || (is_takeover && manager.is_kubectl()));
            let ours: Vec<&Value> = ours.iter().map(|manager| manager.parts).collect();
            for other in others.iter().filter(|other| !is_covered(other.parts, &ours)) {
                conflicts.entry(other.name()).or_default().push(field(edit));
            }
        }
        conflicts.values_mut().for_each(Vec::dedup);
        conflicts
    }

    /// A patch that makes the whole update, if an apply would leave something behind. An apply removes only
    /// the fields that argoplan's earlier applies alone own.
    pub fn patch(&self) -> Option<Patch> {
        let replaces_kubectl = managers::replaces_kubectl(self.live, self.snapshot);
        if !replaces_kubectl && self.list.iter().all(|edit| self.can_be_applied(edit)) {
            return None;
        }
        let [old, new] = &self.sides;
        let mut sections: Vec<Vec<&str>> = self.list.iter().map(Edit::keys).collect();
        sections.iter_mut().for_each(|keys| keys.truncate(if keys[0] == "metadata" { 2 } else { 1 }));
        sections.dedup();
        let operation = |keys: &[&str], new: Option<&Value>| match new {
            Some(new) => value!({"op": "add", "path": format!("/{}", keys.join("/")), "value": new}),
            None => value!({"op": "remove", "path": format!("/{}", keys.join("/"))}),
        };
        let mut operations: Vec<Value> = sections.iter().map(|keys| operation(keys, at(new, keys))).collect();
        // The server takes these as preconditions.
        for keys in [["metadata", "uid"], ["metadata", "resourceVersion"]] {
            operations.push(operation(&keys, at(old, &keys)));
        }
        if replaces_kubectl {
            operations.push(operation(&["metadata", "managedFields"], Some(&managers::without_kubectl(self.live))));
        }
        Some(Patch(operations))
    }

    fn can_be_applied(&self, edit: &Edit) -> bool {
        let keys = edit.keys();
        let owners = managers_of(self.live, &keys);
        let all_owned = |fits: fn(&FieldManager) -> bool| !owners.is_empty() && owners.iter().all(fits);
        match (&edit.old, &edit.new) {
            // An apply that empties a map leaves a null in its place.
            (Some(_), None) if at(&self.sides[1], &keys[..keys.len() - 1]).is_some_and(Value::is_empty) => false,
            (Some(_), None) => all_owned(|manager| manager.is_our_apply()),
            (Some(Value::List(_) | Value::Map(_)), _) if owners.iter().any(|manager| !manager.is_our_apply()) => {
                matches!(edit.old, Some(Value::List(_))) && all_owned(|manager| manager.parts.is_empty())
            }
            (Some(Value::List(_)), _) => !owners.is_empty(),
            _ => true,
        }
    }
}

/// Whether a map has an owner, and is owned only as a whole.
fn is_atomic(live: &Object, path: &[&str]) -> bool {
    let owners = managers_of(live, path);
    path.len() > 1 && !owners.is_empty() && owners.iter().all(|manager| manager.parts.is_empty())
}

/// Whether argoplan owns every part of a field that another manager owns.
fn is_covered(theirs: &Value, ours: &[&Value]) -> bool {
    let covers = |(key, part): (&Str, &Value)| {
        key == "." || is_covered(part, &ours.iter().filter_map(|parts| parts.get(key)).collect::<Vec<_>>())
    };
    !ours.is_empty() && theirs.entries().all(covers)
}

fn field(edit: &Edit) -> FieldPath {
    edit.path.iter().cloned().map(Step::Key).collect()
}
