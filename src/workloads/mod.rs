//! What one side of a change deploys: its repositories, its tree of Applications, and their manifests.
//!
//! This is the pipeline's render stage. It is the last stage that reads files.

mod checkout;
mod departures;
mod expansion;
mod generator_inputs;
mod node;
mod render;
mod repositories;
mod set_changes;
mod side;
mod tree;

pub use expansion::{Expansion, Generated, against_set};
pub use node::{ApplicationNode, Provenance};
pub use render::{Manifests, from_status};
pub use repositories::Repositories;
pub use set_changes::{ControllerPolicy, SetChange, live_children, set_changes};
pub use side::Side;
pub use tree::ApplicationTree;

use crate::model::{GroupKind, Object};

/// Empty where the Application's destination decides.
pub fn stated_namespace(object: &Object) -> &str {
    object.metadata()["namespace"].text()
}

pub fn kind_of(object: &Object) -> GroupKind {
    GroupKind::new(object.group(), object.kind_name())
}
