//! The resources that a live Application lists in its status, for when its manifests cannot be rendered.

use std::collections::HashSet;

use crate::base::value::{Value, value};
use crate::model::{InstanceScope, Object};

/// An empty manifest for each kind and namespace, and for each cluster-scoped resource: all that a project looks at.
pub fn from_status(application: &Object, scope: &InstanceScope) -> Vec<Object> {
    let mut seen = HashSet::new();
    let resources = application.value()["status"]["resources"].items().iter();
    let resources =
        resources.filter(|resource| resource["requiresPruning"].as_bool() != Some(true)).filter(|resource| {
            let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"].map(|key| resource[key].text());
            seen.insert((group, kind, namespace, namespace.is_empty().then_some(name)))
        });
    let stand_in = |resource: &Value| {
        let version = format!("{}/{}", resource["group"].text(), resource["version"].text());
        let metadata = value!({"name": resource["name"], "namespace": resource["namespace"]});
        let manifest =
            value!({"apiVersion": version.trim_start_matches('/'), "kind": resource["kind"], "metadata": metadata});
        Object::new(manifest, scope, None)
    };
    resources.map(stand_in).collect()
}
