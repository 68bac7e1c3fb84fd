//! Policies and bindings, as Kubernetes and Akuity check them when they are saved.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}
