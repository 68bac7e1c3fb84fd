//! Kubernetes RBAC: what an identity may do, and through which objects.

mod access;
mod aggregation;
mod authorizer;
mod baseline;
mod escalation;
mod identity;
mod misses;
mod objects;
mod permissions;
mod risks;
mod rule;

pub use access::{Access, Grant, Step};
pub use authorizer::Authorizer;
pub use baseline::Baseline;
pub use escalation::{Escalation, Reason};
pub use identity::{ALL_ACCOUNTS, AUTHENTICATED, Identity, Principal};
pub use misses::Miss;
pub use objects::{Binding, Entry, Role, Source, is_binding, is_role, role_of};
pub use permissions::{Permissions, Row};
pub use risks::{Class, Risk};
pub use rule::{ALL, Action, RBAC_GROUP, Rule, Target, describe_scope};
