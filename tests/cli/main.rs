//! Tests that drive the built binary. The folders have the names of those in `src/`.

mod argocd;
mod authoring;
mod base;
mod checks;
mod cli;
mod end_to_end;
mod input;
mod kubernetes;
mod lang;
mod plan;
mod render;
mod report;
mod repos;
mod repository;
mod rules;
mod serve;
mod support;
mod targets;
mod workloads;
