//! Deletes that take workloads with them.

use super::NAMES_SHOWN;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::base::value::Value;
use crate::base::wording::{count, some_of};
use crate::checks::ChangeContext;
use crate::model::{Kind, Object};
use crate::workloads::live_children;

const RESOURCES_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub fn check(context: &ChangeContext) -> Vec<Finding> {
    if !context.plan.may_delete() {
        return Vec::new();
    }
    let families = live_children(&context.snapshot.state);
    let finding = |object: &Object| match object.kind() {
        Kind::Application => of_application(object),
        Kind::ApplicationSet => {
            of_set(object, families.get(object.key()).into_iter().flat_map(|all| all.values().copied()))
        }
        _ => None,
    };
    context.plan.deletes().filter_map(finding).collect()
}

/// Whether an Application with this metadata deletes what it deployed when it is deleted.
pub fn cascades(metadata: &Value) -> bool {
    metadata["finalizers"].strings().any(|finalizer| finalizer.split('/').next() == Some(RESOURCES_FINALIZER))
}

fn of_application(application: &Object) -> Option<Finding> {
    cascades(application.metadata()).then(|| {
        let message = format!("pruning {application} also deletes everything that it deployed");
        application.finding(&rules::prune::CASCADE, "metadata.finalizers", message).help(format!(
            "to keep the workloads, first apply it without the finalizer {RESOURCES_FINALIZER}; \
             to delete them, pass --allow prune/cascade:{}",
            application.name()
        ))
    })
}

fn of_set<'a>(set: &Object, children: impl Iterator<Item = &'a Object>) -> Option<Finding> {
    let template = &set.spec()["template"]["metadata"];
    let preserves = set.spec()["syncPolicy"]["preserveResourcesOnDeletion"].as_bool() == Some(true);
    let by_template = if template["finalizers"].is_empty() { !preserves } else { cascades(template) };
    let victims: Vec<_> = children.filter(|child| cascades(child.metadata())).map(Object::name).collect();
    (by_template || !victims.is_empty()).then(|| {
        let message = format!("pruning {set} also deletes its Applications and everything that they deployed");
        let victims = (!victims.is_empty())
            .then(|| format!("{}: {}", count(victims.len(), "Application"), some_of(&victims, NAMES_SHOWN)));
        set.finding(&rules::prune::CASCADE, "", message).details(victims).help(format!(
            "to keep the workloads, first apply it with spec.syncPolicy.preserveResourcesOnDeletion: true; \
             to delete them, pass --allow prune/cascade:{}",
            set.name()
        ))
    })
}
