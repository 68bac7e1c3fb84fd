//! Collects the symptoms of one Application from its conditions, its last sync and its health.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::errors::{self, Reported, Stage};
use super::instance::{LiveInstance, cli_name};
use super::reason::reason;
use super::symptom::{Failure, Symptom};
use super::windows::BLOCKED;
use super::{cache, waiting};
use crate::argocd::application::Application;
use crate::argocd::application::status::{Condition, Status};
use crate::base::diagnostic::Layer;
use crate::base::value::Value;
use crate::base::wording::pattern;
use crate::model::Object;

const INVALID_TASKS: &str = "one or more synchronization tasks are not valid";
const GAVE_UP: &str = "Failed last sync attempt";

/// `manifest` is the object without the credentials in its messages.
pub fn symptoms(object: &Object, manifest: &Value, instance: &LiveInstance) -> Vec<Symptom> {
    let status = Application::new(manifest).status();
    let of_sync = sync_errors(status);
    // This condition only repeats the failed sync, and outlives it while a sync window is closed.
    let is_news = |condition: &Condition| {
        !condition.message().starts_with(GAVE_UP) || (of_sync.is_empty() && status.operation().phase().is_empty())
    };
    let conditions = status.conditions().iter().filter(|condition| condition.kind() != "DeletionError");
    let (failed, warned): (Vec<_>, Vec<_>) = conditions.partition(|condition| condition.kind().ends_with("Error"));
    let mut reported: Vec<Reported> = failed.into_iter().filter(is_news).flat_map(condition_errors).collect();
    let hydration = status.hydration();
    if hydration.phase() == "Failed" {
        reported.push(Reported::new(hydration.message(), hydration.message_field(), Stage::Comparison));
    }
    let is_compared = reported.iter().all(|error| error.stage != Stage::Comparison);
    reported.extend(of_sync.into_iter().filter(|error| is_compared || error.stage != Stage::FormerComparison));

    let mut symptoms = match cache::failure(&reported, object, instance) {
        // Every other error of the comparison follows from this one.
        Some(symptom) => vec![symptom],
        None => reported.iter().flat_map(|error| errors::classify(error, object, instance)).collect(),
    };
    if status.operation().phase() == "Running" {
        let retry = "Argo CD is still retrying the sync, and will pick up a fix of the project or the cluster";
        let is_of_sync = |symptom: &&mut Symptom| symptom.field.to_string().starts_with("status.operationState");
        symptoms.iter_mut().filter(is_of_sync).for_each(|symptom| symptom.details.push(retry.into()));
    }
    symptoms.extend(waiting::deletion_obstacle(object, manifest).or_else(|| waiting::deletion(object, instance)));
    if !symptoms.iter().any(Symptom::is_failing) {
        let stuck = || waiting::sync(object, status, instance);
        symptoms.extend(
            degraded(object, status)
                .or_else(|| retry(object, status))
                .or_else(stuck)
                .or_else(|| unknown_sync_status(status)),
        );
    }
    symptoms.extend(warned.into_iter().map(|condition| warning(condition, object)));
    let mut seen = HashSet::new();
    symptoms.retain(|symptom| seen.insert(symptom.message.clone()));
    symptoms
}

