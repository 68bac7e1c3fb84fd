//! Validating and mutating admission policies and their bindings: what they match, and whether the server accepts them.

mod bindings;
mod compile;
mod defaults;
mod idle;
mod matching;
mod resource_rules;
mod validate;

pub use bindings::{bindings_by_policy, deny_binding, missing_binding, missing_policy};
pub use compile::{Compiled, ExpressionId, compile};
pub use defaults::with_defaults;
pub use idle::check_idle;
pub use matching::{Matcher, Operation, Resource};
pub use resource_rules::{ResourceRule, meant_kind, operation_field};
pub use validate::validate;
