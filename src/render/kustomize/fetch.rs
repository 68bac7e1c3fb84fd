//! Puts remote bases and files into the workspace, so that Kustomize itself needs no network.

use std::sync::Arc;

use super::configs::stream;
use super::inputs::{Inputs, Replacement, Scope};
use super::place::{Place, Site, leaves_repository, printable};
use super::remote::{self, GitBase};
use crate::lang::yaml;
use crate::render::Request;
use crate::render::download::download;
use crate::repos::{Blob, Digest, Hasher, Obstacle, PathKind, Why, repository_key};

impl<'a> Inputs<'a> {
    pub fn request(&self) -> Result<Request<'a>, Obstacle> {
        self.request.ok_or_else(|| Obstacle::unseen(Why::NotFetched, "only local files are listed"))
    }

    /// Kustomize downloads a URL, and clones it if that gives no manifests.
    pub fn remote_resource(
        &mut self,
        url: &str,
        base: Option<GitBase>,
        scope: Scope,
        site: &Site,
        is_component: bool,
    ) -> Replacement {
        let is_file = !is_component && remote::is_http(url) && remote::names_manifest(url);
        let base = base.filter(|_| !is_file);
        if let Some(base) = base.as_ref().filter(|base| base.is_certain || is_component) {
            return self.git_base(base, scope);
        }
        let has_manifests = |blob: &Blob| {
            yaml::parse(&String::from_utf8_lossy(&blob.bytes)).is_ok_and(|first| first.get("kind").is_some())
        };
        let (name, blob) = match (self.download(url, scope.root), base) {
            (Ok((_, blob)), Some(base)) if !has_manifests(&blob) => {
                self.downloads.pop();
                return self.git_base(&base, scope);
            }
            (Err(obstacle), Some(base)) => {
                return self.git_base(&base, scope).map_err(
                    |other| {
                        if obstacle.is_failure() { other } else { obstacle }
                    },
                );
            }
            (downloaded, _) => downloaded?,
        };
        if let Some(root) = scope.configs_of {
            let documents = yaml::read(&printable(url), None, blob.bytes.clone());
            if let Some(configs) = self.configs(&documents, Scope { root, ..scope }, site, true)? {
                self.downloads.push((format!("{}/{name}", scope.root.in_workspace()), Blob::new(stream(&configs))));
            }
        }
        Ok(Some(name))
    }

    /// The file lands beside the kustomization, where Kustomize loads it under any options. Returns its name there.
    pub fn download(&mut self, url: &str, root: &Place) -> Result<(String, Arc<Blob>), Obstacle> {
        let blob = download(self.request()?.server, url)?;
        let name = format!(".download-{}", &Digest::of(url).hex()[..32]);
        self.downloads.push((format!("{}/{name}", root.in_workspace()), blob.clone()));
        Ok((name, blob))
    }

    fn git_base(&mut self, base: &GitBase, scope: Scope) -> Replacement {
        if base.url.starts_with("file:") || base.revision.starts_with('-') {
            let message = format!("the remote base {} is not one that argoplan fetches", printable(&base.url));
            let help = "use an HTTPS or SSH URL, and a `ref` that does not start with `-`";
            return Err(Obstacle::unseen(Why::Refused, message).help(help));
        }
        let checkout = self.request()?.checkouts.get(&base.url, &base.revision)?;
        let identity = Hasher::default().add(repository_key(&base.url)).add(&base.revision).finish();
        let top = Place { checkout, mount: format!("remote-{}", &identity.hex()[..32]).into(), path: String::new() };
        let directory = top.child(&base.path).ok_or_else(|| leaves_repository(&base.path))?;
        directory.checkout.ensure_present(&directory.path)?;
        if directory.kind() != Some(PathKind::Directory) {
            let message = format!("the remote base {} has no directory {}", printable(&base.url), base.path);
            return Err(Obstacle::failed(message).help("correct the path or the `ref` in the URL"));
        }
        self.directory(&directory, Some(scope), None)?;
        let up = "../".repeat(scope.root.in_workspace().split('/').count());
        Ok(Some(format!("{up}{}", directory.in_workspace())))
    }
}
