//! What admission policies say about a plan.

mod mutations;
mod params;
mod policy_changes;
pub mod sync_start;
mod verdicts;
mod workloads;
