//! What admission policies say about a plan.

mod mutations;
mod params;
mod policy_changes;
mod verdicts;
mod workloads;
