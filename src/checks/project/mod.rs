//! AppProject gates, and the projects themselves.

mod causes;
mod chain;
mod controls;
mod refusals;
mod tree;
mod unseen;

pub use tree::{ApplicationNode, ApplicationTree, Provenance};

use super::{ChangeContext, Side};
use crate::base::diagnostic::Finding;
pub use crate::workloads::Deployments;

pub fn of_state(side: &Side) -> Vec<Finding> {
    let mut findings = causes::findings(side);
    findings.extend(controls::of_state(side));
    findings
}

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    let mut findings = controls::of_change(context);
    findings.extend(unseen::of_change(context));
    findings
}
