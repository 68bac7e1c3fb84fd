//! What admission policies say about a plan.

mod policy_changes;
mod verdicts;
