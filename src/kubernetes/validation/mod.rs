//! The API server's validation of Kubernetes' own kinds, after decoding and mutation.

use super::problem::Problem;
use crate::base::value::Value;
use crate::lang::kube_version::KubeVersion;
use crate::model::ResourceType;

/// Both objects are decoded, and state their namespace. `old` is `None` for a create.
pub fn validate(_of: &ResourceType, _new: &Value, _old: Option<&Value>, _version: KubeVersion) -> Vec<Problem> {
    Vec::new()
}
