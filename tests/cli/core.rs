//! The plan, the local store, exports and the output formats.

pub mod backups;
mod consent;
mod drift;
mod export;
pub mod fixtures;
mod formats;
mod gaps;
mod guards;
mod inline_secrets;
mod limits;
mod local;
mod manual;
mod output;
mod pipelines;
mod properties;
mod prune;
pub mod saved_plans;
mod secrets;
mod usage;
