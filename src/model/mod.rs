//! The objects of an Argo CD instance, and what is known about each kind.

pub mod catalog;
mod category;
mod group_kind;
mod inline;
mod kind;
mod object;
mod platform;
mod seal;
pub mod selector;
mod state;

pub use category::{Category, SECRET_TYPE_LABEL};
pub use group_kind::GroupKind;
pub use inline::{Inline, Masked};
pub use kind::Kind;
pub use object::{Key, Object};
pub use platform::{InstanceScope, Platform};
pub use seal::{AKUITY_CREDENTIALS, LAST_APPLIED, Secrets};
pub use selector::Selector;
pub use state::State;
