//! Writing files safely.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::encoding::hex;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const TEMPORARY: &str = ".argoplan-tmp";

/// Encodes any name as one path component that is not hidden. Distinct names stay distinct.
pub fn encode_name(name: &str) -> String {
    let encoded = utf8_percent_encode(name, ESCAPED).to_string();
    encoded.strip_prefix('.').map_or_else(|| encoded.clone(), |rest| format!("%2E{rest}"))
}

pub fn decode_name(encoded: &str) -> String {
    percent_decode_str(encoded).decode_utf8_lossy().into_owned()
}

/// After a crash, the file has either its old or its new content. The file keeps its permissions.
pub fn write_atomically(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let write = || -> std::io::Result<()> {
        let directory = folder_of(path);
        let open = |temporary: &Path| fs::File::create_new(temporary);
        let mut file = tempfile::Builder::new().prefix(TEMPORARY).make_in(directory, open)?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        // Not every system can sync a directory; the rename is atomic without it.
        drop(fs::File::open(directory).and_then(|directory| directory.sync_all()));
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes other runs of argoplan wait before they edit a file in the folders of these files. The folders themselves are
/// locked, so nothing is left behind. The locks end when the result is dropped.
pub fn lock_folders<'a>(files: impl Iterator<Item = &'a Path>) -> anyhow::Result<Vec<fs::File>> {
    let real_folder = |file: &Path| {
        let real = file.canonicalize().unwrap_or_else(|_| file.into());
        let folder = folder_of(&real);
        let made = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        made.with_context(|| format!("cannot create {}", folder.display()))
    };
    // Every run locks in the same order, so two runs cannot wait for each other.
    let folders: BTreeSet<PathBuf> = files.map(real_folder).collect::<anyhow::Result<_>>()?;
    let lock = |folder: &PathBuf| {
        let locked = fs::File::open(folder).and_then(|handle| handle.lock().map(|()| handle));
        locked.with_context(|| format!("cannot lock {}", folder.display()))
    };
    folders.iter().map(lock).collect()
}

/// The absolute path, with symbolic links and `..` resolved in the part of it that exists.
pub fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = path.ancestors().find_map(|known| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?)));
    Ok(real.as_ref().unwrap_or(&path).components().collect())
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Removes the temporary files of killed runs, and ignores failures. No other process may be writing to the directory.
pub fn remove_temporaries(directory: &Path) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY)) {
        drop(fs::remove_file(entry.path()));
    }
}

/// SHA-256 in hex.
pub fn checksum(content: &[u8]) -> String {
    hex(ring::digest::digest(&ring::digest::SHA256, content))
}
