//! The `akuity`, `kube` and `local` targets.

mod akuity;
pub mod kube;
mod local;