fn condition_errors(condition: Condition<'_>) -> impl Iterator<Item = Reported<'_>> {
    let stage = if condition.kind() == "SyncError" { Stage::Sync } else { Stage::Comparison };
    split(condition.message()).into_iter().map(move |text| Reported::new(text, condition.message_field(), stage))
}

/// The errors of the last sync, if it failed and still matters. Often only the resources' results have the reasons.
fn sync_errors(status: Status<'_>) -> Vec<Reported<'_>> {
    static CONDITION: LazyLock<Regex> =
        LazyLock::new(|| pattern("(?:^|;)(?:Comparison|InvalidSpec)Error: |^Failed to load application project: "));
    let operation = status.operation();
    let failed: Vec<_> = operation.result().resources().iter().filter(|result| result.has_failed()).collect();
    // Once the next attempt runs, the message is about that one.
    let awaits_retry = operation.phase() == "Running" && operation.message().contains(". Retrying attempt ");
    let is_retrying = operation.phase() == "Running" && operation.retry_count() > Some(0) && !failed.is_empty();
    // A failed sync stops mattering once the Application is Synced, unless a hook failed: hooks do not affect that status.
    let matters = status.sync().status() != Some("Synced") || failed.iter().any(|result| result.hook_type().is_some());
    if !(matters && (operation.has_failed() || awaits_retry || is_retrying)) {
        return Vec::new();
    }
    let stage = if operation.has_failed() { Stage::Sync } else { Stage::Retry };
    let explained = failed.into_iter().filter(|result| !["", "Terminated"].contains(&result.message()));
    let of_results: Vec<Reported> = explained
        .map(|result| Reported {
            resource: Some(result),
            ..Reported::new(result.message(), result.message_field(), stage)
        })
        .collect();
    if !of_results.is_empty() {
        return of_results;
    }
    let message = without_retries(operation.message());
    let reported = |stage| move |text| Reported::new(text, operation.message_field(), stage);
    if CONDITION.is_match(message) {
        CONDITION.split(message).skip(1).map(reported(Stage::FormerComparison)).collect()
    } else {
        split(message).into_iter().map(reported(stage)).collect()
    }
}

fn without_retries(message: &str) -> &str {
    let cut = |text: &'_ str, tail| text.rfind(tail).unwrap_or(text.len());
    message[..cut(message, " (retried ").min(cut(message, ". Retrying attempt "))].trim()
}

/// Argo CD joins the project's refusals, and the reasons why tasks are not valid, into one message.
fn split(message: &str) -> Vec<&str> {
    let message = without_retries(message);
    let tasks = message.split_once(INVALID_TASKS).map(|(_, tasks)| tasks.trim_start_matches([':', ',', '.', ' ']));
    match tasks.filter(|tasks| !tasks.is_empty()) {
        Some(tasks) => tasks.split("; ").collect(),
        None if message.split(';').all(|part| part.contains(" is not permitted in project ")) => {
            message.split(';').map(str::trim).collect()
        }
        None => vec![message],
    }
}

fn warning(condition: Condition, object: &Object) -> Symptom {
    let (message, field) = (reason(condition.message()), condition.message_field());
    let (title, help) = match condition.kind() {
        "SharedResourceWarning" => return errors::shared_resource(&message, field),
        "RepeatedResourceWarning" => {
            ("a resource is declared more than once", "remove all but one copy; Argo CD deploys only the last".into())
        }
        "ExcludedResourceWarning" => (
            "Argo CD's settings exclude a resource, so it is not deployed",
            "remove the manifest, or change `resource.exclusions` or `resource.inclusions` in argocd-cm".into(),
        ),
        "OrphanedResourceWarning" => (
            "a namespace has resources that no Application deploys",
            format!(
                "list them with `argocd app resources {} --orphaned`, then delete them or add them to the project's `orphanedResources.ignore`",
                cli_name(object)
            ),
        ),
        other => (other, format!("look at the Application with `argocd app get {}`", cli_name(object))),
    };
    Symptom::new(Failure::Warning, field, &message).cause(Layer::Health, title).help(help)
}

/// When the next attempt starts, Argo CD discards the errors of the one before.
fn retry(object: &Object, status: Status) -> Option<Symptom> {
    let operation = status.operation();
    let is_running = operation.phase() == "Running" && !operation.message().starts_with(BLOCKED);
    let retries = operation.retry_count().filter(|retries| is_running && *retries > 0)?;
    let title = "a sync has failed, and Argo CD is trying again";
    let message = format!("{title} (retry {retries}): {}", reason(operation.message()));
    let help = format!(
        "the status no longer has the error; `argocd app wait {} --operation` waits for the result",
        cli_name(object)
    );
    let symptom = Symptom::new(Failure::Other, operation.message_field(), message).cause(Layer::Sync, title);
    (status.sync().status() != Some("Synced")).then(|| symptom.help(help))
}

fn unknown_sync_status(status: Status) -> Option<Symptom> {
    let (sync, title) = (status.sync(), "the sync status is Unknown");
    (sync.status() == Some("Unknown")).then(|| {
        Symptom::new(Failure::UnknownSyncStatus, sync.status_field(), format!("{title}, and Argo CD gives no reason"))
            .cause(Layer::Comparison, title)
    })
}

/// Since version 3, Argo CD leaves the health of each resource out of the status by default.
fn degraded(object: &Object, status: Status) -> Option<Symptom> {
    let health = Some(status.health()).filter(|health| health.status() == Some("Degraded"))?;
    let message = match status.resources().iter().find(|resource| resource.health().status() == Some("Degraded")) {
        Some(resource) => {
            let subject = format!("{} {} is degraded", resource.kind(), resource.name());
            match resource.health().message().trim_end() {
                "" => subject,
                why => format!("{subject}: {}", reason(why)),
            }
        }
        None => "the Application is degraded, and its status does not say by which resource".to_owned(),
    };
    let symptom = Symptom::new(Failure::Degraded, health.status_field(), message);
    // Argo CD can keep a passing state, such as a CRD that is not yet established, until its next refresh.
    let help = format!("`argocd app get {} --refresh` shows the current health of each resource", cli_name(object));
    Some(symptom.cause(Layer::Health, "a deployed resource is degraded").help(help))
}
