//! The schemas of manifests, and what an API server refuses when it decodes one.

use crate::diagnostic::Finding;
use crate::model::Object;

/// The built-in schemas, and any CRDs that replace them.
#[derive(Default)]
pub struct Schemas;

impl Schemas {
    pub fn check(&self, _object: &Object) -> Vec<Finding> {
        Vec::new()
    }
}
