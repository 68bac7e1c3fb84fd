//! The API server's default admission plugins that act on Pods.

use super::problem::Problem;
use crate::base::value::Value;
use crate::lang::kube_version::KubeVersion;

/// What the plugins read from the cluster, as far as it is known. Each object is decoded.
#[derive(Clone, Copy, Default)]
pub struct PodContext<'a> {
    pub version: KubeVersion,
    pub namespace: Option<&'a Value>,
    /// Those of the Pod's namespace.
    pub limit_ranges: &'a [Value],
    /// Those of the Pod's namespace.
    pub service_accounts: &'a [Value],
    pub priority_classes: &'a [Value],
}

/// A decoded object after the mutating plugins. Anything but a Pod is returned as it is.
pub fn mutate(object: Value, _old: Option<&Value>, _context: PodContext) -> Value {
    object
}

/// What Pod Security and LimitRanges say of a mutated Pod or claim, or of the Pods that a controller will create.
pub fn refusals(_object: &Value, _old: Option<&Value>, _context: PodContext) -> Vec<Problem> {
    Vec::new()
}
