//! The errors in an Application's status, and what each of Argo CD's messages means.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use crate::argocd::application::Application;
use crate::argocd::application::status::Status;
use crate::base::diagnostic::{Cause, Layer};
use crate::base::value::FieldPath;
use crate::base::wording::pattern;

const INVALID_TASKS: &str = "one or more synchronization tasks are not valid";
const LONGEST_SYNC: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_TITLE: usize = 160;

/// What a status says has gone wrong.
pub enum Failure {
    MissingProject,
    SourceNamespaceRefused,
    SourceRefused {
        project: String,
        url: String,
    },
    DestinationRefused,
    ResourceRefused,
    ResourceNamespaceRefused,
    MissingKind {
        group: String,
    },
    /// Any other error of a comparison or a sync.
    Other,
    Stuck,
    UnknownSyncStatus,
    Degraded,
    GaveUp,
}

pub struct Symptom {
    pub failure: Failure,
    /// The field of the status that shows it.
    pub field: FieldPath,
    pub message: String,
    pub cause: Cause,
    /// Whether Argo CD is still retrying the sync that failed.
    pub is_retrying: bool,
    /// The cause's title without the name of the resource that failed.
    pub(super) generic_title: String,
}

impl Symptom {
    pub(super) fn new(failure: Failure, field: FieldPath, message: String, layer: Layer, title: String) -> Self {
        Self {
            failure,
            field,
            message,
            generic_title: title.clone(),
            cause: Cause { layer, title },
            is_retrying: false,
        }
    }
}

pub fn of(application: Application) -> Vec<Symptom> {
    let (status, project) = (application.status(), application.project().unwrap_or("default"));
    let operation = status.operation();
    let results = operation.result().resources();
    let is_retrying = operation.phase() == "Running" && operation.retry_count() > Some(0);
    // A failed sync stops mattering once the Application is Synced, unless a hook failed: hooks do not affect that status.
    let has_failed_hook = results.iter().any(|result| result.hook_type().is_some() && result.hook_phase() == "Failed");
    let has_failed =
        (is_retrying || operation.has_failed()) && (status.sync().status() != Some("Synced") || has_failed_hook);
    let mut symptoms = Vec::new();
    for condition in status.conditions().iter() {
        let (kind, message) = (condition.kind(), condition.message());
        if kind.ends_with("Error") && !(has_failed && message.starts_with("Failed last sync attempt")) {
            let layer = if kind == "SyncError" { Layer::Sync } else { Layer::Comparison };
            symptoms
                .extend(errors_in(message).map(|error| classify(error, "", condition.message_field(), layer, project)));
        }
    }
    if has_failed {
        let failed = results.iter().filter(|result| result.status() == "SyncFailed" || result.hook_phase() == "Failed");
        let mut messages: Vec<(&str, &str)> =
            failed.map(|result| (result.message(), result.name())).filter(|(message, _)| !message.is_empty()).collect();
        messages.extend(messages.is_empty().then_some((operation.message(), "")));
        for (message, resource) in messages {
            let symptom = |error| classify(error, resource, operation.message_field(), Layer::Sync, project);
            symptoms.extend(errors_in(message).map(|error| Symptom { is_retrying, ..symptom(error) }));
        }
    }
    if symptoms.is_empty() {
        symptoms.extend(degraded(status).or_else(|| stuck(status)).or_else(|| unknown_sync_status(status)));
    }
    let mut seen = HashSet::new();
    symptoms.retain(|symptom| seen.insert(symptom.message.clone()));
    symptoms
}

/// A sync has no time limit by default, so it can wait for a hook or for a resource's health for ever.
fn stuck(status: Status) -> Option<Symptom> {
    let operation = status.operation();
    let started: Timestamp = operation.started_at().parse().ok().filter(|_| operation.phase() == "Running")?;
    let now = status.reconciled_at().parse().unwrap_or_else(|_| Timestamp::now());
    let message = format!("the sync has been running since {started}: {}", operation.message());
    let title = "a sync has been running for over an hour";
    (now.duration_since(started) > LONGEST_SYNC)
        .then(|| Symptom::new(Failure::Stuck, operation.phase_field(), message, Layer::Sync, title.into()))
}

fn unknown_sync_status(status: Status) -> Option<Symptom> {
    let (sync, title) = (status.sync(), "the sync status is Unknown");
    (sync.status() == Some("Unknown")).then(|| {
        let message = format!("{title}, and Argo CD gives no reason");
        Symptom::new(Failure::UnknownSyncStatus, sync.status_field(), message, Layer::Comparison, title.into())
    })
}

