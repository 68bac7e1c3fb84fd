//! ApplicationSets, and the Applications that they generate.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}

pub struct Generated {
    pub set: crate::model::Object,
    pub application: crate::model::Object,
}

#[derive(Default)]
pub struct Expansion {
    pub generated: Vec<Generated>,
    /// What went wrong or was left undetermined. `render --expand` prints these, and stops on an error.
    pub findings: Vec<Finding>,
}

/// Call it through [`World::expansion`], which remembers the result.
pub fn expand(_world: &World) -> Expansion {
    Expansion::default()
}
