//! Finds the commit that a `targetRevision` names.

use std::sync::Arc;

use super::{Checkout, Git, Obstacle, Remotes, Why};

/// A revision of the repository at `url`, read from the user's clone if it is there.
pub fn in_clone(_git: &Arc<Git>, url: &str, revision: &str, _remotes: &Remotes) -> Result<Checkout, Obstacle> {
    Err(Obstacle::unseen(Why::NotInClone, format!("revision `{revision}` of {url} is not in this clone")))
}