fn degraded(status: Status) -> Option<Symptom> {
    let health = Some(status.health()).filter(|health| health.status() == Some("Degraded"))?;
    let message = match status.resources().iter().find(|resource| resource.health().status() == Some("Degraded")) {
        Some(resource) => {
            let subject = format!("{} {} is degraded", resource.kind(), resource.name());
            match resource.health().message().trim_end() {
                "" => subject,
                reason => format!("{subject}: {reason}"),
            }
        }
        None => "the Application is degraded".to_owned(),
    };
    let title = "a deployed resource is degraded";
    Some(Symptom::new(Failure::Degraded, health.status_field(), message, Layer::Health, title.into()))
}

/// Splits the `message` of a condition, an operation or a resource's result, in which Argo CD may join several errors.
fn errors_in(message: &str) -> impl Iterator<Item = &str> {
    let message = [" (retried ", ". Retrying attempt "]
        .iter()
        .fold(message, |text, tail| text.split(tail).next().unwrap_or(text))
        .trim();
    let tasks = message.split_once(INVALID_TASKS).map(|(_, tasks)| tasks.trim_start_matches([':', ',', '.', ' ']));
    let errors: Vec<&str> = match tasks.filter(|tasks| !tasks.is_empty()) {
        Some(tasks) => tasks.split("; ").collect(),
        None if message.contains(" is not permitted") => {
            message.split(';').map(str::trim).filter(|part| !part.is_empty()).collect()
        }
        None => vec![message],
    };
    errors.into_iter()
}

/// `resource` is the name of the resource that failed, or empty. An unrecognised error belongs to `default_layer`.
fn classify(error: &str, resource: &str, field: FieldPath, default_layer: Layer, project: &str) -> Symptom {
    let refused = |noun: &str| {
        error.split_once(" is not permitted").and_then(|(head, _)| head.rsplit_once(noun)).map(|(_, what)| what)
    };
    let refuses = |what: &str| format!("AppProject {project} does not permit {what}");
    let mut generic_title = None;
    let (failure, layer, title) = if error.contains("referencing project") && error.contains("does not exist") {
        (Failure::MissingProject, Layer::Object, format!("AppProject {project} does not exist"))
    } else if error.contains("is not permitted to use project") {
        (Failure::SourceNamespaceRefused, Layer::Object, refuses("the Application's own namespace"))
    } else if let Some(url) = refused("repo ") {
        let failure = Failure::SourceRefused { project: project.into(), url: url.into() };
        (failure, Layer::Source, refuses("a repository (sourceRepos)"))
    } else if error.contains("allowed destinations in project") || refused("application destination ").is_some() {
        (Failure::DestinationRefused, Layer::Destination, refuses("a destination (destinations)"))
    } else if refused("resource ").is_some() {
        (Failure::ResourceRefused, Layer::Resource, refuses("a kind (the resource lists)"))
    } else if refused("namespace ").is_some() {
        (Failure::ResourceNamespaceRefused, Layer::Resource, refuses("a resource's namespace (destinations)"))
    } else if let Some(group) = missing_group(error) {
        let title = format!("the cluster has no CRD for API group {group}");
        (Failure::MissingKind { group: group.into() }, Layer::MissingKind, title)
    } else {
        let line = error.lines().next().filter(|line| !line.is_empty()).unwrap_or("Argo CD gives no reason");
        // The text before the last gRPC `desc = ` is the same for unrelated failures.
        let line =
            line.rsplit("desc = ").next().unwrap_or(line).trim_start_matches("Manifest generation error (cached): ");
        generic_title = Some(without_names(line, resource).chars().take(LONGEST_TITLE).collect());
        (Failure::Other, default_layer, line.chars().take(LONGEST_TITLE).collect())
    };
    let message = if error.is_empty() { title.clone() } else { error.to_owned() };
    let symptom = Symptom::new(failure, field, message, layer, title);
    Symptom { generic_title: generic_title.unwrap_or(symptom.generic_title), ..symptom }
}

/// An error of the API server or of kubectl, without the parts that differ from one resource to the next.
fn without_names(error: &str, resource: &str) -> String {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""[^"]*"( is forbidden| is invalid| not found| already exists| cannot be|: )"#));
    // A quota's error ends in figures that depend on the resource.
    let error = error.split(", requested: ").next().unwrap_or(error);
    let is_in_name = |character: char| character.is_alphanumeric() || "-._".contains(character);
    let renamed = |piece: &str| {
        let word = piece.trim_end_matches(|character| !is_in_name(character));
        if !word.is_empty() && word == resource { piece.replacen(word, "NAME", 1) } else { piece.to_owned() }
    };
    let error: String = error.split_inclusive(|character| !is_in_name(character)).map(renamed).collect();
    NAMED.replace_all(&error, "\"NAME\"$1").into_owned()
}

/// The API group in an error that says that the cluster does not serve a kind.
fn missing_group(error: &str) -> Option<&str> {
    let leads = ["server resources for group version ", "The Kubernetes API could not find ", "\" in version \""];
    let (_, rest) = leads.into_iter().find_map(|lead| error.split_once(lead))?;
    rest.split_once('/').map(|(group, _)| group.rsplit(['"', ' ']).next().unwrap_or(group))
}
