//! Rendering.

mod directory;
mod kustomize;
