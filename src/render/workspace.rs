//! Everything that one rendering reads. It gives the cache key, and the copy that a tool runs on.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;

use crate::repos::{Blob, Checkout, Digest, Entry, Hasher, Obstacle, Why, join, parent};

#[derive(Clone)]
enum Item {
    File(Arc<Blob>),
    Link(String),
    Directory,
}

#[derive(Clone, Default)]
pub struct Workspace {
    items: BTreeMap<String, Item>,
    facts: Hasher,
}

/// A workspace on disk. It is removed when this is dropped.
pub struct Scratch(TempDir);

impl Workspace {
    /// Adds a file or a whole directory at `MOUNT/PATH`, with the links that lead to it and all that its own links lead
    /// to. A path that does not exist adds nothing, and that too shows in the fingerprint.
    pub fn add(&mut self, checkout: &Arc<Checkout>, mount: &str, path: &str) -> Result<(), Obstacle> {
        let (mut pending, mut seen) = (vec![path.to_owned()], HashSet::new());
        while let Some(path) = pending.pop() {
            let real = self.add_links(checkout, mount, &path)?;
            if !seen.insert(real.clone()) {
                continue;
            }
            checkout.prefetch(checkout.below(&real).map(|(path, _)| path));
            let own = checkout.entry(&real).map(|entry| (real.as_str(), entry));
            for (path, entry) in own.into_iter().chain(checkout.below(&real)) {
                match entry {
                    Entry::File(_) => {
                        self.items.insert(format!("{mount}/{path}"), Item::File(checkout.read(path)?));
                    }
                    Entry::Link(_) => pending.push(path.to_owned()),
                    Entry::Submodule(commit) => {
                        self.note(commit);
                        checkout.ensure_present(path)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// As [`Self::add`] for each path. One that cannot be added does not keep the others out.
    pub fn add_all(&mut self, checkout: &Arc<Checkout>, mount: &str, paths: &[&str]) -> Result<(), Obstacle> {
        checkout.prefetch(paths.iter().copied());
        let mut outcome = Ok(());
        for path in paths {
            outcome = outcome.and(self.add(checkout, mount, path));
        }
        outcome
    }

    /// Adds a directory without its files, and the links that lead to it. Returns its path without links.
    pub fn add_directory(&mut self, checkout: &Checkout, mount: &str, path: &str) -> Result<String, Obstacle> {
        let real = self.add_links(checkout, mount, path)?;
        self.items.entry(join(mount, &real).unwrap_or_default()).or_insert(Item::Directory);
        Ok(real)
    }

    fn add_links(&mut self, checkout: &Checkout, mount: &str, path: &str) -> Result<String, Obstacle> {
        let mut links = Vec::new();
        let real = checkout.resolve_through(path, &mut links);
        let real = real.ok_or_else(|| Obstacle::failed(format!("{path} leads out of the repository")))?;
        for link in links {
            if let Some(Entry::Link(target)) = checkout.entry(&link) {
                self.items.insert(format!("{mount}/{link}"), Item::Link(target.clone()));
            }
        }
        checkout.absent_submodule(&real).inspect(|(_, commit)| self.note(commit));
        checkout.ensure_present(&real)?;
        Ok(real)
    }

    /// Adds or replaces a file of argoplan's own making, such as inline values. `path` has no link and no `..` in it.
    pub fn write(&mut self, path: &str, blob: Arc<Blob>) {
        self.items.insert(path.to_owned(), Item::File(blob));
    }

    /// Records something else that the result depends on, such as an argument or a tool's version.
    pub fn note(&mut self, fact: impl AsRef<[u8]>) {
        self.facts.add(fact);
    }

    /// Each file with its path in the workspace, sorted.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Arc<Blob>)> {
        self.items.iter().filter_map(|(path, item)| match item {
            Item::File(blob) => Some((path.as_str(), blob)),
            _ => None,
        })
    }

    pub fn fingerprint(&self) -> Digest {
        let mut hasher = Hasher::default();
        hasher.add(env!("CARGO_PKG_VERSION")).add(self.facts.finish().0);
        for (path, item) in &self.items {
            match item {
                Item::File(blob) => hasher.add(path).add("file").add(blob.digest().0),
                Item::Link(target) => hasher.add(path).add("link").add(target),
                Item::Directory => hasher.add(path).add("directory").add(""),
            };
        }
        hasher.finish()
    }

    pub fn create(&self) -> Result<Scratch, Obstacle> {
        let create = || -> io::Result<Scratch> {
            let scratch = Scratch(tempfile::Builder::new().prefix("argoplan-").tempdir()?);
            fs::create_dir(scratch.home())?;
            // Links come last, so that nothing is written through one.
            let (links, others): (Vec<_>, Vec<_>) =
                self.items.iter().partition(|(_, item)| matches!(item, Item::Link(_)));
            for path in self.items.keys() {
                if join("", path).as_deref() != Some(path) {
                    return Err(io::Error::other(format!("{path} is not a valid path")));
                }
                fs::create_dir_all(scratch.path(parent(path)))?;
            }
            for (path, item) in others.into_iter().chain(links) {
                match item {
                    Item::File(blob) => fs::write(scratch.path(path), &blob.bytes)?,
                    Item::Link(target) => link(target, &scratch.path(path))?,
                    Item::Directory => fs::create_dir_all(scratch.path(path))?,
                }
            }
            Ok(scratch)
        };
        create()
            .map_err(|error| Obstacle::unseen(Why::Io, format!("the source cannot be copied for its tool: {error}")))
    }
}

impl Scratch {
    /// Where a path of the workspace is on disk.
    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("files").join(path)
    }

    /// An empty directory for the tool's own files.
    pub fn home(&self) -> PathBuf {
        self.0.path().join("home")
    }
}

#[cfg(unix)]
fn link(target: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &str, path: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if path.with_file_name(target).is_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}
