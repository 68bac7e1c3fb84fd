//! The operator's `ArgoCD`.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}

/// What the operator would make, for `render --expand`.
pub fn expand(_world: &World) -> (Vec<crate::model::Object>, Vec<Finding>) {
    (Vec::new(), Vec::new())
}
