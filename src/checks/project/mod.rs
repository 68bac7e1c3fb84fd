//! Applications that their AppProject refuses, and the projects themselves.
//!
//! A gate is one restriction of a project, such as `sourceRepos`.

mod blocked;
mod causes;
mod entries;
mod refusals;
mod unseen;

use super::ChangeContext;
use crate::base::diagnostic::Finding;
use crate::workloads::Side;

pub fn of_state(side: &Side) -> Vec<Finding> {
    let mut findings = causes::findings(side);
    findings.extend(entries::of_state(side));
    findings
}

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    let mut findings = entries::of_change(context);
    findings.extend(unseen::of_change(context));
    findings
}
