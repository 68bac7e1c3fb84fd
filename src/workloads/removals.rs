//! The objects of Argo CD's, such as Applications and projects, that a parent no longer deploys.

use std::collections::{HashMap, HashSet};

use super::{ApplicationNode, Side};
use crate::model::{Key, Kind, Object};
use crate::plan::{Basis, Owner, owner};

pub struct Removal {
    pub object: Object,
    /// The Application that deployed it, as it is after the change.
    pub parent: Object,
    /// Whether Argo CD deletes it unasked. Otherwise it stays until somebody syncs the parent with pruning.
    pub is_automatic: bool,
}

/// Only what is certain: a parent that cannot be rendered after the change removes nothing.
pub fn removals(before: &Side, after: &Side) -> Vec<Removal> {
    let tree = after.tree();
    let rendered = tree.nodes.iter().filter(|node| node.manifests.is_complete && !node.is_template());
    let parents: HashMap<&str, &ApplicationNode> = rendered.map(|node| (node.application.name(), node)).collect();
    if parents.is_empty() || after.snapshot.basis == Basis::Nothing {
        return Vec::new();
    }
    let mut children: Vec<(&Object, &str)> = Vec::new();
    if after.snapshot.basis == Basis::Server {
        let live = before
            .state
            .iter()
            .filter(|object| matches!(object.kind(), Kind::Application | Kind::ApplicationSet | Kind::AppProject));
        // Only the annotation is sure: Helm charts set the tracking label too.
        children.extend(live.filter_map(|object| match owner(object, &Default::default()) {
            Some(Owner::Parent(parent)) => Some((object, parent)),
            _ => None,
        }));
    }
    let earlier = before.tree();
    children.extend(earlier.deployed.iter().map(|one| (&one.object, earlier.nodes[one.parent].application.name())));

    // A child that moves to another parent stays, and so does one that a parent deploys to a cluster of unknown name.
    let mut settled: HashSet<&Key> =
        tree.deployed.iter().map(|one| &one.object).chain(&tree.foreign).map(Object::key).collect();
    let removal = |(object, parent): (&'_ Object, &str)| {
        let parent = parents.get(parent)?;
        // A checkout of some other revision says nothing about a parent that the change leaves alone.
        let is_unchanged =
            before.state.get(parent.application.key()).is_some_and(|old| old.spec() == parent.application.spec());
        if is_unchanged
            && !parent.view().sources().all(|source| after.repositories.shows_revision_of(source))
            && !after.repositories.has_base()
        {
            return None;
        }
        let options = object.annotation("argocd.argoproj.io/sync-options").unwrap_or_default();
        let options = options.split(',').map(str::trim).chain(parent.view().sync_policy().options().strings());
        let prune = options.filter_map(|option| option.strip_prefix("Prune=")).next();
        let automated = parent.view().sync_policy().automated().filter(|automated| automated.enabled() != Some(false));
        let is_automatic = automated.is_some_and(|automated| automated.prune()) && prune != Some("confirm");
        (prune != Some("false")).then(|| Removal {
            object: object.clone(),
            parent: parent.application.clone(),
            is_automatic,
        })
    };
    children.into_iter().filter(|(object, _)| settled.insert(object.key())).filter_map(removal).collect()
}
