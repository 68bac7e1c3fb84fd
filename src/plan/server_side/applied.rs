//! The record of what argoplan applied last, which tells Argo CD's rewrite of a list from a person's edit.
//!
//! A list has one field manager: whoever changed it last. When Argo CD drops a zero value from one item, it takes the
//! whole list, and `managedFields` no longer shows who wrote the rest. So an annotation holds a checksum of what each
//! list meant when it was applied. Credentials are masked first, so a checksum cannot be used to guess one.

use crate::base::files::checksum;
use crate::base::value::{Map, Value};
use crate::model::{Kind, LAST_APPLIED, Masked, Object, Platform};
use crate::plan::{APPLIED_ANNOTATION, normal, tokens};

const CHECKSUM_LENGTH: usize = 16;

/// The text of the annotation: a JSON object from each list's path to its checksum. `None` if there is no list.
pub fn record(object: &Object) -> Option<String> {
    let checksums = checksums(object);
    (!checksums.is_empty()).then(|| checksums.to_json())
}

/// The lists of a live object, held against what was applied.
pub struct AppliedLists {
    applied: Option<Value>,
    live: Value,
}

impl AppliedLists {
    /// Before argoplan's first apply, kubectl's copy of its manifest serves as the record.
    pub fn of(live: &Object) -> Self {
        let parsed = |key| live.annotation(key).map(|text| serde_json::from_str::<Value>(text).unwrap_or_default());
        let of_kubectl = || {
            let manifest = parsed(LAST_APPLIED).filter(|_| !super::managers::was_applied(live))?;
            Some(checksums(&live.with_value(manifest)))
        };
        // Somebody who restores an earlier dump restores its record too, which then vouches for nothing.
        let is_foreign = super::managers::is_only_theirs(live, &["metadata", "annotations", APPLIED_ANNOTATION]);
        let record = if is_foreign { Some(Value::empty_map()) } else { parsed(APPLIED_ANNOTATION) };
        Self { applied: record.or_else(of_kubectl), live: checksums(live) }
    }

    /// Whether the field is a list that Argo CD may rewrite.
    pub fn has(&self, path: &[&str]) -> bool {
        self.live.get(&path.join(".")).is_some()
    }

    /// Whether that list still means what was applied, credentials aside. `None` if there is no record.
    pub fn is_as_applied(&self, path: &[&str]) -> Option<bool> {
        let key = path.join(".");
        self.applied.as_ref().map(|applied| applied[key.as_str()] == self.live[key.as_str()])
    }

    /// The lists that the record does not vouch for.
    pub fn unrecorded(&self) -> impl Iterator<Item = Vec<&str>> {
        let paths = self.live.entries().map(|(key, _)| Vec::from_iter(key.split('.')));
        paths.filter(|path| self.is_as_applied(path) != Some(true))
    }
}

fn checksums(object: &Object) -> Value {
    let mut found = Map::default();
    if object.kind().is_argo_cd_resource() && has_list_of_maps(object.spec()) {
        let mut form = Value::empty_map();
        form.set(&["spec"], normal::form(object, Platform::Kube)["spec"].clone());
        if object.kind() == Kind::AppProject {
            tokens::remove_all(&mut form);
        }
        let masked = Masked::new(object.kind(), &normal::in_order(&form), &Value::Null).before;
        collect("spec", &masked["spec"], &mut found);
    }
    found.into()
}

fn has_list_of_maps(value: &Value) -> bool {
    value.items().iter().any(|item| item.as_map().is_some())
        || value.entries().any(|(_, field)| has_list_of_maps(field))
}

/// Argo CD rewrites neither a list of strings nor a free-form value.
fn collect(path: &str, value: &Value, found: &mut Map) {
    if value.as_list().is_some() && has_list_of_maps(value) {
        found.insert(path.into(), checksum(value.to_json().as_bytes())[..CHECKSUM_LENGTH].into());
    }
    for (key, field) in value.entries().filter(|(key, _)| !normal::FREE_FORM.contains(&key.as_str())) {
        collect(&format!("{path}.{key}"), field, found);
    }
}
