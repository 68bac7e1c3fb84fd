//! What one side of a change renders its Applications from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{anyhow, ensure};

use super::supplied;
use crate::model::Object;
use crate::render::{Capabilities, RepoServer};
use crate::repos::{Cache, Checkout, Checkouts, Git, LocalRepository, Remotes};

/// The flags that say what Applications are rendered from.
pub struct RenderOptions<'a> {
    pub rendered: &'a [(String, PathBuf)],
    pub repos: &'a [(String, PathBuf)],
    pub may_fetch: bool,
    pub kube_version: Option<&'a str>,
}

/// Checkouts (`--repo`), and manifests that the user has rendered already (`--rendered`). Cheap to clone.
#[derive(Clone, Default)]
pub struct Repositories {
    /// By the Application's `NAME` or `NAMESPACE/NAME`.
    supplied: Arc<BTreeMap<String, Vec<Object>>>,
    pub(super) checkouts: Checkouts,
    pub(super) server: Arc<RepoServer>,
    pub(super) capabilities: Capabilities,
    is_stand_in: bool,
}

impl Repositories {
    pub fn load(options: &RenderOptions) -> anyhow::Result<Self> {
        let (cache, mut supplied) = (Cache::of_user(), BTreeMap::<_, Vec<_>>::new());
        for (name, path) in options.rendered {
            supplied.entry(name.clone()).or_default().extend(supplied::read(name, path)?);
        }
        let mut checkouts = Checkouts::new(Remotes::new(cache.clone(), options.may_fetch));
        for (url, directory) in options.repos {
            ensure!(directory.is_dir(), "--repo names {}, which is not a directory", directory.display());
            ensure!(checkouts.local(url).is_none(), "--repo names one repository twice; keep one checkout of it");
            let (git, label) = (Git::new(directory), directory.to_string_lossy());
            let checkout = match directory.join(".git").exists().then(|| git.commit("HEAD")).flatten() {
                Some(commit) => Checkout::of_work_tree(&git, &label, &commit),
                None => Checkout::of_directory(directory, &label),
            };
            let checkout = Arc::new(checkout.map_err(|obstacle| anyhow!("{}", obstacle.message))?);
            checkouts.insert(url, LocalRepository { checkout, history: None });
        }
        let capabilities = options.kube_version.map(|version| Capabilities { kube_version: version.to_owned() });
        Ok(Self {
            supplied: Arc::new(supplied),
            checkouts,
            server: Arc::new(RepoServer::new(cache, options.may_fetch)),
            capabilities: capabilities.unwrap_or_default(),
            is_stand_in: false,
        })
    }

    /// The repositories for the side before a change, whose own revision nobody has supplied.
    pub fn as_stand_in(&self) -> Self {
        Self { is_stand_in: true, ..self.clone() }
    }

    /// Whether these show the revision after the change, though they belong to the side before it.
    pub fn is_stand_in(&self) -> bool {
        self.is_stand_in
    }

    pub fn is_empty(&self) -> bool {
        self.supplied.is_empty() && !self.has_checkouts()
    }

    pub fn has_checkouts(&self) -> bool {
        self.checkouts.has_local()
    }

    pub fn has_checkout_of(&self, url: &str) -> bool {
        self.checkouts.local(url).is_some()
    }

    /// Each name given to `--rendered`, with its manifests.
    pub fn supplied(&self) -> impl Iterator<Item = (&str, &[Object])> {
        self.supplied.iter().map(|(name, objects)| (name.as_str(), &objects[..]))
    }

    pub(super) fn supplied_for(&self, application: &Object) -> Option<&[Object]> {
        let qualified = format!("{}/{}", application.namespace(), application.name());
        self.supplied.get(&qualified).or_else(|| self.supplied.get(application.name())).map(Vec::as_slice)
    }
}
