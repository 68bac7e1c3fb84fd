//! Rendering.

mod directory;
mod helm;
mod kustomize;
mod recorded;
mod server;
