//! Writing files safely.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const TEMPORARY: &str = ".argoplan-tmp";

/// Any name as one visible path component. Distinct names stay distinct.
pub fn encode_name(name: &str) -> String {
    let encoded = utf8_percent_encode(name, ESCAPED).to_string();
    encoded.strip_prefix('.').map_or_else(|| encoded.clone(), |rest| format!("%2E{rest}"))
}

pub fn decode_name(encoded: &str) -> String {
    percent_decode_str(encoded).decode_utf8_lossy().into_owned()
}

/// After a crash, the file is either as it was or as it should be. It keeps its permissions.
pub fn write_atomically(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let write = || -> std::io::Result<()> {
        let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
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

/// Removes what killed writers left behind, as far as it can. Nobody else may be writing there.
pub fn remove_temporaries(directory: &Path) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY)) {
        drop(fs::remove_file(entry.path()));
    }
}

/// SHA-256 in hex.
pub fn checksum(content: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
