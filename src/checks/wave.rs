//! Sync waves that do not wait.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}
