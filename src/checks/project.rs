//! AppProject gates.

use super::{Review, World};
use crate::diagnostic::Finding;

pub fn of_state(_world: &World) -> Vec<Finding> {
    Vec::new()
}

pub fn of_change(_review: &Review) -> Vec<Finding> {
    Vec::new()
}

#[derive(Default)]
pub struct Deployments;

impl Deployments {
    /// From `--rendered APP=PATH` and `--repo URL=DIR`.
    pub fn load(
        _rendered: &[(String, std::path::PathBuf)],
        _repos: &[(String, std::path::PathBuf)],
        _scope: &crate::model::Scope,
    ) -> anyhow::Result<Self> {
        Ok(Self)
    }
}
