//! What all renderings of a run share, on both sides of a change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::tools::Tools;
use super::{Rendered, Rendering};
use crate::repos::{Cache, Digest, Obstacle};

#[derive(Default)]
pub struct RepoServer {
    pub(super) cache: Cache,
    /// `--fetch`.
    pub(super) may_fetch: bool,
    pub(super) tools: Tools,
    pub(super) downloads: super::download::Downloads,
    pub(super) charts: super::helm::Charts,
    renderings: Mutex<HashMap<Digest, Arc<OnceLock<Rendered>>>>,
}

impl RepoServer {
    pub fn new(cache: Cache, may_fetch: bool) -> Self {
        Self { cache, may_fetch, ..Self::default() }
    }

    /// Renders equal inputs once in a run. A second thread with the same inputs waits for the first.
    pub(super) fn once(&self, inputs: Digest, render: impl FnOnce() -> Result<Rendering, Obstacle>) -> Rendered {
        let slot = self.renderings.lock().unwrap_or_else(PoisonError::into_inner).entry(inputs).or_default().clone();
        slot.get_or_init(|| render().map(Arc::new)).clone()
    }
}
