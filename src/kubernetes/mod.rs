//! What a Kubernetes API server answers, computed offline.

pub mod admission;
pub mod flux;
pub mod policy;
pub mod rbac;
pub mod schema;
