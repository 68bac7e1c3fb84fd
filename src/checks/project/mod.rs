//! AppProject gates, and the projects themselves.

mod causes;
mod chain;
mod controls;
mod refusals;
mod survey;
mod unseen;

pub use survey::{Role, Site, Survey};

use super::{Review, World};
use crate::base::diagnostic::Finding;
pub use crate::workloads::Deployments;

pub fn of_state(world: &World) -> Vec<Finding> {
    let mut findings = causes::findings(world);
    findings.extend(controls::of_state(world));
    findings
}

pub fn of_change(review: &Review) -> Vec<Finding> {
    let mut findings = controls::of_change(review);
    findings.extend(unseen::of_change(review));
    findings
}
