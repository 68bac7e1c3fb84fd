//! The cache that runs share, in `$XDG_CACHE_HOME/argoplan`. A cache that cannot be used only makes a run slower.
//!
//! An entry is encrypted with a key made from all of its inputs, and its name is another digest of them. So a rendered
//! Secret can be read only by somebody who has the files to render it again.
//!
//! Everything, a fetched commit included, is one file that is read whole. So no run needs a lock, and any entry can be
//! deleted at any time.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use etcetera::BaseStrategy;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

use super::{Digest, Hasher, eviction};
use crate::lang::go::quantity::Quantity;

/// A release that stores entries differently uses another directory.
const VERSION: &str = "v1";

const SIZE_VARIABLE: &str = "ARGOPLAN_CACHE_SIZE";
const DEFAULT_SIZE: u64 = 2 << 30;

/// An entry's modification time is its last use, to this precision. So most reads write nothing.
const USE_PRECISION: Duration = Duration::from_secs(600);

/// Backup programs skip a directory that has this file. See <https://bford.info/cachedir/>.
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# This is argoplan's cache. It is safe to delete.\n";

#[derive(Clone, Default)]
pub struct Cache {
    root: Option<PathBuf>,
    size_limit: u64,
}

impl Cache {
    pub fn of_user() -> Self {
        let root = etcetera::choose_base_strategy().ok().map(|base| base.cache_dir().join("argoplan").join(VERSION));
        Self { root, size_limit: Self::size_limit().unwrap_or(DEFAULT_SIZE) }
    }

    /// The size in bytes that the user allows the cache.
    pub fn size_limit() -> anyhow::Result<u64> {
        let Some(text) = std::env::var_os(SIZE_VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(DEFAULT_SIZE);
        };
        let size = text.to_str().and_then(Quantity::parse).filter(|size| size.sign() >= 0);
        let problem = || format!("{SIZE_VARIABLE} is `{}`; write a size such as 500Mi or 2Gi", text.display());
        size.map(|size| size.approximate() as u64).with_context(problem)
    }

    /// `None` if there is no entry, or if it is damaged.
    pub fn get(&self, inputs: Digest) -> Option<Vec<u8>> {
        let file = File::open(self.root.as_ref()?.join("entries").join(name(inputs))).ok()?;
        let (metadata, mut sealed) = (file.metadata().ok()?, Vec::new());
        sealed.try_reserve_exact(usize::try_from(metadata.len()).ok()?).ok()?;
        (&file).take(metadata.len()).read_to_end(&mut sealed).ok()?;
        let nonce = Nonce::try_assume_unique_for_key(sealed.get(..NONCE_LEN)?).ok()?;
        let length = key(inputs)?.open_within(nonce, Aad::empty(), &mut sealed, NONCE_LEN..).ok()?.len();
        sealed.truncate(length);
        if metadata.modified().ok().and_then(|time| time.elapsed().ok()).is_none_or(|age| age > USE_PRECISION) {
            // The cache may be read-only.
            let _ = file.set_modified(SystemTime::now());
        }
        Some(sealed)
    }

    /// An entry appears whole or not at all, so concurrent and killed runs cannot damage it.
    pub fn put(&self, inputs: Digest, content: &[u8]) {
        let store = || {
            let root = self.root.as_ref().filter(|_| eviction::fits(content.len() as u64, self.size_limit))?;
            let (entries, mut nonce, mut sealed) = (root.join("entries"), [0; NONCE_LEN], content.to_vec());
            SystemRandom::new().fill(&mut nonce).ok()?;
            let key = key(inputs)?;
            let tag = key.seal_in_place_separate_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut sealed);
            let tag = tag.ok()?;
            let parts = [&nonce[..], &sealed, tag.as_ref()];
            if !entries.is_dir() {
                create_private(&entries).ok()?;
                fs::write(root.with_file_name("CACHEDIR.TAG"), TAG).ok()?;
            }
            let size = parts.iter().map(|part| part.len() as u64).sum();
            eviction::make_room(&entries, &root.join("usage"), size, self.size_limit).ok()?;
            let mut file = tempfile::Builder::new().prefix(eviction::UNFINISHED).tempfile_in(&entries).ok()?;
            parts.iter().try_for_each(|part| file.write_all(part)).ok()?;
            file.persist(entries.join(name(inputs))).ok()
        };
        store();
    }
}

fn create_private(directory: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}

fn derived(purpose: &str, inputs: Digest) -> Digest {
    Hasher::default().add(purpose).add(inputs.0).finish()
}

fn name(inputs: Digest) -> String {
    derived("name", inputs).hex()
}

fn key(inputs: Digest) -> Option<LessSafeKey> {
    UnboundKey::new(&AES_256_GCM, &derived("key", inputs).0).ok().map(LessSafeKey::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 100 * 4096;

    fn cache(directory: &Path) -> Cache {
        Cache { root: Some(directory.join(VERSION)), size_limit: LIMIT }
    }

    fn inputs(number: usize) -> Digest {
        Digest::of(number.to_string())
    }

    fn size_of_entries(directory: &Path) -> u64 {
        let entries = fs::read_dir(directory.join("v1/entries")).unwrap();
        entries.map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
    }

    fn make_old(path: &Path, hours: u64) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
    }

    #[test]
    fn the_least_recently_used_entries_go_first() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, entries) = (cache(directory.path()), directory.path().join("v1/entries"));
        for number in 0..10 {
            cache.put(inputs(number), &[0; 40_000]);
            make_old(&entries.join(name(inputs(number))), 20 - number as u64);
        }
        assert!(cache.get(inputs(0)).is_some());
        cache.put(inputs(10), &[0; 40_000]);
        let kept: Vec<usize> = (0..=10).filter(|number| cache.get(inputs(*number)).is_some()).collect();
        assert_eq!(kept, [0, 4, 5, 6, 7, 8, 9, 10]);

        cache.put(inputs(11), &[0; LIMIT as usize]);
        assert!(cache.get(inputs(11)).is_none() && cache.get(inputs(10)).is_some());
    }

    #[test]
    fn the_size_is_bounded_after_a_killed_run_and_a_lost_count() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, leftover) = (cache(directory.path()), directory.path().join("v1/entries/.tmp-killed"));
        for number in 0..60 {
            cache.put(inputs(number), &[0; 20_000]);
            assert!(size_of_entries(directory.path()) <= LIMIT, "{number}");
            if number % 7 == 0 {
                fs::remove_file(directory.path().join("v1/usage")).unwrap();
            }
            if number == 0 {
                fs::write(&leftover, "half").unwrap();
                make_old(&leftover, 2);
            }
            assert_eq!(leftover.exists(), number == 0);
        }
    }

    #[test]
    fn an_entry_is_whole_or_absent_while_others_write_and_evict() {
        let directory = tempfile::tempdir().unwrap();
        let cache = cache(directory.path());
        let content = |number: usize| vec![number as u8; 9000 + number];
        let work = || {
            for number in (0..400).map(|_| fastrand::usize(..60)) {
                match cache.get(inputs(number)) {
                    Some(found) => assert_eq!(found, content(number)),
                    None => cache.put(inputs(number), &content(number)),
                }
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
        assert!((1..=LIMIT + 8 * 9100).contains(&size_of_entries(directory.path())));
    }
}
