//! What a change does to the Applications of each set.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::departures::Departures;
use super::{Instance, NAMES_SHOWN, instance_setting, leaves};
use crate::argocd::settings;
use crate::base::diagnostic::{Finding, Severity, Subject};
use crate::base::rules;
use crate::base::secret::Scrubber;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::{count, some_of};
use crate::checks::{ChangeContext, Side, cascades};
use crate::model::{Key, Kind, Masked, Object, State};
use crate::plan::{Basis, Owner, normal, owner};

const LINES_SHOWN: usize = 50;

/// The Applications of each set, by name.
type Families<'a> = HashMap<Key, BTreeMap<&'a str, &'a Object>>;

/// What the controller does about the sets that stay.
#[derive(Default)]
pub struct SetReview {
    findings: Vec<Finding>,
    /// The Applications that are no longer generated.
    pub deleted: Vec<Object>,
    /// The sets that may delete further ones.
    pub may_delete_more: Vec<Object>,
}

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    review_sets(context).findings
}

pub fn review_sets(context: &ChangeContext) -> SetReview {
    let has_checkouts = context.after.aids.deployments.has_checkouts();
    let has_sets = context.after.state.of_kind(Kind::ApplicationSet).next().is_some();
    if !has_sets || context.snapshot.basis == Basis::Nothing || (context.plan.is_empty() && !has_checkouts) {
        return SetReview::default();
    }
    let (before, after, live) =
        (generated(&context.before), generated(&context.after), live_children(context.before.state));
    let none = BTreeMap::new();
    let [old_clusters, new_clusters] = [&context.before, &context.after].map(|side| Instance::new(side).clusters);
    let clusters_differ = old_clusters != new_clusters;
    let remaining: HashSet<String> = new_clusters.iter().map(|new| normal::in_order(new).to_json()).collect();
    let loses_cluster = old_clusters.iter().any(|old| !remaining.contains(&normal::in_order(old).to_json()));
    let errors = context.after.expansion().findings.iter().filter(|finding| finding.is_error());
    let broken: HashSet<&Subject> = errors.filter_map(|finding| finding.subject.as_ref()).collect();
    let (mut findings, mut deleted, mut may_delete_more) = (Vec::new(), Vec::new(), Vec::new());
    for set in context.after.state.of_kind(Kind::ApplicationSet) {
        let [old, new, live] = [&before, &after, &live].map(|families| families.get(set.key()).unwrap_or(&none));
        let earlier = context.before.state.get(set.key());
        let policy = Powers::of(set, &context.after);
        let is_reselected = earlier.is_some_and(|earlier| selection(earlier) != selection(set));
        let sees_other_clusters = clusters_differ && !leaves(set, "clusters").is_empty();
        let starts_deleting =
            policy.deletes && earlier.is_some_and(|earlier| !Powers::of(earlier, &context.before).deletes);
        let is_known = context.after.expansion().complete.contains(set.key());

        let mut gone = Vec::new();
        let mut old = old.clone();
        if let Some(earlier) = earlier.filter(|_| is_reselected || sees_other_clusters || starts_deleting) {
            if !context.before.expansion().complete.contains(set.key()) {
                old.extend(live);
            }
            if policy.deletes && !broken.contains(&set.subject()) {
                let departures = Departures::of(earlier, set, live, starts_deleting, context);
                let may_delete = loses_cluster || is_reselected || starts_deleting;
                may_delete_more.extend((may_delete && !departures.is_complete).then(|| set.clone()));
                gone = departures.applications;
            }
        }
        if policy.deletes && is_known && !leaves(set, "git").is_empty() {
            let departed: HashSet<&str> = gone.iter().map(Object::name).collect();
            let is_left = |name: &str| !new.contains_key(name) && !departed.contains(name);
            let left: Vec<Object> =
                live.values().filter(|child| is_left(child.name())).map(|child| (*child).clone()).collect();
            findings.extend(dropped_by_checkout(set, &left));
            deleted.extend(left);
        }
        findings.extend(summary(set, &old, new, &gone, policy.updates, context));
        findings.extend(cascade(set, &gone));
        deleted.extend(gone);
    }
    findings.extend(may_delete_more.iter().map(unknown_deletes));
    SetReview { findings, deleted, may_delete_more }
}

fn unknown_deletes(set: &Object) -> Finding {
    let message = "what it selects changes, and argoplan cannot tell which Applications would be deleted";
    let finding = set.finding(&rules::appset::UNDETERMINED, "spec.generators", message).severity(Severity::Warning);
    finding.help("supply what the generators read, or compare with `argocd appset generate`")
}

/// What decides which names a set generates.
fn selection(set: &Object) -> [&Value; 2] {
    [&set.spec()["generators"], &set.spec()["template"]["metadata"]["name"]]
}

fn generated<'a>(side: &'a Side) -> Families<'a> {
    let mut families = Families::new();
    for one in &side.expansion().generated {
        families.entry(one.set.key().clone()).or_default().insert(one.application.name(), &one.application);
    }
    families
}

