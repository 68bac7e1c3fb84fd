//! What a Kubernetes API server answers, worked out offline.

pub mod admission;
pub mod flux;
pub mod policy;
pub mod rbac;
pub mod schema;
