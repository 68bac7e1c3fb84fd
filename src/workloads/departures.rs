//! The Applications that a changed set no longer generates, even where it cannot be expanded in full.

use std::collections::{BTreeMap, HashSet};

use super::expansion::expand_sets;
use super::{Expansion, Side};
use crate::argocd::application::Application;
use crate::argocd::appset::{ApplicationSet, is_unresolved};
use crate::argocd::view::View;
use crate::base::value::{Value, value};
use crate::model::{Object, Selector};

pub struct Departures {
    /// Each in its live version if there is one, since the live finalizers decide whether the delete cascades.
    pub applications: Vec<Object>,
    /// Whether the controller deletes no others.
    pub is_complete: bool,
}

impl Departures {
    /// With `takes_orphans`, the controller also deletes live Applications that the earlier set did not generate.
    pub fn of(
        (earlier, before): (&Object, &Side),
        (set, after): (&Object, &Side),
        live: &BTreeMap<&str, &Object>,
        takes_orphans: bool,
    ) -> Self {
        let (old, new) = (names(earlier, before), names(set, after));
        let (was_known, is_known) = (!old.complete.is_empty(), !new.complete.is_empty());
        let staying: HashSet<&str> = new.generated.iter().map(|one| one.application.name()).collect();

        let mut candidates: BTreeMap<&str, &Object> = BTreeMap::new();
        // A missing name proves a delete only if no generator has become impossible to expand.
        if is_known || new.templates.len() <= old.templates.len() {
            candidates.extend(old.generated.iter().map(|one| (one.application.name(), &one.application)));
        }
        if is_known && (takes_orphans || !was_known) {
            candidates.extend(live);
        } else if !is_known {
            let (old, new) = (selected_clusters(earlier, before), selected_clusters(set, after));
            let is_stranded = |child: &Object| new.as_ref().is_some_and(|new| !is_on(child, new));
            let was_selected = |child: &Object| old.as_ref().is_some_and(|old| is_on(child, old));
            candidates.extend(live.iter().filter(|(_, child)| was_selected(child) && is_stranded(child)));
        }
        let gone = candidates.into_iter().filter(|(name, _)| !staying.contains(name));
        Self {
            applications: gone.map(|(name, application)| (*live.get(name).unwrap_or(&application)).clone()).collect(),
            is_complete: is_known && (was_known || !live.is_empty()),
        }
    }
}

/// Expands only the template's name and finalizers, so that a fault elsewhere in it hides no delete.
fn names(set: &Object, side: &Side) -> Expansion {
    let mut manifest = set.value().clone();
    let patch = ApplicationSet::of(set).template_patch().unwrap_or_default();
    let patch_decides = patch.contains("finalizers") || (patch.contains("metadata") && patch.contains("name"));
    if !patch_decides {
        let full = ApplicationSet::of(set).template();
        let template = value!({"metadata": {"name": full.name(), "finalizers": full.finalizers().value()}, "spec": {}});
        manifest.set(&["spec", "template"], template);
        manifest.remove(&["spec", "templatePatch"]);
    }
    expand_sets(side, [&set.with_value(manifest)], &side.expansion().budget)
}

/// `None` if the set has no clusters generator, or if its selection is not known.
fn selected_clusters(set: &Object, side: &Side) -> Option<Vec<Value>> {
    // In a merge, a later generator only overrides parameters.
    if !ApplicationSet::of(set).generators_of_type("merge").is_empty() {
        return None;
    }
    let (generators, clusters) = (ApplicationSet::of(set).generators_of_type("clusters"), side.generator_clusters());
    let has_tag = generators.iter().any(|generator| generator["selector"].any_string(&is_unresolved));
    let selectors: Vec<Selector> = generators.iter().map(|generator| Selector::new(&generator["selector"])).collect();
    let is_selected =
        |cluster: &&Value| selectors.iter().any(|selector| selector.matches(&cluster["metadata"]["labels"]));
    (clusters.are_known && !has_tag && !selectors.is_empty())
        .then(|| clusters.parameters.iter().filter(is_selected).cloned().collect())
}

fn is_on(application: &Object, clusters: &[Value]) -> bool {
    let destination = Application::of(application).destination();
    let names_it = |given: Option<&str>, known: &Value| given.is_some() && given == known.as_str();
    clusters.iter().any(|cluster| {
        names_it(destination.name(), &cluster["name"]) || names_it(destination.server(), &cluster["server"])
    })
}
