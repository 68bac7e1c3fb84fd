//! What the ApplicationSet controller does to each set's Applications between two sides.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::departures::Departures;
use super::generator_inputs::instance_setting;
use super::{Side, assumed};
use crate::argocd::appset::ApplicationSet;
use crate::argocd::settings;
use crate::argocd::view::View;
use crate::base::value::Value;
use crate::model::{Key, Kind, Object, State};
use crate::plan::{Basis, Owner, Plan, normal, owner};

/// The Applications of each set, by name.
type ApplicationsBySet<'a> = HashMap<Key, BTreeMap<&'a str, &'a Object>>;

/// What happens to the Applications of one set that exists after the change.
pub struct SetChange {
    pub set: Object,
    pub created: Vec<Object>,
    /// Each before and after.
    pub updated: Vec<(Object, Object)>,
    /// The Applications that the apply makes the controller delete.
    pub deleted: Vec<Object>,
    /// The live Applications that a git generator no longer finds in the checkout. The commit deletes them.
    pub dropped_by_checkout: Vec<Object>,
    /// Whether the controller may delete further Applications, which cannot be named offline.
    pub may_delete_more: bool,
}

pub fn set_changes(before: &Side, after: &Side, plan: &Plan) -> Vec<SetChange> {
    let mut sets = after.configuration().of_kind(Kind::ApplicationSet).peekable();
    let is_unchanged = plan.is_empty() && after.repositories.is_empty();
    if sets.peek().is_none() || after.snapshot.basis == Basis::Nothing || is_unchanged {
        return Vec::new();
    }
    let by_set = [generated(before), generated(after), live_children(before.state)];
    let none = BTreeMap::new();
    let [old_clusters, new_clusters] =
        [before.generator_clusters(), after.generator_clusters()].map(|all| &all.parameters);
    let clusters_differ = old_clusters != new_clusters;
    let remaining: HashSet<String> = new_clusters.iter().map(|new| normal::in_order(new).to_json()).collect();
    let loses_cluster = old_clusters.iter().any(|old| !remaining.contains(&normal::in_order(old).to_json()));
    let errors = after.expansions().into_iter().flat_map(|all| &all.problems).filter(|(_, problem)| problem.is_error());
    let broken: HashSet<&Key> = errors.map(|(set, _)| set.key()).collect();

    let change = |set: &Object| {
        let [old, new, live] = by_set.each_ref().map(|applications| applications.get(set.key()).unwrap_or(&none));
        let earlier = before.configuration().get(set.key());
        let policy = ControllerPolicy::of(set, after);
        let is_reselected = earlier.is_some_and(|earlier| selection(earlier) != selection(set));
        let sees_other_clusters = clusters_differ && !ApplicationSet::of(set).generators_of_type("clusters").is_empty();
        let starts_deleting =
            policy.deletes && earlier.is_some_and(|earlier| !ControllerPolicy::of(earlier, before).deletes);

        let sees_other_files = after.repositories.has_base()
            && !ApplicationSet::of(set).generators_of_type("git").is_empty()
            && old.keys().any(|name| !new.contains_key(name));
        let may_lose_some = is_reselected || sees_other_clusters || sees_other_files || starts_deleting;

        let (mut old, mut deleted, mut may_delete_more) = (old.clone(), Vec::new(), false);
        if let Some(earlier) = earlier.filter(|_| may_lose_some) {
            if !before.is_expanded(set.key()) {
                old.extend(live);
            }
            if policy.deletes && !broken.contains(set.key()) {
                let departures = Departures::of((earlier, before), (set, after), live, starts_deleting);
                let may_rename =
                    || !after.repositories.has_base() || !assumed::keeps_names((earlier, before), (set, after));
                may_delete_more =
                    !departures.is_complete && (loses_cluster || starts_deleting || (is_reselected && may_rename()));
                deleted = departures.applications;
            }
        }
        let mut dropped_by_checkout = Vec::new();
        let is_known = after.is_expanded(set.key());
        if policy.deletes && is_known && !ApplicationSet::of(set).generators_of_type("git").is_empty() {
            let departed: HashSet<&str> = deleted.iter().map(Object::name).collect();
            let dropped = live.iter().filter(|(name, _)| !new.contains_key(*name) && !departed.contains(*name));
            dropped_by_checkout.extend(dropped.map(|(_, application)| (*application).clone()));
        }
        let (mut created, mut updated) = (Vec::new(), Vec::new());
        for (name, &application) in new {
            match old.get(name) {
                None => created.push(application.clone()),
                Some(&earlier) if policy.updates && earlier.value() != application.value() => {
                    updated.push((earlier.clone(), application.clone()));
                }
                Some(_) => {}
            }
        }
        SetChange { set: set.clone(), created, updated, deleted, dropped_by_checkout, may_delete_more }
    };
    sets.map(change).collect()
}

/// The parts of a set that decide which names it generates.
fn selection(set: &Object) -> (&Value, &str) {
    let set = ApplicationSet::of(set);
    (set.generators().value(), set.template().name())
}

fn generated<'a>(side: &'a Side) -> ApplicationsBySet<'a> {
    let mut by_set = ApplicationsBySet::new();
    for one in side.expansions().into_iter().flat_map(|all| &all.generated) {
        by_set.entry(one.set.key().clone()).or_default().insert(one.application.name(), &one.application);
    }
    by_set
}

/// The stored Applications that each set owns.
pub fn live_children(state: &State) -> ApplicationsBySet<'_> {
    let mut by_set = ApplicationsBySet::new();
    for application in state.of_kind(Kind::Application) {
        if let Some(Owner::Controller { kind: "ApplicationSet", name }) = owner(application, &State::default()) {
            let set = Key::new(Kind::ApplicationSet, application.namespace(), name);
            by_set.entry(set).or_default().insert(application.name(), application);
        }
    }
    by_set
}

/// What the controller may do to a set's Applications, beside creating them.
pub struct ControllerPolicy {
    pub updates: bool,
    pub deletes: bool,
}

impl ControllerPolicy {
    /// The controller's `--policy` wins over a set's `applicationsSync`, unless overriding is enabled.
    pub fn of(set: &Object, side: &Side) -> Self {
        let parameters = settings::cmd_params(side.settings_state(), side.scope());
        let akuity = instance_setting(side, "appsetPolicy");
        let general = akuity["policy"].as_str().unwrap_or(parameters["applicationsetcontroller.policy"].text());
        let may_override = general.is_empty()
            || akuity["overridePolicy"].as_bool() == Some(true)
            || parameters["applicationsetcontroller.enable.policy.override"].text() == "true";
        let policy =
            ApplicationSet::of(set).sync_policy().applications_sync().filter(|_| may_override).unwrap_or(general);
        Self {
            updates: !matches!(policy, "create-only" | "create-delete"),
            deletes: !matches!(policy, "create-only" | "create-update"),
        }
    }
}
