//! The Applications that a changed set no longer generates, even where it cannot be expanded in full.

use std::collections::{BTreeMap, HashSet};

use super::{Expansion, Instance, expand_sets, leaves};
use crate::argocd::appset::is_unresolved;
use crate::base::value::{Value, value};
use crate::checks::{ChangeContext, Side};
use crate::model::{Object, Selector};

pub struct Departures {
    /// The live one where there is one, since it has the finalizers that count.
    pub applications: Vec<Object>,
    /// Whether no other goes.
    pub is_complete: bool,
}

impl Departures {
    /// With `takes_orphans`, live children go that the earlier set did not generate either.
    pub fn of(
        earlier: &Object,
        set: &Object,
        live: &BTreeMap<&str, &Object>,
        takes_orphans: bool,
        context: &ChangeContext,
    ) -> Self {
        let (before, after) = (names(earlier, &context.before), names(set, &context.after));
        let (was_known, is_known) = (!before.complete.is_empty(), !after.complete.is_empty());
        let staying: HashSet<&str> = after.generated.iter().map(|one| one.application.name()).collect();

        let mut candidates: BTreeMap<&str, &Object> = BTreeMap::new();
        // A name that a generator in sight has dropped is gone, unless that generator has gone out of sight.
        if is_known || after.templates.len() <= before.templates.len() {
            candidates.extend(before.generated.iter().map(|one| (one.application.name(), &one.application)));
        }
        if is_known && (takes_orphans || !was_known) {
            candidates.extend(live);
        } else if !is_known {
            let (old, new) = (selected_clusters(earlier, &context.before), selected_clusters(set, &context.after));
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

/// Expands no more of the template than decides who is deleted, so that the rest cannot get in the way.
fn names(set: &Object, side: &Side) -> Expansion {
    let mut manifest = set.value().clone();
    let patch = set.spec()["templatePatch"].text();
    let patch_decides = patch.contains("finalizers") || (patch.contains("metadata") && patch.contains("name"));
    if !patch_decides {
        let metadata = &set.spec()["template"]["metadata"];
        let template =
            value!({"metadata": {"name": metadata["name"], "finalizers": metadata["finalizers"]}, "spec": {}});
        manifest.set(&["spec", "template"], template);
        manifest.remove(&["spec", "templatePatch"]);
    }
    expand_sets(side, [&set.with_value(manifest)], &side.expansion().budget)
}

/// `None` if the set has no clusters generator, or if what they select is not known.
fn selected_clusters(set: &Object, side: &Side) -> Option<Vec<Value>> {
    // In a merge, a later generator only overrides parameters.
    if !leaves(set, "merge").is_empty() {
        return None;
    }
    let (generators, instance) = (leaves(set, "clusters"), Instance::new(side));
    let has_tag = generators.iter().any(|generator| generator["selector"].any_string(&is_unresolved));
    let selectors: Vec<Selector> = generators.iter().map(|generator| Selector::new(&generator["selector"])).collect();
    let is_selected =
        |cluster: &&Value| selectors.iter().any(|selector| selector.matches(&cluster["metadata"]["labels"]));
    (instance.knows_clusters && !has_tag && !selectors.is_empty())
        .then(|| instance.clusters.iter().filter(is_selected).cloned().collect())
}

fn is_on(application: &Object, clusters: &[Value]) -> bool {
    let destination = &application.spec()["destination"];
    let names_it = |cluster: &Value, key: &str| !cluster[key].text().is_empty() && destination[key] == cluster[key];
    clusters.iter().any(|cluster| names_it(cluster, "name") || names_it(cluster, "server"))
}
