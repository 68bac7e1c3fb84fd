//! What a check of a change gets to see.

use crate::input::{Gap, Input};
use crate::model::Category;
use crate::plan::{Plan, Prune, Snapshot};
use crate::workloads::{Removal, SetChange, Side, WorkloadDiff};

/// A change, with all that earlier stages have read. Plain `validate` checks the creation of everything.
pub struct ChangeContext<'a> {
    pub input: &'a Input,
    /// Where the input may lack objects by accident. Empty unless the plan deletes something.
    pub gaps: &'a [Gap],
    pub snapshot: &'a Snapshot,
    pub prune: &'a Prune,
    pub plan: &'a Plan,
    pub before: Side<'a>,
    pub after: Side<'a>,
    /// Set where the checkouts of `before` only stand in for its own.
    pub before_without_checkouts: Option<Side<'a>>,
    pub set_changes: Vec<SetChange>,
    pub removals: Vec<Removal>,
    /// Set if the comparison is with files.
    pub workloads: Option<WorkloadDiff>,
}

impl ChangeContext<'_> {
    /// Whether the target is asked to prune a category of which it does not show every object.
    pub fn prunes_unseen(&self, category: Category) -> bool {
        self.plan.pruned.contains(&category)
            && self.snapshot.hides_credentials()
            && self.snapshot.why_unlisted(category).is_some()
    }
}
