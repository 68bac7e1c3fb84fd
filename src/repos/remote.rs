//! Git repositories that are not on this machine: fetched into the cache, and read from there.
//!
//! The cache has one entry with the files of each commit, and one with the ref that each revision last resolved to.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use super::fetch::{Fetcher, SIZE_LIMIT, too_large};
use super::git_url::{self, without_credentials};
use super::revision::{Refs, Revision, Target};
use super::snapshot::{Item, Snapshot};
use super::{Cache, Checkout, Digest, Entry, Hasher, Obstacle, Why, repository_key};

/// For one revision, at any depth.
const MAX_SUBMODULES: usize = 100;

/// What a server answered when this run first asked for its refs.
type Listing = Option<Result<Arc<Refs>, Obstacle>>;

#[derive(Default)]
pub struct Remotes {
    cache: Cache,
    may_fetch: bool,
    /// By [`repository_key`]. A repository's lock is held while it is fetched.
    servers: Mutex<HashMap<String, Arc<Mutex<Listing>>>>,
}

/// A checkout while its submodules are being added.
#[derive(Default)]
struct Unpacked {
    entries: BTreeMap<String, Entry>,
    size: usize,
    submodules: usize,
}

impl Remotes {
    pub fn new(cache: Cache, may_fetch: bool) -> Self {
        Self { cache, may_fetch, ..Self::default() }
    }

    pub(super) fn checkout(&self, url: &str, revision: &str) -> Result<Checkout, Obstacle> {
        let (url, revision) = (url.trim(), Revision::new(revision));
        self.checkout_of(url, &revision, &self.resolve(url, &revision)?)
    }

    /// With `--fetch` the server is asked, once in a run. Without it, the answer is that of the last run that asked.
    pub(super) fn resolve(&self, url: &str, revision: &Revision) -> Result<Target, Obstacle> {
        if revision.is_full_sha() {
            return Ok(Target::commit(revision.name));
        }
        let key = cache_key("git revision", url, &[revision.name, revision.tag_prefix]);
        if !self.may_fetch {
            // A cached listing could not prove that a ref is missing, since it may have been pushed since.
            let cached = self.cache.get(key).and_then(|bytes| String::from_utf8(bytes).ok());
            let (id, name) = cached.as_ref().and_then(|text| text.split_once(' ')).ok_or_else(|| not_fetched(url))?;
            return Ok(Target { id: id.to_owned(), name: (!name.is_empty()).then(|| name.to_owned()) });
        }
        let refs = self.with_server(url, |refs| Ok(refs.clone()))?;
        let target = revision.resolve(&refs);
        // A ref that has gone must not be served from the cache either.
        let entry = target.as_ref().map(|target| format!("{} {}", target.id, target.name.as_deref().unwrap_or("")));
        self.cache.put(key, entry.unwrap_or_default().as_bytes());
        target.ok_or_else(|| revision.missing_in(url))
    }

    pub(super) fn checkout_of(&self, url: &str, revision: &Revision, target: &Target) -> Result<Checkout, Obstacle> {
        let snapshot = self.snapshot(url, target)?.ok_or_else(|| revision.missing_in(url))?;
        let mut unpacked = Unpacked::default();
        let commit = self.unpack(url, &snapshot, "", &mut unpacked)?;
        Ok(Checkout::new(&revision.label(url), commit, unpacked.entries))
    }

    /// `None` if the server has no such commit.
    fn snapshot(&self, url: &str, target: &Target) -> Result<Option<Snapshot>, Obstacle> {
        let key = cache_key("git commit", url, &[&target.id]);
        let cached = || self.cache.get(key).map(|bytes| Ok(Some(Snapshot(bytes))));
        let fetch = || {
            let snapshot = Fetcher::new(url)?.snapshot(target)?;
            snapshot.iter().for_each(|snapshot| self.cache.put(key, &snapshot.0));
            Ok(snapshot)
        };
        // Another thread may fetch the commit while this one waits for the server.
        cached().unwrap_or_else(|| self.with_server(url, |_| cached().unwrap_or_else(fetch)))
    }

    /// Returns the commit.
    fn unpack<'a>(
        &self,
        url: &str,
        snapshot: &'a Snapshot,
        prefix: &str,
        unpacked: &mut Unpacked,
    ) -> Result<&'a str, Obstacle> {
        let (commit, items) = snapshot.read().ok_or_else(|| not_fetched(url))?;
        unpacked.size += snapshot.0.len();
        if unpacked.size > SIZE_LIMIT {
            return Err(too_large(url));
        }
        for (path, item) in items {
            let entry = match item {
                Item::File(bytes) => Entry::in_memory(bytes),
                Item::Link(target) => Entry::Link(target.to_owned()),
                Item::Submodule { commit, url: written } => {
                    unpacked.submodules += 1;
                    let url = git_url::of_submodule(url, written);
                    let files =
                        (unpacked.submodules <= MAX_SUBMODULES).then(|| self.snapshot(&url, &Target::commit(commit)));
                    if let Some(Ok(Some(files))) = files {
                        self.unpack(&url, &files, &format!("{prefix}{path}/"), unpacked)?;
                        continue;
                    }
                    // Only the sources that read this submodule are unseen.
                    Entry::Submodule(commit.to_owned())
                }
            };
            unpacked.entries.insert(format!("{prefix}{path}"), entry);
        }
        Ok(commit)
    }

    /// The only way to the network. A server that does not answer is tried once in a run.
    fn with_server<T>(&self, url: &str, work: impl FnOnce(&Arc<Refs>) -> Result<T, Obstacle>) -> Result<T, Obstacle> {
        if !self.may_fetch {
            return Err(not_fetched(url));
        }
        if !git_url::is_fetchable(url) {
            let message = format!("{} is not fetched: it is not an HTTP, SSH or Git URL", without_credentials(url));
            return Err(Obstacle::unseen(Why::Refused, message).help("name a checkout of it with `--repo URL=DIR`"));
        }
        let server =
            self.servers.lock().unwrap_or_else(PoisonError::into_inner).entry(repository_key(url)).or_default().clone();
        let mut listing = server.lock().unwrap_or_else(PoisonError::into_inner);
        let refs = listing.get_or_insert_with(|| Fetcher::new(url)?.refs().map(Arc::new));
        work(refs.as_ref().map_err(Clone::clone)?)
    }
}

fn cache_key(purpose: &str, url: &str, parts: &[&str]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.add(purpose).add(repository_key(url));
    parts.iter().fold(&mut hasher, |hasher, part| hasher.add(part)).finish()
}

fn not_fetched(url: &str) -> Obstacle {
    Obstacle::unseen(Why::NotFetched, format!("there is no checkout of {}", without_credentials(url)))
        .help("add `--fetch` to download it, or name a checkout of it with `--repo URL=DIR`")
}
