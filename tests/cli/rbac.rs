//! `argoplan rbac`.
