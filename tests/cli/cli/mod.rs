//! Flags, prompts, and the `policy` and `rbac` commands.

mod policy;
mod rbac;
mod severities;
mod usage;
