//! Kubernetes RBAC: what an identity may do, and through which objects.

mod catalog;

pub use catalog::{Catalog, Resource};
