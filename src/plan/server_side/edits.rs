//! The fields that an update changes: who owns them, and whether an apply or a patch can change them.

use super::at;
use super::managers::{self, FieldManager, managers_of};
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
    /// Their normal forms. Null if nothing changes.
    forms: [Value; 2],
    list: Vec<Edit>,
}

/// A JSON patch, with secrets in plain text.
pub struct Patch(pub Vec<Value>);

impl<'a> Edits<'a> {
    pub fn new(live: &'a Object, after: &Object, snapshot: &'a Snapshot) -> Self {
        let sides = [live, after].map(Object::reveal_known);
        let mut edits = Self { live, snapshot, sides: sides.clone(), forms: Default::default(), list: Vec::new() };
        edits.collect(&[], Some(&sides[0]), Some(&sides[1]));
        if !edits.list.is_empty() {
            edits.forms = normal::forms([Some(live), Some(after)], snapshot.scope.platform);
            let [old, new] = &edits.forms;
            let secret_changes = live.secrets() != after.secrets();
            for edit in &mut edits.list {
                let keys = edit.keys();
                edit.is_visible = match keys[..] {
                    ["metadata", "finalizers", _] => true,
                    ["data", ..] if live.kind() == Kind::Secret => true,
                    ["spec", ..] if secret_changes => true,
                    _ => at(old, &keys) != at(new, &keys),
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
                for key in old.keys_with(new).map(Str::as_str) {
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

    /// The keys of each field that has a value, and really changes.
    pub(super) fn overwritten(&self) -> impl Iterator<Item = Vec<&str>> {
        self.visible().filter(|edit| edit.old.is_some()).map(Edit::keys)
    }

    pub(super) fn forms(&self) -> &[Value; 2] {
        &self.forms
    }

    /// Whether both change the same fields, from and to the same values. Argo CD may have respelt a spec in between.
    pub fn are_same_as(&self, other: &Self) -> bool {
        let may_be_respelt = self.live.kind().is_argo_cd_resource();
        let is_literal = |edit: &&Edit| !may_be_respelt || edit.path[0] != "spec";
        let [ours, theirs] = [self, other].map(|edits| Vec::from_iter(edits.visible().filter(is_literal)));
        let [our_spec, their_spec] = [self, other].map(|edits| {
            let mut changes = edits.forms[0]["spec"].differences(&edits.forms[1]["spec"]);
            changes.sort_by(|left, right| left.0.cmp(&right.0));
            changes
        });
        ours.len() == theirs.len()
            && ours.iter().all(|edit| theirs.contains(edit))
            && (!may_be_respelt || (our_spec == their_spec && self.live.secrets() == other.live.secrets()))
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

fn field(edit: &Edit) -> FieldPath {
    edit.path.iter().cloned().map(Step::Key).collect()
}
