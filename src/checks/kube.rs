//! What only a cluster has to say about a plan.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}
