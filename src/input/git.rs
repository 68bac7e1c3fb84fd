//! Finds what is missing from a Git work tree: submodules that are not checked out, and files outside a sparse
//! checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Whether a `.gitmodules` above a directory lists it. This also works in an archive, and without Git.
pub fn is_submodule(directory: &Path) -> bool {
    directory.ancestors().skip(1).any(|parent| {
        let listing = fs::read_to_string(parent.join(".gitmodules")).unwrap_or_default();
        let mut settings = listing.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, path)| key.trim() == "path" && parent.join(path.trim().trim_matches('"')) == directory)
    })
}

/// The paths below a directory that Git tracks and has left off the disk.
#[derive(Default)]
pub struct Absent {
    pub files: Vec<PathBuf>,
    pub submodules: Vec<PathBuf>,
}

/// Fails if the checkout is sparse and Git cannot list the missing files.
pub fn absent_below(directory: &Path) -> Result<Absent, String> {
    let Some(git_directory) = git_directory(directory) else { return Ok(Absent::default()) };
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "-t", "--stage"]).current_dir(directory);
    // A hook inherits these from the repository that runs it.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    let listing = match command.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => output.stdout,
        _ if !git_directory.join("info/sparse-checkout").exists() => return Ok(Absent::default()),
        Ok(_) => return Err("`git ls-files` fails there".into()),
        Err(error) => return Err(format!("`git` cannot be run: {error}")),
    };
    let mut absent = Absent::default();
    // Each entry is `TAG MODE HASH STAGE<tab>PATH`.
    for (head, path) in String::from_utf8_lossy(&listing).split('\0').filter_map(|entry| entry.split_once('\t')) {
        let path = directory.join(path);
        if head.split(' ').nth(1) == Some("160000") {
            let has_files =
                fs::read_dir(&path).into_iter().flatten().flatten().any(|entry| entry.file_name() != ".git");
            absent.submodules.extend((!has_files).then_some(path));
        } else if head.starts_with('S') && !path.exists() {
            absent.files.push(path);
        }
    }
    Ok(absent)
}

fn git_directory(directory: &Path) -> Option<PathBuf> {
    let real = directory.canonicalize().ok()?;
    let marker = real.ancestors().map(|parent| parent.join(".git")).find(|marker| marker.exists())?;
    // In a linked work tree or a submodule, `.git` is a file that names the directory.
    let link = fs::read_to_string(&marker).unwrap_or_default();
    Some(link.strip_prefix("gitdir:").map_or(marker.clone(), |path| marker.with_file_name(path.trim())))
}
