//! Custom resources: how an API server decodes and validates one by its CRD.

use super::apis::{Decoded, Unserved};
use super::problem::Problem;
use super::schema::Schema;
use crate::base::value::Value;
use crate::lang::kube_version::KubeVersion;
use crate::model::ResourceType;

/// Cheap to make. A schema and its rules are compiled when a resource first needs them.
pub struct CustomResourceDefinition(CustomType);

/// One served version of a CRD.
pub struct CustomType(ResourceType);

impl CustomResourceDefinition {
    /// `None` for any other manifest.
    pub fn new(manifest: &Value, _version: KubeVersion) -> Option<Self> {
        ResourceType::from_crd(manifest).map(CustomType).map(Self)
    }

    pub fn resource_type(&self) -> &ResourceType {
        &self.0.0
    }

    pub fn served(&self, _api_version: &str) -> Result<&CustomType, Unserved> {
        Ok(&self.0)
    }
}

impl CustomType {
    pub fn resource_type(&self) -> &ResourceType {
        &self.0
    }

    pub fn schema(&self) -> &Schema {
        Schema::any()
    }

    pub fn decode(&self, manifest: &Value) -> Decoded {
        Decoded { value: manifest.clone(), problems: Vec::new() }
    }

    pub fn validate(&self, _new: &Value, _old: Option<&Value>) -> Vec<Problem> {
        Vec::new()
    }

    pub fn convert(&self, _object: &Value, _api_version: &str) -> Option<Value> {
        None
    }
}

/// What the server refuses in a decoded CRD itself.
pub fn validate_crd(_new: &Value, _old: Option<&Value>, _version: KubeVersion) -> Vec<Problem> {
    Vec::new()
}
