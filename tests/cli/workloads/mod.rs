//! Repositories, and what Applications deploy from them.

mod against;
mod base;
mod children;
mod deployed;
mod destinations;
mod dry_run;
mod pull_request;
mod recorded;
mod removals;
mod resources;
mod roots;
mod sync_options;
mod tools;
mod unexpanded;
