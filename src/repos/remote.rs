//! Git repositories that are not on this machine: fetched into the cache, and read from there.

use super::{Cache, Checkout, Obstacle, Why};

#[derive(Default)]
pub struct Remotes {
    cache: Cache,
    may_fetch: bool,
}

impl Remotes {
    pub fn new(cache: Cache, may_fetch: bool) -> Self {
        Self { cache, may_fetch }
    }

    pub(super) fn checkout(&self, url: &str, _revision: &str) -> Result<Checkout, Obstacle> {
        Err(Obstacle::unseen(Why::NotFetched, format!("there is no checkout of {url}")))
    }
}
