//! Compares a new export with the plan, because the response to an apply says nothing about single objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::base::secret::Sealed;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::some_of;
use crate::model::{Category, Key, Kind, Object, Platform, State};
use crate::plan::{Action, Change, Plan, Prune, Snapshot, normal, owner};

pub enum Verification {
    Confirmed,
    /// A finalizer delays the deletion.
    Terminating,
    /// A secret that Akuity hides.
    Hidden,
    Mismatch(Box<Finding>),
}

impl Verification {
    pub fn finding(&self, change: &Change) -> Option<Finding> {
        match self {
            Self::Mismatch(finding) => Some((**finding).clone()),
            Self::Terminating => {
                let finding = change.object.finding(
                    &rules::target::STILL_DELETING,
                    "",
                    format!("{} is still being deleted", change.key()),
                );
                Some(
                    finding
                        .cause(Layer::Object, "a finalizer delays the deletion")
                        .help(rules::target::STILL_DELETING.fix),
                )
            }
            Self::Confirmed | Self::Hidden => None,
        }
    }
}

/// One for each of the plan's changes.
pub fn verifications(plan: &Plan, now: &Snapshot) -> Vec<Verification> {
    let sent = plan.changes.iter().filter(|change| change.action != Action::Delete).map(|change| change.object.clone());
    let again = Plan::new(&sent.collect(), now, &Prune::default());
    let left: BTreeMap<&Key, &Change> = again.changes.iter().map(|change| (change.key(), change)).collect();
    let verification = |change: &Change| {
        let mismatch = |field: FieldPath, cause: &str, what: String| {
            let finding = change.object.finding(&rules::target::NOT_LANDED, field, format!("{} {what}", change.key()));
            Verification::Mismatch(finding.cause(Layer::Object, cause).help(rules::target::NOT_LANDED.fix).into())
        };
        match (change.action, now.state.get(change.key())) {
            (Action::Write, _) => Verification::Hidden,
            (Action::Delete, None) => Verification::Confirmed,
            (Action::Delete, Some(live)) if is_terminating(live) => Verification::Terminating,
            (Action::Delete, Some(_)) => {
                mismatch(FieldPath::root(), "objects were not deleted", "was not deleted".into())
            }
            (_, None) if !left.contains_key(change.key()) => Verification::Confirmed,
            (_, None) => mismatch(
                FieldPath::root(),
                "objects were not stored",
                "was accepted, but is not in the instance's export".into(),
            ),
            (_, Some(_)) => {
                let fields = left.get(change.key()).map(|left| differing_fields(left, now)).unwrap_or_default();
                let what = format!("differs from what was sent in {}", some_of(&fields, 5));
                let first = fields.into_iter().next();
                first.map_or(Verification::Confirmed, |field| mismatch(field, "objects were stored differently", what))
            }
        }
    };
    plan.changes.iter().map(verification).collect()
}

/// An export may omit `deletionTimestamp`, so a finalizer on a deleted object also counts.
fn is_terminating(live: &Object) -> bool {
    !live.metadata()["deletionTimestamp"].is_null() || !live.metadata()["finalizers"].is_empty()
}

fn differing_fields(left: &Change, now: &Snapshot) -> Vec<FieldPath> {
    let (Action::Update, Some(live), Some(wanted)) = (left.action, &left.before, &left.after) else {
        return Vec::new();
    };
    let form = |object| now.visible_form(object);
    let mut fields = Vec::new();
    collect_differences(&form(live), &form(wanted), FieldPath::root(), &mut fields);
    let has_changed =
        |(label, secret): (_, &Sealed)| live.secrets().get(label).and_then(|old| old.same_as(secret)) == Some(false);
    if fields.is_empty() && wanted.secrets().iter().any(has_changed) {
        fields.push("spec".into());
    }
    fields
}

fn collect_differences(live: &Value, wanted: &Value, path: FieldPath, fields: &mut Vec<FieldPath>) {
    if live.as_map().is_some() && wanted.as_map().is_some() {
        let keys: BTreeSet<_> = live.entries().chain(wanted.entries()).map(|(key, _)| key.as_str()).collect();
        keys.into_iter().for_each(|key| collect_differences(&live[key], &wanted[key], path.key(key), fields));
    } else if live != wanted {
        fields.push(path);
    }
}

/// Objects and ConfigMap keys that are gone, though the plan keeps them.
pub fn losses(plan: &Plan, before: &State, now: &State) -> Vec<Finding> {
    let changed = plan.changed_keys();
    // A changed ApplicationSet or parent Application may have deleted the objects that it owned.
    let owners: BTreeSet<String> = changed.iter().map(|key| format!("{} {}", key.kind.name(), key.name)).collect();
    let mut findings = Vec::new();
    for object in before.iter().filter(|object| object.kind() != Kind::Secret && plan.after.contains(object.key())) {
        let (message, is_our_doing) = match now.get(object.key()) {
            live if object.kind() == Kind::ConfigMap => match lost_keys(object, live, plan) {
                keys if keys.is_empty() => continue,
                keys => (format!("{object} has lost {}", some_of(keys, 10)), changed.contains(object.key())),
            },
            None if !changed.contains(object.key())
                && owner(object, before).is_none_or(|owner| !owners.contains(&owner.to_string())) =>
            {
                (format!("{object} is gone"), plan.pruned.contains(&object.category()))
            }
            _ => continue,
        };
        let severity = if is_our_doing { Severity::Error } else { Severity::Warning };
        let finding = object.finding(&rules::target::WENT_MISSING, "", message).severity(severity);
        findings.push(
            finding
                .cause(Layer::Object, "gone after the apply, although the plan does not delete them")
                .help(rules::target::WENT_MISSING.fix),
        );
    }
    findings
}

fn lost_keys(before: &Object, now: Option<&Object>, plan: &Plan) -> Vec<String> {
    let form =
        |object: Option<&Object>| object.map(|object| normal::form(object, Platform::Akuity)).unwrap_or_default();
    let (planned, now, before) = (form(plan.after.get(before.key())), form(now), form(Some(before)));
    let keys = before["data"].entries().map(|(key, _)| key.to_string());
    keys.filter(|key| planned["data"].get(key).is_some() && now["data"].get(key).is_none()).collect()
}

/// The objects that were created or changed after the plan, and that a prune would delete or overwrite.
pub fn changed_since_plan(
    category: Category,
    plan: &Plan,
    declared: &State,
    before: &State,
    now: &State,
) -> BTreeSet<Key> {
    let essence = |object: &Object| (normal::form(object, Platform::Akuity), object.metadata()["uid"].clone());
    let is_as_before = |key: &Key| before.get(key).map(essence) == now.get(key).map(essence);
    let actions: BTreeMap<&Key, Action> = plan.changes.iter().map(|change| (change.key(), change.action)).collect();
    let is_foreseen = |object: &&Object| match (actions.get(object.key()), now.get(object.key())) {
        (Some(Action::Delete), Some(live)) => {
            !live.metadata()["deletionTimestamp"].is_null()
                || (is_as_before(object.key()) && owner(live, now).is_none())
        }
        (Some(_), _) => true,
        (None, _) if declared.contains(object.key()) => is_as_before(object.key()),
        // The prune request sends these back unchanged.
        (None, _) => before.contains(object.key()) || owner(object, now).is_some(),
    };
    let objects = before.iter().chain(now.iter()).filter(|object| object.category() == category);
    objects.filter(|object| !is_foreseen(object)).map(|object| object.key().clone()).collect()
}
