//! The resources that a live Application lists in its status, for when its manifests cannot be rendered.

use std::collections::HashSet;

use crate::argocd::application::Application;
use crate::argocd::application::status::ResourceStatus;
use crate::base::value::value;
use crate::model::{InstanceScope, Object};

/// An empty manifest for each kind and namespace, and for each cluster-scoped resource: all that a project looks at.
pub fn from_status(application: &Object, scope: &InstanceScope) -> Vec<Object> {
    let mut seen = HashSet::new();
    let resources = Application::of(application).status().resources().iter();
    let resources = resources.filter(|resource| !resource.requires_pruning()).filter(|resource| {
        let namespace = resource.namespace();
        seen.insert((resource.group(), resource.kind(), namespace, namespace.is_empty().then(|| resource.name())))
    });
    resources.map(|resource| stand_in(resource, scope)).collect()
}

/// A manifest with only the resource's kind, namespace and name.
pub fn stand_in(resource: ResourceStatus, scope: &InstanceScope) -> Object {
    let version = format!("{}/{}", resource.group(), resource.version());
    let metadata = value!({"name": resource.name(), "namespace": resource.namespace()});
    let manifest =
        value!({"apiVersion": version.trim_start_matches('/'), "kind": resource.kind(), "metadata": metadata});
    Object::new(manifest, scope, None)
}
