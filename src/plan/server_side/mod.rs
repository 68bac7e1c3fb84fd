//! The result of a server-side apply, computed from the live object's `managedFields`.
//!
//! A `spec` belongs to the files as a whole, so what someone adds to it is drift. Labels, annotations,
//! finalizers and the keys of ConfigMaps and Secrets are shared, and each stays while another field manager owns it.

mod applied;
mod conflicts;
mod edits;
mod managers;

pub use conflicts::{Overwritten, conflicts};
pub use edits::{Edits, Patch};
pub use managers::{MANAGER, is_copy, is_only_ours, is_takeover, takeover_remark, unowned_keys, unrecorded_lists};

use self::managers::{FieldManager, managers_of};
use super::{APPLIED_ANNOTATION, SET_LABEL, Snapshot, normal, tokens};
use crate::base::value::{Map, Str, Value};
use crate::kubernetes::policy;
use crate::model::LAST_APPLIED;
use crate::model::{Kind, Object, Secrets};

/// The top-level fields that belong to the files as a whole.
const OWNED_WHOLE: [&str; 5] = ["spec", "rules", "aggregationRule", "subjects", "roleRef"];

/// The body of the apply, with the placeholder for each secret.
pub fn manifest(sent: &Object, live: Option<&Object>, snapshot: &Snapshot) -> Value {
    let sent = &tokens::with_issued(sent, live);
    let mut manifest = match sent.kind() {
        // The server would not remove a key that is dropped from `stringData`.
        Kind::Secret => sent.with_secrets(sent.value().clone(), Secrets::new()).reveal_known(),
        _ => sent.value().clone(),
    };
    for (key, _) in sent.value()["data"].entries().filter(|(_, text)| text.is_null()) {
        manifest.set(&["data", key], "");
    }
    for (key, text) in sent.value()["binaryData"].entries().filter(|(_, text)| text.text().contains('\n')) {
        manifest.set(&["binaryData", key], text.text().replace(['\r', '\n'], ""));
    }
    if has_null(&manifest) {
        manifest = without_nulls(&manifest);
    }
    if manifest.get("aggregationRule").is_some() {
        manifest.remove(&["rules"]);
    }
    if !sent.kind().is_namespaced() {
        manifest.remove(&["metadata", "namespace"]);
    }
    if let Some(set) = snapshot.set() {
        manifest.set(&["metadata", "labels", SET_LABEL], set);
        if let Some(record) = applied::record(sent) {
            manifest.set(&["metadata", "annotations", APPLIED_ANNOTATION], record);
        }
    }
    manifest
}

pub fn merge(sent: &Object, live: Option<&Object>, snapshot: &Snapshot) -> Value {
    let mut wanted = manifest(sent, live, snapshot);
    if sent.kind().is_admission() {
        wanted.set(&["spec"], policy::with_defaults(sent.kind(), &wanted["spec"]));
    } else if snapshot.schemas.has_crds() && live.is_none_or(|live| *live.spec() != wanted["spec"]) {
        wanted = snapshot.schemas.prepare(&wanted);
    }
    let mut merged = match live {
        Some(live) => Merge { live, replaces_kubectl: managers::replaces_kubectl(live, snapshot) }.object(&wanted),
        None => wanted,
    };
    if sent.kind() == Kind::Secret && merged["type"].text().is_empty() {
        merged.set(&["type"], "Opaque");
    }
    merged
}

struct Merge<'a> {
    live: &'a Object,
    replaces_kubectl: bool,
}

