//! One side of a change: the instance before it, or after it.

use std::sync::OnceLock;

use super::generator_inputs::GeneratorClusters;
use super::{ApplicationTree, Expansion, Repositories, expansion};
use crate::kubernetes::schema::Schemas;
use crate::model::{InstanceScope, Kind, Object, Platform, State};
use crate::plan::Snapshot;

pub struct Side<'a> {
    /// Live objects and declared ones. Only the latter have an origin, unless the comparison is with files.
    pub state: &'a State,
    /// Objects of the input that the target does not hold.
    pub others: &'a [Object],
    /// How much of the instance is known; see [`Snapshot::shows_all`].
    pub snapshot: &'a Snapshot,
    pub schemas: &'a Schemas,
    pub repositories: Repositories,
    generator_clusters: OnceLock<GeneratorClusters>,
    expansion: OnceLock<Expansion>,
    tree: OnceLock<ApplicationTree>,
}

impl<'a> Side<'a> {
    /// Reads all that the side needs from its checkouts. A side without checkouts has nothing to read, so its tree is
    /// built only when somebody asks for it.
    pub fn render(
        state: &'a State,
        others: &'a [Object],
        snapshot: &'a Snapshot,
        schemas: &'a Schemas,
        repositories: Repositories,
    ) -> Self {
        let (generator_clusters, expansion, tree) = Default::default();
        let side = Self { state, others, snapshot, schemas, repositories, generator_clusters, expansion, tree };
        if side.repositories.has_checkouts() {
            side.tree();
        }
        side
    }

    pub fn scope(&self) -> &InstanceScope {
        &self.snapshot.scope
    }

    pub fn platform(&self) -> Platform {
        self.snapshot.scope.platform
    }

    /// Whether every registered cluster is in the state, so that any other does not exist.
    pub fn shows_clusters(&self) -> bool {
        self.snapshot.shows_all(if self.platform() == Platform::Akuity { Kind::Cluster } else { Kind::Secret })
    }

    /// The Applications that the ApplicationSets of the state generate.
    pub fn expansion(&self) -> &Expansion {
        self.expansion.get_or_init(|| expansion::of_side(self))
    }

    pub fn tree(&self) -> &ApplicationTree {
        self.tree.get_or_init(|| ApplicationTree::new(self))
    }

    /// The state, with the projects, clusters and settings that its Applications deploy.
    pub fn configuration(&self) -> &State {
        self.tree().configuration.as_ref().unwrap_or(self.state)
    }

    pub(super) fn generator_clusters(&self) -> &GeneratorClusters {
        self.generator_clusters.get_or_init(|| GeneratorClusters::new(self))
    }
}
