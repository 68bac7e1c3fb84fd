//! Findings about ApplicationSets and the Applications that they generate.

mod changes;
mod generated;
