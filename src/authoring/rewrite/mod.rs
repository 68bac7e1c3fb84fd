//! Changes manifests in their files, and leaves every other byte as it is.

mod encoding;
mod text;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

pub use text::{dedent, indent, join_documents, scalar, text_of, text_without, with_field, without_field};

use self::encoding::Encoding;
use crate::base::files::write_atomically;
use crate::input::{self, Purpose};
use crate::model::{InstanceScope, Key, Object};

/// Changes to files. Nothing touches the disk before [`Self::write`].
pub struct Rewrite {
    scope: InstanceScope,
    files: BTreeMap<PathBuf, File>,
}

struct File {
    /// The bytes on disk when the file was opened. `None` for a new file.
    found: Option<Vec<u8>>,
    encoding: Encoding,
    text: String,
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAction {
    Created,
    Changed,
    Removed,
}

impl FileAction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

impl Rewrite {
    pub fn new(scope: &InstanceScope) -> Self {
        Self { scope: scope.clone(), files: BTreeMap::new() }
    }

    /// Replaces an object in its file with a YAML document.
    pub fn replace(&mut self, object: &Object, document: &str) -> anyhow::Result<()> {
        self.change(object, |current| text::replacement(current, document))
    }

    pub fn remove(&mut self, object: &Object) -> anyhow::Result<()> {
        self.change(object, text::removal)
    }

    /// Adds a YAML document to a file, which need not exist: after the last of `neighbours`, or at the end.
    pub fn add(&mut self, path: &Path, document: &str, neighbours: &[Key]) -> anyhow::Result<()> {
        let before = self.objects_in(path)?;
        let ends = before.iter().filter(|object| neighbours.contains(object.key())).filter_map(Object::origin);
        let end = ends.map(|origin| origin.document_range().end).max();
        let file = self.open(path)?;
        let is_json = path.extension().is_some_and(|extension| extension == "json") || text::is_json(&file.text);
        let (at, addition) = text::addition(&file.text, end, document, is_json)?;
        file.splice(at..at, &addition);
        let added = input::read_text("", None, document, &self.scope, Purpose::Context);
        let is_added = |old: &&Object| added.state.iter().chain(&added.tests).any(|new| new.key() == old.key());
        if let Some(namesake) = before.iter().find(is_added) {
            bail!("{namesake} was added to {} since this command started, so nothing was written", path.display());
        }
        self.verify(path, &before, None)
    }

    /// The objects that the opened files will contain.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.files.iter().flat_map(|(path, file)| self.parse(path, file))
    }

    /// The files that will differ.
    pub fn actions(&self) -> impl Iterator<Item = (&Path, FileAction)> {
        self.files.iter().filter_map(|(path, file)| Some((path.as_path(), file.action()?)))
    }

    /// Replaces each file atomically, unless any has changed since it was opened. The caller must lock their folders.
    pub fn write(&self) -> anyhow::Result<()> {
        for (path, file) in &self.files {
            ensure!(
                read(path)? == file.found,
                "{} has changed since this command started, so nothing was written",
                path.display()
            );
        }
        let mut done = Vec::new();
        for (path, action) in self.actions() {
            let written = self.files[path].write(path, action);
            match done.as_slice() {
                [] => written?,
                _ => written.with_context(|| format!("stopped after writing {}", done.join(", ")))?,
            }
            done.push(path.display().to_string());
        }
        Ok(())
    }

    fn change(
        &mut self,
        object: &Object,
        edit: impl FnOnce(&Object) -> anyhow::Result<(Range<usize>, String)>,
    ) -> anyhow::Result<()> {
        let path = path_of(object)?;
        let before = self.objects_in(path)?;
        let current = before.iter().find(|current| is_same(current, object) && text_of(current) == text_of(object));
        let current = current
            .with_context(|| format!("{object} has changed in {} since this command started", path.display()))?;
        let (range, replacement) = edit(current)?;
        self.open(path)?.splice(range, &replacement);
        self.verify(path, &before, Some(object.key()))
    }

    /// Fails if an edit changed another object of the file, as a YAML anchor or an unusual layout can cause.
    fn verify(&mut self, path: &Path, before: &[Object], except: Option<&Key>) -> anyhow::Result<()> {
        let after = self.objects_in(path)?;
        let after: BTreeMap<&Key, &Object> = after.iter().map(|object| (object.key(), object)).collect();
        let is_kept = |old: &Object| after.get(old.key()).is_some_and(|new| is_same(old, new));
        match before.iter().find(|old| Some(old.key()) != except && !is_kept(old)) {
            Some(other) => bail!("this edit of {} would also change {other}; make it by hand", path.display()),
            None => Ok(()),
        }
    }

    fn objects_in(&mut self, path: &Path) -> anyhow::Result<Vec<Object>> {
        self.open(path)?;
        Ok(self.parse(path, &self.files[path]))
    }

    fn parse(&self, path: &Path, file: &File) -> Vec<Object> {
        let name = display_path(path);
        let input = input::read_text(&name, Some(path), &file.text, &self.scope, Purpose::Context);
        input.state.iter().cloned().chain(input.tests).collect()
    }

    fn open(&mut self, path: &Path) -> anyhow::Result<&mut File> {
        use std::collections::btree_map::Entry;
        Ok(match self.files.entry(path.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let found = read(path)?;
                let (encoding, text) = Encoding::decode(found.as_deref().unwrap_or_default())
                    .with_context(|| format!("{} is not valid UTF-8 or UTF-16; save it as UTF-8", path.display()))?;
                entry.insert(File { found, encoding, text })
            }
        })
    }
}

impl File {
    fn splice(&mut self, range: Range<usize>, text: &str) {
        let text = self.encoding.with_line_ends(text);
        self.text.replace_range(range, &text);
    }

    fn action(&self) -> Option<FileAction> {
        match &self.found {
            None => (!self.text.is_empty()).then_some(FileAction::Created),
            Some(found) if *found == self.encoding.encode(&self.text) => None,
            Some(_) if self.text.lines().all(|line| matches!(line.trim(), "" | "---")) => Some(FileAction::Removed),
            Some(_) => Some(FileAction::Changed),
        }
    }

    fn write(&self, path: &Path, action: FileAction) -> anyhow::Result<()> {
        if action == FileAction::Removed {
            return fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()));
        }
        // Write through a symbolic link, instead of replacing it.
        let real = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        write_atomically(real.as_deref().unwrap_or(path), &self.encoding.encode(&self.text))
    }
}

/// The file that an object was read from.
pub fn path_of(object: &Object) -> anyhow::Result<&Path> {
    object.origin().and_then(|origin| origin.path()).with_context(|| format!("{object} does not come from a file"))
}

/// A path for messages, without a leading `./`.
pub fn display_path(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

fn is_same(left: &Object, right: &Object) -> bool {
    left.key() == right.key() && left.value() == right.value() && left.secrets() == right.secrets()
}

fn read(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
