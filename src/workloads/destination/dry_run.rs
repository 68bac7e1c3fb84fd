//! Chooses the resources that go to a connected cluster as dry runs.

use std::collections::{HashMap, HashSet};

use super::{ClusterChange, LiveCluster, ResourceWrite};
use crate::argocd::sync_options::Recreation;
use crate::kubernetes::schema::Schema;
use crate::model::{GroupKind, ResourceType};
use crate::targets::kube::{DryRun, DryRunAnswer};

/// Sends every resource that is new or changed, unless the answer would depend on another part of the change.
pub(super) fn send(change: &ClusterChange) -> HashMap<usize, DryRunAnswer> {
    let Some((live, runner)) = change.live.as_ref().and_then(|live| Some((live, live.runner?))) else {
        return HashMap::new();
    };
    let mut writes = change.writes();
    writes.retain(|write| !write.is_unchanged() && !change.after.as_sent(write.new, false).name().is_empty());
    let is_crd = |write: &&ResourceWrite| write.new.object.key().group_kind() == GroupKind::CRD;
    // With one side everything counts as new, and the cluster's CRDs are taken as they are.
    let crds = writes.iter().filter(is_crd).filter(|_| change.before.is_some());
    let redefined: HashSet<GroupKind> =
        crds.filter_map(|crd| Some(ResourceType::from_crd(crd.new.object.value())?.group_kind)).collect();

    let mut answers = HashMap::new();
    writes.retain(|write| {
        let obstacle = obstacle(write, live, &redefined);
        answers.extend(obstacle.map(|reason| (write.position, DryRunAnswer::Premature(reason))));
        obstacle.is_none()
    });
    let dry_run = |write: &ResourceWrite| DryRun {
        object: change.after.as_sent(write.new, true),
        schema: change.server.apis.of(write.new.object.value()).map_or(Schema::any(), |api| api.schema()),
        mode: write.options().mode(),
        may_update: write.options().recreation() != Recreation::Always,
        may_recreate: write.options().recreation() != Recreation::Never,
    };
    let names: HashSet<&str> = writes.iter().map(|write| write.new.object.name()).collect();
    for (write, answer) in writes.iter().zip(runner.send_all(&writes.iter().map(dry_run).collect::<Vec<_>>())) {
        // As in `serviceaccount "web" not found`.
        let misses_a_sibling = |message: &str| {
            let missing = message.strip_suffix("\" not found").and_then(|start| start.rsplit('"').next());
            missing.is_some_and(|name| names.contains(name))
        };
        let answer = match answer {
            DryRunAnswer::Refused(message) if misses_a_sibling(&message) => {
                DryRunAnswer::Premature("they need another object of this change")
            }
            other => other,
        };
        answers.insert(write.position, answer);
    }
    answers
}

fn obstacle(write: &ResourceWrite, live: &LiveCluster, redefined: &HashSet<GroupKind>) -> Option<&'static str> {
    let object = &write.new.object;
    let is_namespaced = live.catalog.is_namespaced(object.key().group_kind()) == Some(true);
    if !live.serves(object) {
        Some("the cluster does not serve their kind yet")
    } else if redefined.contains(object.key().group_kind()) {
        Some("the change edits their CRD")
    } else if is_namespaced && live.has_namespace(object.namespace()) == Some(false) {
        Some("their namespace does not exist yet")
    } else {
        None
    }
}
