//! The two kinds of patch that a MutatingAdmissionPolicy applies to an object.

mod apply_configuration;
mod json_patch;
#[cfg(test)]
mod tests;

pub use apply_configuration::apply_configuration;
pub use json_patch::json_patch;
