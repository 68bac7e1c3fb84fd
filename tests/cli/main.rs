//! Tests that drive the built binary.

mod akuity;
mod cel;
mod core;
mod kube;
mod lab;
mod policies;
mod policy_command;
mod projects;
mod rbac;
mod reading;
mod released;
mod serve;
mod served;
mod support;
