//! What a Kubernetes API server answers, computed offline.

pub mod admission;
pub mod apis;
pub mod apply;
pub mod builtin;
pub mod custom;
mod exchange;
pub mod flux;
pub mod mutation;
pub mod pods;
pub mod policy;
pub mod problem;
pub mod rbac;
pub mod schema;
pub mod server;
mod stored_objects;
pub mod validation;
