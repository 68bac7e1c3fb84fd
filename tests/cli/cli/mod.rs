//! Flags, prompts, and the `policy` and `rbac` commands.

mod consent;
mod policy;
mod rbac;
mod usage;
