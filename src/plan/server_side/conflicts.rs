//! Which of the fields that an update changes hold somebody else's edit.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::applied::AppliedLists;
use super::managers::{self, FieldManager, managers_of};
use super::{Edits, at};
use crate::base::secret::PLACEHOLDER;
use crate::base::value::{FieldPath, Step, Value};
use crate::model::{Kind, Masked, Object};
use crate::plan::{Snapshot, tokens};

/// What an update overwrites in a field that another manager owns, from harmless to certain harm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overwritten {
    /// Argo CD wrote the field, or somebody wrote it back, without changing what it means.
    Rewrite,
    /// A controller wrote the list last, and there is no record to show that nobody edited it before.
    LikelyRewrite,
    /// The list is as it was applied, but the update changes a credential in it, and the record leaves those out.
    Credential,
    /// argocd-server wrote the list last, for a person or for itself, and there is no record to tell which.
    Unrecorded,
    Edit,
}

/// The fields that an update takes from other managers, by what they hold and by manager. Rewrites are left out, and so
/// is a field that argoplan co-owns.
pub fn conflicts<'a>(
    live: &'a Object,
    after: &Object,
    edits: &Edits,
    snapshot: &Snapshot,
) -> BTreeMap<(Overwritten, &'a str), Vec<FieldPath>> {
    let is_takeover = managers::is_takeover(live, snapshot);
    let judge = Judge { live, after, lists: LazyCell::new(|| AppliedLists::of(live)), forms: edits.forms() };
    let mut conflicts: BTreeMap<_, Vec<FieldPath>> = BTreeMap::new();
    for path in edits.overwritten() {
        let (ours, others): (Vec<FieldManager>, Vec<FieldManager>) = (managers_of(live, &path).into_iter())
            .partition(|manager| manager.is_us() || (is_takeover && manager.is_kubectl()));
        let ours: Vec<&Value> = ours.iter().map(|manager| manager.parts).collect();
        for other in others {
            let overwritten = judge.worst(other, &path, other.parts, &ours);
            if overwritten != Overwritten::Rewrite {
                let field = path.iter().map(|key| Step::Key((*key).into())).collect();
                conflicts.entry((overwritten, other.name())).or_default().push(field);
            }
        }
    }
    conflicts.values_mut().for_each(Vec::dedup);
    conflicts
}

struct Judge<'a, F> {
    live: &'a Object,
    after: &'a Object,
    lists: LazyCell<AppliedLists, F>,
    /// The normal forms before and after the update.
    forms: &'a [Value; 2],
}

impl<F: FnOnce() -> AppliedLists> Judge<'_, F> {
    /// Looks at each part of a field that `manager` owns and argoplan does not.
    fn worst(&self, manager: FieldManager, path: &[&str], theirs: &Value, ours: &[&Value]) -> Overwritten {
        let of_parts = theirs.entries().filter(|(key, _)| *key != ".").map(|(key, part)| {
            let ours: Vec<&Value> = ours.iter().filter_map(|parts| parts.get(key)).collect();
            self.worst(manager, &[path, &[key.strip_prefix("f:").unwrap_or(key)]].concat(), part, &ours)
        });
        let of_whole = || if ours.is_empty() { self.field(manager, path) } else { Overwritten::Rewrite };
        of_parts.max().unwrap_or_else(of_whole)
    }

    fn field(&self, manager: FieldManager, path: &[&str]) -> Overwritten {
        let kind = self.live.kind();
        if !kind.is_argo_cd_resource() || path[0] != "spec" {
            return Overwritten::Edit;
        }
        let [old, new] = self.forms;
        let only_rewrites = manager.only_rewrites(kind);
        if !self.lists.has(path) {
            // Go writes some fields even when they are empty.
            let live = at(self.live.value(), path).unwrap_or(&Value::Null);
            let is_blank = live.is_blank() && at(old, path).is_none();
            let is_default = path == ["spec", "project"] && live.text() == "default";
            let is_rewrite = (only_rewrites && (is_blank || is_default)) || (manager.is_argocd_server() && is_blank);
            return if is_rewrite { Overwritten::Rewrite } else { Overwritten::Edit };
        }
        match self.lists.is_as_applied(path) {
            Some(true) if kind == Kind::AppProject && path == ["spec", "roles"] && tokens::adds_any(old, new) => {
                Overwritten::Edit
            }
            Some(true) if self.changes_credential(path) => Overwritten::Credential,
            Some(true) => Overwritten::Rewrite,
            // An apply that leaves no record may have had no such list, and then a person added it.
            None if only_rewrites && at(new, path).is_some() => Overwritten::LikelyRewrite,
            None if only_rewrites || manager.is_argocd_server() => Overwritten::Unrecorded,
            Some(false) | None => Overwritten::Edit,
        }
    }

    fn changes_credential(&self, path: &[&str]) -> bool {
        let [old, new] = self.forms.each_ref().map(|form| {
            let mut only = Value::empty_map();
            only.set(path, at(form, path).cloned().unwrap_or_default());
            only
        });
        // The password of a URL is sealed, and is the same placeholder on both sides.
        let is_replaced = |(label, secret)| self.after.secrets().get(label).is_some_and(|new| new != secret);
        (old.any_string(&|text| text.contains(PLACEHOLDER)) && self.live.secrets().iter().any(is_replaced))
            || !Masked::new(self.live.kind(), &old, &new).changed.is_empty()
    }
}
