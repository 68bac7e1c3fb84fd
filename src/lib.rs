//! Keeps an Argo CD instance's configuration in Git. The command line is the interface.

mod admission;
mod appset;
mod cel;
mod deployed;
mod diagnostic;
mod glob;
mod manifest;
mod model;
mod operator;
mod policy;
mod project;
mod rbac;
mod schema;
mod secret;
mod status;
mod value;
mod wording;
mod yaml;
