//! From an Application's sources to its manifests, as Argo CD's repo server renders them. A file for each renderer.

mod directory;
mod status;
pub(super) mod supplied;

use std::sync::Arc;

pub use status::from_status;

use super::Repositories;
use crate::argocd::application::{Application, Source, Tool};
use crate::argocd::view::View;
use crate::base::value::FieldPath;
use crate::model::{InstanceScope, Object};

/// The manifests of one Application.
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    /// The resources that a sync applies. [`super::ApplicationNode::namespace_of`] says where each goes.
    pub objects: Vec<Object>,
    /// Whether the Application deploys nothing else.
    pub is_complete: bool,
    /// Each source on which the repo server would fail, and why.
    pub failures: Vec<(FieldPath, String)>,
}

/// What a renderer makes of one source.
#[derive(Debug)]
pub(super) enum Rendering {
    Complete(Vec<Object>),
    /// The source holds more than argoplan can render.
    Partial(Vec<Object>),
    /// The repo server would fail, for this reason.
    Failed(String),
}

pub(super) fn application(application: &Object, repositories: &Repositories, scope: &InstanceScope) -> Manifests {
    if repositories.is_empty() {
        return Manifests::default();
    }
    if let Some(objects) = repositories.supplied_for(application) {
        // An empty file is what a failed `helm template` leaves behind.
        return Manifests {
            objects: synced(objects).collect(),
            is_complete: !objects.is_empty(),
            failures: Vec::new(),
        };
    }
    let mut manifests = Manifests { is_complete: true, ..Manifests::default() };
    let application = Application::of(application);
    for source in application.sources() {
        if source.ref_name().is_some() && source.path().is_none() && source.chart().is_none() {
            continue;
        }
        let rendering = render_source(application, source, repositories, scope);
        manifests.is_complete &= matches!(rendering.as_deref(), Some(Rendering::Complete(_)));
        match rendering.as_deref() {
            Some(Rendering::Complete(objects) | Rendering::Partial(objects)) => {
                manifests.objects.extend(synced(objects))
            }
            Some(Rendering::Failed(reason)) => manifests.failures.push((source.path_field(), reason.clone())),
            None => {}
        }
    }
    manifests
}

/// Chooses the renderer. `None` if the source has no checkout, or needs a tool that argoplan does not run.
fn render_source(
    application: Application,
    source: Source,
    repositories: &Repositories,
    scope: &InstanceScope,
) -> Option<Arc<Rendering>> {
    let checkout = repositories.checkout(source.repo_url().unwrap_or_default())?;
    let is_directory = application.hydrator().is_none()
        && source.path().is_some()
        && source.chart().is_none()
        && source.tools().all(|(tool, _)| tool == Tool::Directory);
    let key = || format!("{:?}{}", source.path(), source.directory().value().to_json());
    is_directory.then(|| checkout.render_once(key(), || directory::render(checkout, source, scope)))
}

fn synced(objects: &[Object]) -> impl Iterator<Item = Object> {
    objects.iter().filter(|object| is_synced(object)).cloned()
}

/// Helm's tests, and hooks that run on deletion or never, are no part of a sync.
fn is_synced(object: &Object) -> bool {
    let runs = |hooks: &str, phases: &[&str]| hooks.split(',').any(|hook| phases.contains(&hook.trim()));
    match (object.annotation("argocd.argoproj.io/hook"), object.annotation("helm.sh/hook")) {
        (Some(hooks), _) => runs(hooks, &["PreSync", "Sync", "PostSync", "SyncFail"]),
        (None, Some(hooks)) => {
            runs(hooks, &["crd-install", "pre-install", "pre-upgrade", "post-install", "post-upgrade"])
        }
        (None, None) => true,
    }
}
