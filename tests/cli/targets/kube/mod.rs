//! The `kube` target. All but `limits` run against a real API server, which gives the expected values.

mod access;
mod apply_safety;
mod drift;
mod export;
mod faults;
mod limits;
mod ownership;
mod policies;
