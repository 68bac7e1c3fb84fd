//! The `akuity`, `kube` and `local` targets.

mod akuity;
mod kube;
mod local;