impl Merge<'_> {
    /// The merged object. Unchanged parts are shared with the live object.
    fn object(&self, wanted: &Value) -> Value {
        let live = self.live.value();
        let mut merged = live.clone();
        let mut put = |path: &[&str], new: Option<Value>| match new {
            new if new.as_ref() == at(live, path) => {}
            Some(new) => merged.set(path, new),
            None => drop(merged.remove(path)),
        };
        for key in live.keys_with(wanted).map(Str::as_str) {
            let new = match (key, wanted.get(key)) {
                ("apiVersion" | "kind" | "metadata" | "status" | "operation", _) => continue,
                ("rules", _) if wanted.get("aggregationRule").is_some() => continue,
                ("data" | "binaryData", _) => self.shared_map(&[key], wanted),
                ("spec", Some(spec)) if !self.live.kind().is_admission() => Some(self.with_defaults(&[key], spec)),
                (_, None) if !OWNED_WHOLE.contains(&key) && self.stays(&[key]) => continue,
                (_, new) => new.cloned(),
            };
            put(&[key], new);
        }
        for path in [["metadata", "labels"], ["metadata", "annotations"]] {
            put(&path, self.shared_map(&path, wanted));
        }
        put(&["metadata", "finalizers"], self.finalizers(&wanted["metadata"]["finalizers"]));
        let owners = ["metadata", "ownerReferences"];
        if at(wanted, &owners).is_some() || (at(live, &owners).is_some() && !self.stays(&owners)) {
            put(&owners, at(wanted, &owners).cloned());
        }
        merged
    }

    /// Whether a shared field survives an apply that omits it.
    fn stays(&self, path: &[&str]) -> bool {
        let owners = managers_of(self.live, path);
        // Argo CD cannot find its settings without the labels that its installation gave them.
        let is_installed = path[0] == "metadata" && managers::is_shared(self.live);
        let was_ours = owners.iter().any(|manager| manager.is_us());
        let kubectl_yields = self.replaces_kubectl || (was_ours && !is_installed);
        // A field that `kubectl edit` or `patch` set, and that the files declared later, is removed with the files'
        // entry.
        let is_kubectl =
            |manager: &FieldManager| manager.is_kubectl() || (was_ours && manager.name().starts_with("kubectl"));
        let keeps = |manager: &FieldManager| !(manager.is_us() || (is_kubectl(manager) && kubectl_yields));
        owners.iter().any(keeps) || (owners.is_empty() && !self.replaces_kubectl)
    }

    fn shared_map(&self, path: &[&str], wanted: &Value) -> Option<Value> {
        let (live, wanted) = (at(self.live.value(), path), at(wanted, path));
        if live == wanted {
            return live.cloned();
        }
        let stays = |key: &str| match key {
            APPLIED_ANNOTATION => false,
            LAST_APPLIED => !self.replaces_kubectl,
            _ => normal::is_server_annotation(key) || self.stays(&[path, &[key]].concat()),
        };
        let mut merged: Map = live.and_then(Value::as_map).cloned().unwrap_or_default();
        merged.retain(|key, _| wanted.is_some_and(|wanted| wanted.get(key).is_some()) || stays(key));
        merged.extend(wanted.into_iter().flat_map(Value::entries).map(|(key, entry)| (key.clone(), entry.clone())));
        (!merged.is_empty()).then(|| merged.into())
    }

    /// Finalizers are a set, so their order is ignored.
    fn finalizers(&self, wanted: &Value) -> Option<Value> {
        let live = self.live.metadata()["finalizers"].items();
        let stays = |finalizer: &&Value| {
            wanted.items().contains(finalizer)
                || normal::is_hook_finalizer(finalizer.text())
                || self.stays(&["metadata", "finalizers", finalizer.text()])
        };
        let added = wanted.items().iter().filter(|finalizer| !live.contains(finalizer));
        Some(live.iter().filter(stays).chain(added).cloned().collect::<Value>()).filter(|merged| !merged.is_empty())
    }

    /// Keeps the live fields that no manager owns. In a map that is owned field by field, those came from a
    /// webhook, or from a default of a CRD that could not be read.
    fn with_defaults(&self, path: &[&str], wanted: &Value) -> Value {
        let live = at(self.live.value(), path).filter(|live| *live != wanted);
        let (Some(Value::Map(live)), Value::Map(_)) = (live, wanted) else {
            return wanted.clone();
        };
        if !managers_of(self.live, path).iter().any(|manager| path.len() == 1 || !manager.parts.is_empty()) {
            return wanted.clone();
        }
        let mut merged = wanted.clone();
        for (key, field) in live.iter() {
            let path = [path, &[key]].concat();
            match wanted.get(key) {
                Some(inner) => merged.set(&[key], self.with_defaults(&path, inner)),
                None if managers_of(self.live, &path).is_empty() => merged.set(&[key], field.clone()),
                None => {}
            }
        }
        merged
    }
}

fn at<'a>(value: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| value.get(key))
}

fn has_null(value: &Value) -> bool {
    value.is_null() || value.items().iter().any(has_null) || value.entries().any(|(_, field)| has_null(field))
}

/// The server drops a null, except inside a free-form value.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(without_nulls).collect(),
        Value::Map(map) => (map.iter().filter(|(_, field)| !field.is_null()))
            .map(|(key, field)| {
                let is_free_form = normal::FREE_FORM.contains(&key.as_str());
                (key.clone(), if is_free_form { field.clone() } else { without_nulls(field) })
            })
            .collect(),
        _ => value.clone(),
    }
}
