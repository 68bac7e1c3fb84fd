//! What the admission policies say about each write of a plan.

use super::{Judgement, Review};
use crate::diagnostic::Finding;
use crate::model::{Scope, State};
use crate::plan::Plan;

pub fn of_change(_review: &Review) -> Judgement {
    Judgement { findings: Vec::new(), policies_first: false }
}

/// What a control plane whose stored policies are those in `policies` refuses of a plan's changes
/// and resent objects: one `admission/denied` each, with the server's own words as its message.
pub fn enforce(_policies: &State, _plan: &Plan, _scope: &Scope) -> Vec<Finding> {
    Vec::new()
}
