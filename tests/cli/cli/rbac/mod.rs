//! `argoplan rbac`.

mod audit;
mod can_i;
mod cluster;
mod list;
mod watches;
