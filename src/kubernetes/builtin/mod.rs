//! Kubernetes' own kinds in each version: which are served, how they are decoded, and their defaults.

use std::sync::LazyLock;

use super::apis::{Decoded, Unserved};
use super::schema::Schema;
use crate::base::value::Value;
use crate::lang::kube_version::KubeVersion;
use crate::model::{Catalog, ResourceType, split_api_version};

/// One kind in one API version, as one Kubernetes version has it.
pub struct BuiltInType(ResourceType);

pub fn find(_version: KubeVersion, api_version: &str, kind: &str) -> Result<&'static BuiltInType, Unserved> {
    static ALL: LazyLock<Vec<BuiltInType>> =
        LazyLock::new(|| Catalog::built_in().iter().cloned().map(BuiltInType).collect());
    let group = split_api_version(api_version).0;
    ALL.iter().find(|it| it.0.group() == group && it.0.kind() == kind).ok_or(Unserved::Unknown)
}

impl BuiltInType {
    pub fn resource_type(&self) -> &ResourceType {
        &self.0
    }

    pub fn schema(&self) -> &Schema {
        Schema::any()
    }

    pub fn decode(&self, manifest: &Value) -> Decoded {
        Decoded { value: manifest.clone(), problems: Vec::new() }
    }

    pub fn convert(&self, _object: &Value, _api_version: &str) -> Option<Value> {
        None
    }
}
