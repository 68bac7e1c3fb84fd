//! What the reconciling accounts may do.

mod aggregation;
mod argo;
pub mod audit;
mod change;
mod comparison;
mod flux;
mod forbidden;
mod grants;
mod reconcilers;
mod scene;
mod sync;
mod validity;
pub mod watches;

pub use change::of_change;
pub use grants::{missing_role, missing_roles};
pub use scene::{RBAC_KINDS, Scene, argocd_home};

use super::World;
use crate::base::diagnostic::Finding;

/// RBAC is met after the project's gates: first by the cache, then by the sync.
const CACHE_LAYER: u8 = 10;
const SYNC_LAYER: u8 = 11;

const INSTALLATION_MAY_GRANT: &str = "unless its installation, which is not in view, grants it";
const LIST_EVERYTHING: &str = "use credentials that may list roles and bindings in every namespace";

pub fn of_state(world: &World) -> Vec<Finding> {
    let scene = Scene::new(world);
    let mut findings = scene.invalid_objects();
    findings.extend(aggregation::check(&scene));
    findings.extend(watches::check(&scene));
    findings.extend(forbidden::check(&scene));
    findings
}
