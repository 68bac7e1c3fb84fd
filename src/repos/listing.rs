//! Lists the files of a directory, of a Git work tree or of a commit, as a [`Checkout`].

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::{Checkout, Entry, Git, Obstacle, Why, join};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

type Entries = BTreeMap<String, Entry>;

impl Checkout {
    /// Everything in a directory but `.git`.
    pub fn of_directory(root: &Path, label: &str, revision: &str) -> Result<Self, Obstacle> {
        let mut entries = Entries::new();
        for found in WalkDir::new(root).min_depth(1).into_iter().filter_entry(|found| found.file_name() != ".git") {
            let found = found.map_err(|error| unlisted(label, error))?;
            let parts = found.path().strip_prefix(root).unwrap_or(found.path()).iter();
            let path = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            let entry = if found.file_type().is_file() { Some(Entry::on_disk()) } else { link(found.path()) };
            entries.extend(entry.map(|entry| (path, entry)));
        }
        Ok(Self::new(label, revision, entries).on_disk(root))
    }

    /// What a commit of all changes would hold: tracked and new files as they are on disk, without ignored ones.
    pub fn of_work_tree(git: &Arc<Git>, label: &str, revision: &str) -> Result<Self, Obstacle> {
        let mut entries = Entries::new();
        add_work_tree(git, "", &mut entries).map_err(|error| unlisted(label, error))?;
        Ok(Self::new(label, revision, entries).on_disk(git.directory()))
    }

    /// The part of a commit that lies in the directory of `git`. `revision` is what `$ARGOCD_APP_REVISION` gives.
    pub fn of_commit(git: &Arc<Git>, commit: &str, label: &str, revision: &str) -> Result<Self, Obstacle> {
        let mut entries = Entries::new();
        add_commit(git, commit, "", &mut entries).map_err(|error| unlisted(label, error))?;
        Ok(Self::new(label, revision, entries))
    }
}

fn unlisted(label: &str, error: impl std::fmt::Display) -> Obstacle {
    Obstacle::unseen(Why::Io, format!("the files of {label} cannot be listed: {error}"))
}

/// `None` for a directory, a pipe or a device.
fn link(path: &Path) -> Option<Entry> {
    Some(Entry::Link(fs::read_link(path).ok()?.to_string_lossy().into_owned()))
}

fn add_work_tree(git: &Arc<Git>, prefix: &str, entries: &mut Entries) -> Result<(), String> {
    let listing = git.run(&["ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"])?;
    for line in listing.split_terminator('\0') {
        // A new file is `? PATH`, and a tracked one `TAG MODE ID STAGE<tab>PATH`.
        let (head, path) =
            line.strip_prefix("? ").map(|path| ("?", path)).or(line.split_once('\t')).unwrap_or_default();
        let mut fields = head.split(' ');
        let [tag, mode, id] = [(); 3].map(|()| fields.next().unwrap_or_default());
        let (place, name) = (git.directory().join(path), format!("{prefix}{path}"));
        let entry = match fs::symlink_metadata(&place) {
            _ if mode == SUBMODULE && place.join(".git").exists() => {
                add_work_tree(&Git::new(&place), &format!("{name}/"), entries)?;
                None
            }
            _ if mode == SUBMODULE => Some(Entry::Submodule(id.to_owned())),
            Ok(metadata) if metadata.is_file() && id.is_empty() => Some(Entry::on_disk()),
            Ok(metadata) if metadata.is_file() => Some(Entry::tracked(git, id)),
            Ok(_) => link(&place),
            // A sparse checkout leaves the file off the disk.
            Err(_) if tag == "S" => Some(in_git(git, mode, id)),
            Err(_) => None,
        };
        entries.extend(entry.map(|entry| (name, entry)));
    }
    // A directory that was replaced by a link still has its files in the index.
    let links: Vec<String> = entries
        .iter()
        .filter(|(_, entry)| matches!(entry, Entry::Link(_)))
        .map(|(path, _)| format!("{path}/"))
        .collect();
    for link in links {
        let below = entries.range(link.clone()..).map(|(path, _)| path).take_while(|path| path.starts_with(&link));
        below.cloned().collect::<Vec<_>>().iter().for_each(|path| drop(entries.remove(path)));
    }
    Ok(())
}

fn add_commit(git: &Arc<Git>, commit: &str, prefix: &str, entries: &mut Entries) -> Result<(), String> {
    // Each line is `MODE TYPE ID<tab>PATH`.
    for (head, path) in git.run(&["ls-tree", "-r", "-z", commit])?.split('\0').filter_map(|line| line.split_once('\t'))
    {
        // Git stores any name in a tree, though it refuses to check out `..` or `.git`.
        if join("", path).as_deref() != Some(path) || path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(format!("the commit has the invalid path {path}"));
        }
        let (mode, id) = (head.split(' ').next().unwrap_or_default(), head.rsplit(' ').next().unwrap_or_default());
        let name = format!("{prefix}{path}");
        if mode != SUBMODULE {
            entries.insert(name, in_git(git, mode, id));
            continue;
        }
        let submodule = Git::new(&git.directory().join(path));
        if !submodule.directory().join(".git").exists() || submodule.commit(id).is_none() {
            entries.insert(name, Entry::Submodule(id.to_owned()));
        } else {
            add_commit(&submodule, id, &format!("{name}/"), entries)?;
        }
    }
    Ok(())
}

fn in_git(git: &Arc<Git>, mode: &str, id: &str) -> Entry {
    let target = (mode == LINK).then(|| git.blobs(&[id]).remove(0).ok()).flatten();
    target.map_or_else(|| Entry::in_git(git, id), |target| Entry::Link(String::from_utf8_lossy(&target).into_owned()))
}
