//! Applications: their fields, and what Argo CD demands of a spec.

pub mod spec;
