//! Builds a kustomization with the user's `kustomize`.

use super::{Job, Rendered, Workspace};
use crate::repos::{Obstacle, Why};

pub fn render(_job: &Job, _workspace: &mut Workspace) -> Rendered {
    Err(Obstacle::unseen(Why::MissingTool, "the source is a kustomization"))
}
