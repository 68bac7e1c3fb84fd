//! `argoplan policy`.