pub fn live_children(state: &State) -> Families<'_> {
    let mut families = Families::new();
    for application in state.of_kind(Kind::Application) {
        if let Some(Owner::Controller { kind: "ApplicationSet", name }) = owner(application, &State::default()) {
            let set = Key::new(Kind::ApplicationSet, application.namespace(), name);
            families.entry(set).or_default().insert(application.name(), application);
        }
    }
    families
}

/// What the controller may do to a set's Applications, beside creating them.
pub struct Powers {
    pub updates: bool,
    pub deletes: bool,
}

impl Powers {
    /// A policy of the controller wins over the set's, unless it says otherwise.
    pub fn of(set: &Object, side: &Side) -> Self {
        let parameters = settings::cmd_params(side.state, side.scope());
        let akuity = instance_setting(side, "appsetPolicy");
        let general = akuity["policy"].as_str().unwrap_or(parameters["applicationsetcontroller.policy"].text());
        let may_override = general.is_empty()
            || akuity["overridePolicy"].as_bool() == Some(true)
            || parameters["applicationsetcontroller.enable.policy.override"].text() == "true";
        let policy = set.spec()["syncPolicy"]["applicationsSync"].as_str().filter(|_| may_override).unwrap_or(general);
        Self {
            updates: !matches!(policy, "create-only" | "create-delete"),
            deletes: !matches!(policy, "create-only" | "create-update"),
        }
    }
}

fn summary(
    set: &Object,
    old: &BTreeMap<&str, &Object>,
    new: &BTreeMap<&str, &Object>,
    gone: &[Object],
    updates: bool,
    context: &ChangeContext,
) -> Option<Finding> {
    let form = |application: &Object| normal::form(application, context.after.platform());
    let created: Vec<&str> = new.keys().copied().filter(|name| !old.contains_key(name)).collect();
    let mut changed = Vec::new();
    for (name, application) in new.iter().filter(|_| updates) {
        if let Some(earlier) = old.get(name).filter(|earlier| earlier.value() != application.value()) {
            let masked = Masked::new(Kind::Application, &form(earlier), &form(application));
            let mut fields: Vec<String> = masked.before.differences(&masked.after).into_iter().map(describe).collect();
            fields.extend(masked.changed);
            changed.extend((!fields.is_empty()).then_some((*name, fields)));
        }
    }
    let groups = [
        ("create", created),
        ("update", changed.iter().map(|(name, _)| *name).collect()),
        ("delete", gone.iter().map(|application| application.name()).collect()),
    ];
    let clauses = groups.iter().filter(|(_, names)| !names.is_empty());
    let clauses: Vec<String> = clauses.map(|(verb, names)| format!("{verb} {}", some_of(names, NAMES_SHOWN))).collect();
    // A template can put a parameter that is a credential anywhere.
    let versions = context.before.state.get(set.key()).into_iter().chain([set]).filter(|_| !changed.is_empty());
    let scrubber = Scrubber::new(versions.flat_map(Object::hidden_values));
    let line = |(name, fields): &(&str, Vec<String>)| format!("{name}: {}", scrubber.remove_known(&some_of(fields, 3)));
    let lines = changed.iter().take(LINES_SHOWN).map(line);
    let finding = set.finding(&rules::appset::CHANGES, "", format!("its controller will {}", clauses.join("; ")));
    (!clauses.is_empty()).then(|| finding.details(lines).help(rules::appset::CHANGES.fix))
}

/// `spec.source.targetRevision "v1" -> "v2"` for short values, and the path alone for the rest.
fn describe((field, old, new): (FieldPath, &Value, &Value)) -> String {
    let values = format!(" {} -> {}", old.to_json(), new.to_json());
    format!("{field}{}", if values.len() <= 120 { &values } else { "" })
}

fn cascade(set: &Object, gone: &[Object]) -> Option<Finding> {
    let victims: Vec<Subject> =
        gone.iter().filter(|application| cascades(application.metadata())).map(Object::subject).collect();
    let message = format!(
        "{set} stops generating {}, which deletes everything that they deployed: {}",
        count(victims.len(), "Application"),
        some_of(victims.iter().map(|victim| &victim.name), NAMES_SHOWN)
    );
    let help = format!(
        "to keep the workloads, first apply spec.syncPolicy.preserveResourcesOnDeletion: true on its own; \
         to delete them, pass --allow prune/cascade:{}",
        if let [only] = &victims[..] { &only.name } else { set.name() }
    );
    (!victims.is_empty())
        .then(|| set.finding(&rules::prune::CASCADE, "spec.generators", message).affecting(victims).help(help))
}

/// Only a warning, since it is the commit that deletes them, with or without the apply.
fn dropped_by_checkout(set: &Object, gone: &[Object]) -> Option<Finding> {
    let reason = "the checkout no longer gives them, so this happens as soon as its commit reaches Argo CD";
    let help = "to keep the workloads, first apply spec.syncPolicy.preserveResourcesOnDeletion: true";
    Some(cascade(set, gone)?.severity(Severity::Warning).detail(reason).help(help))
}
