//! The results of `argoplan policy` as text and as JSON.

pub mod impact;
