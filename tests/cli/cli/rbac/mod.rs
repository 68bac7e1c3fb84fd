//! `argoplan rbac`.

mod audit;
mod baselines;
mod cluster;
mod questions;
mod watches;
