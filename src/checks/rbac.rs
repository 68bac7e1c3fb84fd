//! What the reconciling accounts may do.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}
