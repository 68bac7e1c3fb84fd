//! Renders a chart with the user's `helm`.

use super::{Job, Rendered, Workspace};
use crate::repos::{Obstacle, Why};

pub fn render(_job: &Job, _workspace: &mut Workspace) -> Rendered {
    Err(Obstacle::unseen(Why::MissingTool, "the source is a Helm chart"))
}
