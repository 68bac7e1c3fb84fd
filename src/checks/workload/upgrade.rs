//! A custom resource that uses a new field in the same change that adds the field to its CRD.

use std::collections::HashMap;

use super::Found;
use crate::argocd::sync_options::is_hook;
use crate::base::diagnostic::Severity;
use crate::base::rules::workload as rules;
use crate::kubernetes::apis::Apis;
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::model::{GroupKind, Key, Object, ResourceType};
use crate::workloads::{ClusterChange, ResourceWrite};

/// Argo CD compares by the CRD that the cluster has. If that fails it syncs nothing, and so the CRD never arrives.
pub fn check<'a>(cluster: &ClusterChange, writes: &[ResourceWrite<'a>]) -> Vec<Found<'a>> {
    let crds = writes.iter().filter(|write| write.new.object.key().group_kind() == GroupKind::CRD);
    let defined = |crd: &ResourceWrite<'a>| {
        let kind = ResourceType::from_crd(crd.old.filter(|_| !crd.is_unchanged())?.object.value())?.group_kind;
        Some((kind, crd.new.node.application.key()))
    };
    let owners: HashMap<GroupKind, &Key> = crds.filter_map(defined).collect();
    let Some(before) = cluster.before.as_ref().filter(|_| !owners.is_empty()) else { return Vec::new() };
    let old_apis = before.apis(cluster.live.as_ref());
    let is_held_up = |write: &&ResourceWrite| {
        let object = &write.new.object;
        owners.get(object.key().group_kind()) == Some(&write.new.node.application.key())
            && write.options().is_compared_strictly()
            && write.old.is_some()
            && !write.is_unchanged()
            && !is_hook(object)
    };
    let of_write = |write: &ResourceWrite<'a>| {
        let object = &write.new.object;
        let is_valid = unknown_field(&cluster.server.apis, object).is_none();
        let field = unknown_field(&old_apis, object).filter(|_| is_valid)?.path;
        let message = format!(": `{field}` is not in the CRD that the cluster has before this change");
        Some(Found::new(write.new, &rules::UNKNOWN_FIELD, &field, &message).with(|finding| {
            finding
                .severity(Severity::Error)
                .detail("Argo CD cannot compare the resource, so it does not sync the Application, nor its new CRD")
                .help("sync the CRD in a change of its own first, or deploy it from another Application")
        }))
    };
    writes.iter().filter(is_held_up).filter_map(of_write).collect()
}

fn unknown_field(apis: &Apis, object: &Object) -> Option<Problem> {
    let problems = apis.of(object.value()).ok()?.decode(object.value()).problems;
    problems.into_iter().find(|problem| problem.kind == ProblemKind::UnknownField)
}
