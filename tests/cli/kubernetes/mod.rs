//! What the Kubernetes API server would answer.

mod admission;
mod rbac;
mod schema;
