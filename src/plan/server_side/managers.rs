//! Which field manager owns which field of a live object, from its `managedFields`.

use super::applied::AppliedLists;
use crate::base::value::{Value, value};
use crate::model::{Category, Kind, Object};
use crate::plan::{SET_LABEL, Snapshot};

/// argoplan's name as a field manager.
pub const MANAGER: &str = "argoplan";

/// The managers that write a whole manifest, as opposed to `kubectl edit` and `kubectl patch`. The last is the
/// server's name for whatever was there before fields were tracked.
const KUBECTL: [&str; 5] =
    ["kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-last-applied", "before-first-apply"];

/// An entry of `managedFields`, narrowed to one field.
#[derive(Clone, Copy)]
pub struct FieldManager<'a> {
    entry: &'a Value,
    /// The subfields that the manager owns. Empty if it owns the field as a whole.
    pub parts: &'a Value,
}

impl<'a> FieldManager<'a> {
    pub fn name(self) -> &'a str {
        self.entry["manager"].text()
    }

    pub fn is_us(self) -> bool {
        self.name() == MANAGER
    }

    /// An apply removes an omitted field only if this entry is its sole owner.
    pub fn is_our_apply(self) -> bool {
        self.is_us() && self.entry["operation"].text() == "Apply"
    }

    pub fn is_kubectl(self) -> bool {
        KUBECTL.contains(&self.name())
    }

    /// Whether this is the controller of the kind, which writes a spec back but never changes what it means. A sync of
    /// a parent Application writes as `argocd-controller`.
    pub fn only_rewrites(self, kind: Kind) -> bool {
        match kind {
            Kind::Application => self.name() == "argocd-application-controller",
            Kind::ApplicationSet => self.name() == "argocd-applicationset-controller",
            _ => false,
        }
    }

    /// It writes the edits of the UI and the CLI, and also starts syncs and issues tokens.
    pub fn is_argocd_server(self) -> bool {
        // `argocd --core` runs the server inside the CLI.
        matches!(self.name(), "argocd-server" | "argocd")
    }
}

/// The managers that own a field or a part of it. A finalizer is addressed as if it were a key of `finalizers`.
pub fn managers_of<'a>(live: &'a Object, path: &[&str]) -> Vec<FieldManager<'a>> {
    let mut steps: Vec<String> = path.iter().map(|key| format!("f:{key}")).collect();
    if let ["metadata", "finalizers", finalizer] = path {
        steps[2] = format!("v:{}", Value::from(*finalizer).to_json());
    }
    let mut spellings = vec![steps.clone()];
    // The server records an applied `stringData` under that name, though it stores `data`.
    if live.kind() == Kind::Secret && path.first() == Some(&"data") {
        steps[0] = "f:stringData".into();
        spellings.push(steps);
    }
    let narrowed = |entry: &'a Value| {
        let follow = |steps: &Vec<String>| steps.iter().try_fold(&entry["fieldsV1"], |node, step| node.get(step));
        Some(FieldManager { entry, parts: spellings.iter().find_map(follow)? })
    };
    entries(live).iter().filter_map(narrowed).collect()
}

fn entries(live: &Object) -> &[Value] {
    live.metadata()["managedFields"].items()
}

fn all_managers(live: &Object) -> impl Iterator<Item = FieldManager<'_>> {
    entries(live).iter().map(|entry| FieldManager { entry, parts: &entry["fieldsV1"] })
}

/// Whether this set has yet to apply the object.
pub fn is_takeover(live: &Object, snapshot: &Snapshot) -> bool {
    !snapshot.is_ours(live) || !was_applied(live)
}

/// Whether argoplan has applied the object, with any `--set`.
pub fn was_applied(live: &Object) -> bool {
    all_managers(live).any(FieldManager::is_our_apply)
}

/// Whether argoplan alone set the field.
pub fn is_only_ours(live: &Object, path: &[&str]) -> bool {
    let owners = managers_of(live, path);
    !owners.is_empty() && owners.into_iter().all(FieldManager::is_us)
}

