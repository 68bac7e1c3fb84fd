//! Comparing, pruning and saved plans.

mod comparison;
mod incomplete_input;
mod properties;
mod prune;
pub mod saved_plans;
