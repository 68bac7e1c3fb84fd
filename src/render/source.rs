//! Finds a source's files, applies its override files, and chooses its tool.

use super::variables::Variables;
use super::{Job, Rendered, Request, Workspace, directory, helm, kustomize};
use crate::argocd::application::Tool;
use crate::repos::{Obstacle, PathKind, Why, join};

pub fn render(request: Request, workspace: &mut Workspace) -> Rendered {
    let source = request.source;
    if source.chart().is_some() {
        return Err(Obstacle::unseen(Why::NotFetched, "the chart is not in the cache"));
    }
    let checkout =
        request.checkouts.get(source.repo_url().unwrap_or_default(), source.revision().unwrap_or_default())?;
    let written = source.path().unwrap_or_default();
    let unreadable = |reason: &str| Obstacle::unreadable(format!("{written}: {reason}")).field("path");
    let path = join("", written).filter(|_| !written.starts_with('/'));
    let path = path.ok_or_else(|| unreadable("app path is absolute or outside root"))?;
    checkout.ensure_present(&path)?;
    match checkout.kind(&path) {
        None => return Err(unreadable("app path does not exist")),
        Some(PathKind::File) => return Err(unreadable("app path is not a directory")),
        Some(PathKind::Directory) => {}
    }
    let has = |name: &str| join(&path, name).is_some_and(|file| checkout.kind(&file).is_some());
    let tool = match source.tools().next() {
        Some((tool, _)) => tool,
        None if crate::input::KUSTOMIZATION_FILES.into_iter().any(has) => Tool::Kustomize,
        None if has("Chart.yaml") => Tool::Helm,
        None => Tool::Directory,
    };
    let variables = Variables::new(&request, checkout.revision());
    let job = Job { request, checkout, path, variables };
    match tool {
        Tool::Directory => directory::render(&job, workspace),
        Tool::Helm => helm::render(&job, workspace),
        Tool::Kustomize => kustomize::render(&job, workspace),
        Tool::Plugin => Err(Obstacle::unseen(Why::Plugin, "a plugin renders the source").field("plugin")),
    }
}
