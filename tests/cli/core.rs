//! The plan, the local store, exports and the output formats.

mod drift;
mod export;
pub mod fixtures;
mod formats;
mod limits;
mod local;
mod manual;
mod pipelines;
mod properties;
mod prune;
mod secrets;
mod usage;
