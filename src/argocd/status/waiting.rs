//! Work that does not finish: a sync, a deletion, or the controller's next look at an Application.

use jiff::{SignedDuration, Timestamp};

use super::errors::advice;
use super::instance::{LiveInstance, cli_name, project_name, time, time_text};
use super::reason::{reason, without_names};
use super::refusal::missing_project;
use super::symptom::{Failure, Symptom};
use super::windows::BLOCKED;
use crate::argocd::application::Application;
use crate::argocd::application::status::Status;
use crate::base::diagnostic::Layer;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::some_of;
use crate::lang::go::time::parse_duration;
use crate::model::Object;

pub const LONGEST_SYNC: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_DELETION: SignedDuration = SignedDuration::from_mins(10);
const NAMES_SHOWN: usize = 5;
const DELETED: &str = "metadata.deletionTimestamp";

/// A sync has no time limit by default, so it can wait for a hook or for a resource's health for ever.
pub fn sync(object: &Object, status: Status, instance: &LiveInstance) -> Option<Symptom> {
    let operation = status.operation();
    let is_running =
        matches!(operation.phase(), "Running" | "Terminating") && !operation.message().starts_with(BLOCKED);
    let started = time(operation.started_at()).filter(|_| is_running)?;
    let message = format!("the sync has been running since {}: {}", time_text(started), reason(operation.message()));
    let symptom = Symptom::new(Failure::Stuck, operation.phase_field(), message);
    if operation.message().to_lowercase().contains("waiting for pruning confirmation") {
        return Some(symptom.cause(Layer::Sync, "a sync waits for someone to confirm a prune").help(confirm(object)));
    }
    (instance.now.duration_since(started) > LONGEST_SYNC)
        .then(|| symptom.cause(Layer::Sync, "a sync has been running for over an hour"))
}

fn confirm(application: &Object) -> String {
    format!("if the resources may go, run `argocd app confirm-deletion {}`", cli_name(application))
}

/// What the status of an Application says against its deletion. `manifest` has no credentials in its messages.
pub fn deletion_obstacle(object: &Object, manifest: &Value) -> Option<Symptom> {
    let status = Application::new(manifest).status();
    if let Some(condition) = status.conditions().iter().find(|condition| condition.kind() == "DeletionError") {
        let text = reason(condition.message());
        let title = format!("the deletion fails: {text}");
        let symptom = Symptom::new(Failure::Other, condition.message_field(), &title);
        return Some(if text.contains("error getting app project") && text.ends_with("not found") {
            missing_project(symptom, project_name(object))
                .help("create the AppProject again; Argo CD needs it to delete the resources")
        } else {
            Symptom { help: advice(&text).map(Into::into), ..symptom.generic_title(&without_names(&title, "")) }
        });
    }
    let deleted = time(object.metadata()["deletionTimestamp"].text())?;
    let is_confirmed = object.annotation("argocd.argoproj.io/deletion-approved").and_then(time) >= Some(deleted);
    let held = status.resources().iter().filter(|resource| resource.needs_confirmation());
    let held = some_of(held.map(|resource| format!("{} {}", resource.kind(), resource.name())), NAMES_SHOWN);
    let title = "a deletion waits for someone to confirm it";
    (!is_confirmed && !held.is_empty() && Application::of(object).cascades()).then(|| {
        Symptom::new(Failure::Deleting { is_overdue: true }, DELETED.into(), format!("{title}, because of {held}"))
            .cause(Layer::Health, title)
            .help(confirm(object))
    })
}

/// A deletion that gives no reason for taking its time.
pub fn deletion(object: &Object, instance: &LiveInstance) -> Option<Symptom> {
    let deleted = time(object.metadata()["deletionTimestamp"].text())?;
    let is_overdue = instance.now.duration_since(deleted) > LONGEST_DELETION;
    let finalizers = some_of(object.metadata()["finalizers"].strings(), NAMES_SHOWN);
    let message = format!("the deletion began at {}, and is held by {finalizers}", time_text(deleted));
    let title = if is_overdue { "a deletion has not finished in ten minutes" } else { "a deletion is under way" };
    let is_syncing = Application::of(object).operation().is_some();
    let symptom =
        Symptom::new(Failure::Deleting { is_overdue }, FieldPath::from(DELETED), message).cause(Layer::Health, title);
    let end_sync = || {
        format!("Argo CD deletes nothing while a sync runs; end it with `argocd app terminate-op {}`", cli_name(object))
    };
    Some(Symptom { help: is_syncing.then(end_sync), ..symptom })
}

/// When Argo CD last compared an Application, if that is much longer ago than argocd-cm allows.
pub fn stale_since(application: &Object, instance: &LiveInstance) -> Option<String> {
    let settings = instance.settings(application)?;
    let period = |key: &str| parse_duration(settings[key].text()).map(SignedDuration::from_nanos);
    let (timeout, jitter) = (period("timeout.reconciliation"), period("timeout.reconciliation.jitter"));
    let is_periodic = timeout != Some(SignedDuration::ZERO)
        && application.annotation("argocd.argoproj.io/skip-reconcile").is_none_or(|skips| skips == "false");
    let patience = LONGEST_SYNC + (timeout.unwrap_or_default() + jitter.unwrap_or_default()) * 2;
    let is_stale = |compared: &Timestamp| is_periodic && instance.now.duration_since(*compared) > patience;
    time(Application::of(application).status().reconciled_at()).filter(is_stale).map(time_text)
}
