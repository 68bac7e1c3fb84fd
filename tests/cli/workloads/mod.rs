//! Repositories, and what Applications deploy from them.

mod against;
mod base;
mod children;
mod deployed;
mod pull_request;
mod removals;
mod resources;
mod roots;
mod tools;
mod unexpanded;
