//! ValidatingAdmissionPolicies and their bindings: what they say, and whether they can be saved.

mod defaults;

pub use defaults::with_defaults;
