//! What the reconciling accounts may do.

mod accounts;
mod aggregation;
mod argo;
pub mod audit;
mod change;
mod comparison;
mod context;
mod flux;
mod forbidden;
mod grants;
mod patch;
mod reconcilers;
mod sync;
pub mod watches;

pub use change::of_change;
pub use context::RbacContext;
pub use grants::{missing_role, missing_roles};

use crate::base::diagnostic::Finding;
use crate::workloads::Side;

const INSTALLATION_MAY_GRANT: &str = "unless its installation, which is not in view, grants it";
const LIST_EVERYTHING: &str = "use credentials that may list roles and bindings in every namespace";

pub fn of_state(side: &Side) -> Vec<Finding> {
    let rbac = RbacContext::new(side);
    let mut findings = rbac.invalid_objects();
    findings.extend(aggregation::check(&rbac));
    findings.extend(watches::check(&rbac));
    findings.extend(forbidden::check(&rbac));
    findings
}
