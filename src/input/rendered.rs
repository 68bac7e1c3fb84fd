//! What reading a file reports, for an object that an Application deploys.

use super::{Purpose, manifest};
use crate::base::diagnostic::Finding;
use crate::base::value::FieldPath;
use crate::lang::yaml;
use crate::model::{InstanceScope, Object};

/// A kind or an `apiVersion` that was meant as one of Argo CD's, such as `kind: Aplication`.
pub fn misspelt_kind(object: &Object) -> Option<Finding> {
    let is_near = object.group().starts_with("argo") || object.spec()["source"].get("repoURL").is_some();
    is_near.then(|| malformed(object))?
}

/// Why `-f` would refuse the manifest, such as a missing name.
pub fn malformed(object: &Object) -> Option<Finding> {
    let origin = object.origin()?;
    let scope = &InstanceScope::kube("");
    let mut reader = manifest::Reader { scope, purpose: Purpose::Check, objects: Vec::new(), findings: Vec::new() };
    reader.manifest(object.value().clone(), origin.clone());
    reader.findings.pop().map(|finding| finding.about(object.subject()))
}

/// The warnings about the YAML of an object that is written out in a file, such as a repeated key.
pub fn yaml_warnings(object: &Object) -> Vec<Finding> {
    let Some(origin) = object.origin().filter(|origin| origin.is_yaml_document()) else { return Vec::new() };
    let (range, name) = (origin.document_range(), origin.locate(&FieldPath::root()).file);
    // The lines before the document are kept empty, so that positions stay right.
    let text = "\n".repeat(origin.text()[..range.start].matches('\n').count()) + &origin.text()[range];
    let findings = yaml::read(&name, None, text.into_bytes()).into_iter().flat_map(|document| document.findings);
    findings.map(|finding| finding.about(object.subject())).collect()
}
