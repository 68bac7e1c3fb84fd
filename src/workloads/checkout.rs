//! One revision of a repository, in a local directory.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use walkdir::{DirEntry, WalkDir};

use super::render::Rendering;
use crate::lang::yaml::MAX_FILE_SIZE;

pub struct Checkout {
    root: PathBuf,
    files: OnceLock<Result<Vec<String>, String>>,
    /// Kept here, so that a rendering is never taken for that of another revision.
    renderings: Mutex<HashMap<String, Arc<Rendering>>>,
}

impl Checkout {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), files: OnceLock::new(), renderings: Mutex::default() }
    }

    /// `key` must hold every setting of the source that `render` reads.
    pub(super) fn render_once(&self, key: String, render: impl FnOnce() -> Rendering) -> Arc<Rendering> {
        let known = self.renderings.lock().ok().and_then(|known| known.get(&key).cloned());
        known.unwrap_or_else(|| {
            let rendering = Arc::new(render());
            if let Ok(mut known) = self.renderings.lock() {
                known.insert(key, rendering.clone());
            }
            rendering
        })
    }

    /// Every file, sorted and relative to the root. A symbolic link counts only if it leads to a file of the checkout.
    pub fn files(&self) -> Result<&[String], String> {
        self.files.get_or_init(|| self.list()).as_deref().map_err(String::clone)
    }

    fn list(&self) -> Result<Vec<String>, String> {
        let failed = |error: &dyn std::fmt::Display| format!("{} cannot be listed: {error}", self.root.display());
        let real_root = self.root.canonicalize().map_err(|error| failed(&error))?;
        let stays_inside = |link: &DirEntry| {
            link.path().canonicalize().is_ok_and(|real| real.starts_with(&real_root) && real.is_file())
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git")
        {
            let entry = entry.map_err(|error| failed(&error))?;
            if entry.file_type().is_file() || (entry.path_is_symlink() && stays_inside(&entry)) {
                let parts = entry.path().strip_prefix(&self.root).unwrap_or(entry.path()).iter();
                files.push(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
            }
        }
        files.sort_unstable();
        Ok(files)
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.root.join(file).components().filter(|part| *part != std::path::Component::CurDir).collect()
    }

    /// The bytes of one of [`Self::files`].
    pub fn read(&self, file: &str) -> Result<Vec<u8>, String> {
        let path = self.path(file);
        let failed = |error| format!("{} cannot be read: {error}", path.display());
        if fs::metadata(&path).map_err(failed)?.len() > MAX_FILE_SIZE as u64 {
            return Err(format!("{} is larger than {} MiB", path.display(), MAX_FILE_SIZE >> 20));
        }
        fs::read(&path).map_err(failed)
    }
}
