//! Policies that save, and then do harm.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}
