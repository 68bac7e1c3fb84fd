//! Keeps an Argo CD instance's configuration in Git. The command line is the interface.

mod admission;
mod appset;
mod cel;
mod checks;
mod cli;
mod deployed;
mod diagnostic;
mod export;
mod files;
mod glob;
mod manifest;
mod model;
mod operator;
mod parallel;
mod plan;
mod policy;
mod policy_test;
mod project;
mod rbac;
mod report;
mod rewrite;
mod schema;
mod secret;
mod server;
mod starters;
mod status;
mod target;
mod value;
mod wording;
mod workflow;
mod yaml;

pub use cli::run;