pub(super) fn is_only_theirs(live: &Object, path: &[&str]) -> bool {
    let owners = managers_of(live, path);
    !owners.is_empty() && !owners.into_iter().any(FieldManager::is_us)
}

/// Lists that someone else set last, and that the record does not vouch for. Unless an apply records them, their next
/// edit in the files would be a conflict.
pub fn unrecorded_lists(live: &Object) -> Vec<String> {
    let owns_spec = |manager: FieldManager| !manager.is_us() && manager.parts.get("f:spec").is_some();
    if !all_managers(live).any(owns_spec) {
        return Vec::new();
    }
    let lists = AppliedLists::of(live);
    lists.unrecorded().filter(|path| is_only_theirs(live, path)).map(|path| path.join(".")).collect()
}

/// Whether argoplan never wrote the object. A copy of a managed object has the set label too.
pub fn is_copy(live: &Object) -> bool {
    !entries(live).is_empty() && !all_managers(live).any(FieldManager::is_us)
}

/// Declared keys that someone else set last, to the value that the files now have. Unless an apply records them as
/// ours again, they would stay when the files drop them.
pub fn unowned_keys(sent: &Object, live: &Object) -> Vec<String> {
    if all_managers(live).all(|manager| manager.is_us() || manager.parts.entries().all(|(key, _)| key == "f:status")) {
        return Vec::new();
    }
    let maps: [(&[&str], &Value); 4] = [
        (&["data"], &sent.value()["data"]),
        (&["data"], &sent.value()["stringData"]),
        (&["metadata", "labels"], sent.labels()),
        (&["metadata", "annotations"], &sent.metadata()["annotations"]),
    ];
    let keys =
        maps.into_iter().flat_map(|(path, map)| map.entries().map(move |(key, _)| [path, &[key.as_str()]].concat()));
    let finalizers = sent.metadata()["finalizers"].strings().map(|finalizer| vec!["metadata", "finalizers", finalizer]);
    keys.chain(finalizers).filter(|path| is_only_theirs(live, path)).map(|path| path.join(".")).collect()
}

/// Argo CD's installation creates these objects, often with kubectl, and keeps keys of its own in them.
pub fn is_shared(live: &Object) -> bool {
    matches!(live.category(), Category::ConfigMaps | Category::SettingsSecrets)
}

/// Whether argoplan's manifest replaces one that kubectl applied.
pub fn replaces_kubectl(live: &Object, snapshot: &Snapshot) -> bool {
    is_takeover(live, snapshot) && !is_shared(live) && all_managers(live).any(FieldManager::is_kubectl)
}

/// `managedFields` without kubectl. An entry for the set label is added, since the server ignores an empty list.
pub fn without_kubectl(live: &Object) -> Value {
    let label = value!({
        "manager": MANAGER, "operation": "Update", "apiVersion": live.value()["apiVersion"], "fieldsType": "FieldsV1",
        "fieldsV1": {"f:metadata": {"f:labels": {format!("f:{SET_LABEL}"): {}}}},
    });
    let stays = |manager: &FieldManager| manager.is_our_apply() || !(manager.is_kubectl() || manager.is_us());
    all_managers(live).filter(stays).map(|manager| manager.entry.clone()).chain([label]).collect()
}

/// The plan's remark for the first apply to an existing object.
pub fn takeover_remark(live: &Object, snapshot: &Snapshot) -> Option<String> {
    let set = snapshot.set().filter(|_| is_takeover(live, snapshot))?;
    Some(match live.labels()[SET_LABEL].as_str().filter(|other| *other != set) {
        Some(other) => format!("set `{set}` takes it over from set `{other}`"),
        None if is_shared(live) => format!("set `{set}` takes over the declared keys; the others stay"),
        None if replaces_kubectl(live, snapshot) => format!("set `{set}` takes it over from kubectl"),
        None => format!("set `{set}` takes it over"),
    })
}
