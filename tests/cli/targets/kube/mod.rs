//! The `kube` target. All but `without_cluster` run against a real API server, which gives the expected values.

mod access;
mod apply_safety;
mod drift;
mod export;
mod failures;
mod mutating_policies;
mod ownership;
mod policies;
mod rewrites;
mod without_cluster;
