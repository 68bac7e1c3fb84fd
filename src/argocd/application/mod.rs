//! Applications: their fields, and what Argo CD demands of a spec.

pub mod spec;
pub mod status;
mod view;

pub use view::{Application, Destination, RESOURCES_FINALIZER, Source, Tool};
