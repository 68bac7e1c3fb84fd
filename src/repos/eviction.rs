//! Keeps the cache within its size, by deleting the entries that were used least recently.
//!
//! Listing the entries takes too long for every write. So the length of a usage file counts the disk blocks that have
//! been written, and they are listed only when that count passes the limit. Appending to a file needs no lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// How the name of an entry starts while it is being written.
pub const UNFINISHED: &str = ".tmp";

/// An unfinished entry of this age was left by a killed run.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

const BLOCK: u64 = 4096;

/// Eviction goes a fifth below the limit, so that it is rare.
fn target(limit: u64) -> u64 {
    limit / 5 * 4 / BLOCK
}

pub fn fits(size: u64, limit: u64) -> bool {
    size / BLOCK < target(limit)
}

/// Counts an entry of `size` bytes that is about to be written.
pub fn make_room(entries: &Path, usage: &Path, size: u64, limit: u64) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let (mut usage, blocks) = (options.create(true).append(true).open(usage)?, size.div_ceil(BLOCK));
    usage.write_all(&vec![0; blocks as usize])?;
    let needs_listing = |counted: u64| counted == blocks || counted > limit / BLOCK;
    if !needs_listing(usage.metadata()?.len()) {
        return Ok(());
    }
    // Without the lock, as on some network file systems, two runs only delete more than they need to.
    let _ = usage.lock();
    let counted = usage.metadata()?.len();
    if needs_listing(counted) {
        let kept = evict(entries, target(limit).saturating_sub(blocks))?;
        let counted_meanwhile = usage.metadata()?.len().saturating_sub(counted);
        usage.set_len(kept + blocks + counted_meanwhile)?;
    }
    Ok(())
}

/// Keeps the newest entries that fit into `room` blocks, and returns how many blocks are in use then.
fn evict(entries: &Path, room: u64) -> io::Result<u64> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let (path, metadata) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
        Some((metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len().div_ceil(BLOCK), path))
    };
    let mut files: Vec<_> = fs::read_dir(entries)?.filter_map(describe).collect();
    files.sort_unstable();
    let mut total: u64 = files.iter().map(|(_, blocks, _)| blocks).sum();
    for (used, blocks, path) in files {
        let is_unfinished = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED));
        let is_abandoned = is_unfinished && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
        if (total > room || is_abandoned) && fs::remove_file(path).is_ok() {
            total -= blocks;
        }
    }
    Ok(total)
}
