//! Edits one admission policy with its bindings, as text, for `argoplan policy`.

pub mod draft;
