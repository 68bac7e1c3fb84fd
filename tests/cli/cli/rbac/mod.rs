//! `argoplan rbac`.

mod audit;
mod audit_others;
mod can_i;
mod cluster;
mod list;
mod watches;
