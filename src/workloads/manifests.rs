//! The manifests of one Application, from all of its sources.

use std::sync::Arc;

use super::Repositories;
use crate::argocd::application::Application;
use crate::argocd::view::View;
use crate::base::value::FieldPath;
use crate::model::Object;
use crate::render::{self, RenderSettings, Rendering, Request, Workspace};
use crate::repos::{Obstacle, Why};

#[derive(Clone, Debug, Default)]
pub struct Manifests {
    /// The resources that a sync applies. [`super::ApplicationNode::namespace_of`] says where each goes.
    pub objects: Vec<Object>,
    /// What the repo server gives for each source that could be rendered.
    pub renderings: Vec<Arc<Rendering>>,
    /// Whether the Application deploys nothing else.
    pub is_complete: bool,
    /// The field of each source that could not be rendered, and why.
    pub obstacles: Vec<(FieldPath, Obstacle)>,
}

impl Manifests {
    pub(super) fn render(application: &Object, repositories: &Repositories, settings: &RenderSettings) -> Self {
        let mut manifests = Self::default();
        if let Some(objects) = repositories.supplied_for(application) {
            manifests.add(Arc::new(Rendering { objects: objects.to_vec(), ..Rendering::default() }));
            // An empty file is what a failed `helm template` leaves behind.
            return Self { is_complete: !objects.is_empty(), ..manifests };
        }
        let revealed = application.reveal_known();
        let (view, namespace) = (Application::new(&revealed), application.namespace());
        for source in view.sources() {
            if source.ref_name().is_some() && source.path().is_none() && source.chart().is_none() {
                continue;
            }
            let (checkouts, server) = (&repositories.checkouts, &*repositories.server);
            let request = Request { application: view, namespace, source, settings, checkouts, server };
            let rendered = if source.path().is_some_and(|path| path.contains("{{")) {
                Err(Obstacle::unseen(Why::Unexpanded, "its path is not known"))
            } else {
                render::render(request, &mut Workspace::default())
            };
            match rendered {
                Ok(rendering) => manifests.add(rendering),
                Err(obstacle) => manifests.obstacles.push((source.field(), obstacle)),
            }
        }
        Self { is_complete: manifests.obstacles.is_empty(), ..manifests }
    }

    fn add(&mut self, rendering: Arc<Rendering>) {
        self.objects.extend(rendering.objects.iter().filter(|object| is_synced(object)).cloned());
        self.renderings.push(rendering);
    }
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
