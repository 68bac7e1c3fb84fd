//! What one side of a change renders its Applications from.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;

use super::checkout::Checkout;
use super::render;
use crate::argocd::repo_url::normalize;
use crate::model::Object;

/// Checkouts (`--repo`), and manifests that the user has rendered already (`--rendered`). Cheap to clone.
#[derive(Clone, Default)]
pub struct Repositories {
    /// By the Application's `NAME` or `NAMESPACE/NAME`.
    supplied: Arc<BTreeMap<String, Vec<Object>>>,
    /// By [`repository_key`].
    checkouts: HashMap<String, Arc<Checkout>>,
    is_stand_in: bool,
}

impl Repositories {
    pub fn load(rendered: &[(String, PathBuf)], repos: &[(String, PathBuf)]) -> anyhow::Result<Self> {
        let (mut supplied, mut checkouts) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for (name, path) in rendered {
            supplied.entry(name.clone()).or_default().extend(render::supplied::read(name, path)?);
        }
        for (url, directory) in repos {
            ensure!(directory.is_dir(), "--repo names {}, which is not a directory", directory.display());
            let earlier = checkouts.insert(repository_key(url), Arc::new(Checkout::new(directory)));
            ensure!(earlier.is_none(), "--repo names one repository twice; keep one checkout of it");
        }
        Ok(Self { supplied: Arc::new(supplied), checkouts, is_stand_in: false })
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
        self.supplied.is_empty() && self.checkouts.is_empty()
    }

    pub fn has_checkouts(&self) -> bool {
        !self.checkouts.is_empty()
    }

    pub fn has_checkout_of(&self, url: &str) -> bool {
        self.checkout(url).is_some()
    }

    /// Each name given to `--rendered`, with its manifests.
    pub fn supplied(&self) -> impl Iterator<Item = (&str, &[Object])> {
        self.supplied.iter().map(|(name, objects)| (name.as_str(), &objects[..]))
    }

    pub(super) fn supplied_for(&self, application: &Object) -> Option<&[Object]> {
        let qualified = format!("{}/{}", application.namespace(), application.name());
        self.supplied.get(&qualified).or_else(|| self.supplied.get(application.name())).map(Vec::as_slice)
    }

    /// Private to this folder, so that no check can read a file.
    pub(super) fn checkout(&self, url: &str) -> Option<&Checkout> {
        if self.checkouts.is_empty() { None } else { self.checkouts.get(&repository_key(url)).map(Arc::as_ref) }
    }
}

/// The host and path of a repository, so that its HTTPS and SSH URLs name the same checkout.
fn repository_key(url: &str) -> String {
    let normal = normalize(url.trim().trim_end_matches('/'));
    let address = normal.split_once("://").map_or(normal.as_str(), |(_, address)| address);
    let (authority, path) = address.split_once('/').unwrap_or((address, ""));
    if normal.is_empty() {
        url.to_owned()
    } else {
        format!("{}/{path}", authority.rsplit('@').next().unwrap_or(authority))
    }
}
