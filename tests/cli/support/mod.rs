//! What the tests share: the sandbox, servers to run against, and manifest builders.

pub mod akuity_mock;
pub mod kube_proxy;
pub mod lab;
pub mod manifests;
pub mod policies;
pub mod projects;
pub mod rbac;
mod sandbox;
pub mod served;

pub use self::sandbox::*;
