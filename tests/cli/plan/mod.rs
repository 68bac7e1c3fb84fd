//! Comparing, pruning and saved plans.

mod comparison;
mod incomplete_input;
mod properties;
mod prune;
mod saved_plans;
