//! What a check gets to see.

use std::sync::OnceLock;

use super::appset::{self, Expansion, GeneratorClusters};
use super::project::Deployments;
use crate::input::{Gap, Input};
use crate::kubernetes::schema::Schemas;
use crate::model::{Category, Object, Platform, Scope, State};
use crate::plan::{Plan, Prune, Snapshot};

/// What the user supplies beside the manifests.
#[derive(Default)]
pub struct Aids {
    pub schemas: Schemas,
    /// `--rendered` and `--repo`.
    pub deployments: Deployments,
}

/// One state of the instance: before the change, or after it.
pub struct Side<'a> {
    /// Live objects and declared ones. Only the latter have an origin, unless the comparison is with files.
    pub state: &'a State,
    /// Objects of the input that the target does not hold.
    pub others: &'a [Object],
    /// How much of the instance is known; see [`Snapshot::shows_all`].
    pub snapshot: &'a Snapshot,
    pub aids: &'a Aids,
    expansion: OnceLock<Expansion>,
    /// What the `clusters` generator sees.
    pub(super) generator_clusters: OnceLock<GeneratorClusters>,
}

impl<'a> Side<'a> {
    pub fn new(state: &'a State, others: &'a [Object], snapshot: &'a Snapshot, aids: &'a Aids) -> Self {
        Self { state, others, snapshot, aids, expansion: OnceLock::new(), generator_clusters: OnceLock::new() }
    }

    pub fn scope(&self) -> &Scope {
        &self.snapshot.scope
    }

    pub fn platform(&self) -> Platform {
        self.snapshot.scope.platform
    }

    /// Whether this is the instance as it was found.
    pub fn is_before(&self) -> bool {
        std::ptr::eq(self.state, &self.snapshot.state)
    }

    /// The Applications that the ApplicationSets generate.
    pub fn expansion(&self) -> &Expansion {
        self.expansion.get_or_init(|| appset::expand(self))
    }
}

/// A change under review. Plain `validate` reviews the creation of everything in an empty world.
pub struct ChangeContext<'a> {
    pub input: &'a Input,
    /// Where the input may lack objects by accident. Empty unless the plan deletes something.
    pub gaps: &'a [Gap],
    pub snapshot: &'a Snapshot,
    pub prune: &'a Prune,
    pub plan: &'a Plan,
    pub before: Side<'a>,
    pub after: Side<'a>,
}

impl<'a> ChangeContext<'a> {
    pub fn new(
        input: &'a Input,
        gaps: &'a [Gap],
        snapshot: &'a Snapshot,
        prune: &'a Prune,
        plan: &'a Plan,
        aids: &'a Aids,
    ) -> Self {
        let before = Side::new(&snapshot.state, &input.others, snapshot, aids);
        let after = Side::new(&plan.after, &input.others, snapshot, aids);
        Self { input, gaps, snapshot, prune, plan, before, after }
    }

    /// Whether the target is asked to prune a category of which it does not show every object.
    pub fn prunes_unseen(&self, category: Category) -> bool {
        self.plan.pruned.contains(&category)
            && self.snapshot.hides_credentials()
            && self.snapshot.why_unlisted(category).is_some()
    }
}
