//! Edits one admission policy with its bindings, as text, for `argoplan policy`.

pub mod binding;
pub mod draft;
pub mod files;
pub mod impact;
pub mod suite;

use crate::model::{Key, Kind, Object, State};

/// The policy `name`, if it exists, and then its bindings.
pub fn policy_and_bindings<'a>(state: &'a State, name: &'a str) -> impl Iterator<Item = &'a Object> + Clone {
    state.policy_and_bindings(&Key::new(Kind::Policy, "", name))
}
