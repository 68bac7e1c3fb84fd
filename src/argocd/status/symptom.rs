//! The errors in an Application's status, and what each of Argo CD's messages means.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::status_field;
use crate::base::diagnostic::{Cause, Layer};
use crate::base::rules;
use crate::base::rules::Rule;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::pattern;
use crate::model::Object;

const INVALID_TASKS: &str = "one or more synchronization tasks are not valid";
const LONGEST_SYNC: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_TITLE: usize = 160;

/// What a message gives away that helps to trace or to fix it.
pub enum Clue {
    None,
    Repository { project: String, url: String },
    MissingGroup(String),
}

pub struct Symptom {
    pub rule: &'static Rule,
    pub field: FieldPath,
    pub message: String,
    pub detail: Option<&'static str>,
    pub help: &'static str,
    pub cause: Cause,
    pub clue: Clue,
    /// The cause's title without the name of the resource that failed.
    pub pattern: String,
}

pub fn of(application: &Object) -> Vec<Symptom> {
    let status = &application.value()["status"];
    let operation = &status["operationState"];
    let is_retrying = operation["phase"].text() == "Running" && operation["retryCount"].as_i64() > Some(0);
    // A failed sync is old news once the Application is in sync. Hooks have no part in that.
    let has_failed_hook = operation["syncResult"]["resources"]
        .items()
        .iter()
        .any(|result| !result["hookType"].is_null() && result["hookPhase"].text() == "Failed");
    let has_failed =
        (is_retrying || has_failed(operation)) && (status["sync"]["status"].text() != "Synced" || has_failed_hook);
    let mut symptoms = Vec::new();
    for (index, condition) in status["conditions"].items().iter().enumerate() {
        let (kind, message) = (condition["type"].text(), condition["message"].text());
        if kind.ends_with("Error") && !(has_failed && message.starts_with("Failed last sync attempt")) {
            let layer = if kind == "SyncError" { Layer::Sync } else { Layer::Comparison };
            symptoms.extend(read(
                condition,
                &status_field("conditions").index(index).key("message"),
                layer,
                application,
            ));
        }
    }
    if has_failed {
        let results = operation["syncResult"]["resources"].items().iter();
        let failed =
            results.filter(|result| result["status"].text() == "SyncFailed" || result["hookPhase"].text() == "Failed");
        let mut results: Vec<&Value> = failed.filter(|result| !result["message"].text().is_empty()).collect();
        results.extend(results.is_empty().then_some(operation));
        let field = status_field("operationState.message");
        let found = results.into_iter().flat_map(|result| read(result, &field, Layer::Sync, application));
        let detail = is_retrying.then_some("Argo CD is still retrying, and will pick up a fix");
        symptoms.extend(found.map(|symptom| Symptom { detail, ..symptom }));
    }
    if symptoms.is_empty() && status["health"]["status"].text() == "Degraded" {
        symptoms.push(degraded(status));
    }
    if symptoms.is_empty() {
        symptoms.extend(stuck(status).or_else(|| uncompared(status)));
    }
    let mut seen = HashSet::new();
    symptoms.retain(|symptom| seen.insert(symptom.message.clone()));
    symptoms
}

pub fn has_failed(operation: &Value) -> bool {
    matches!(operation["phase"].text(), "Failed" | "Error")
}

/// A sync has no time limit by default, so one that waits for what never comes runs for ever.
fn stuck(status: &Value) -> Option<Symptom> {
    let operation = &status["operationState"];
    let started: Timestamp =
        operation["startedAt"].text().parse().ok().filter(|_| operation["phase"].text() == "Running")?;
    let now = status["reconciledAt"].text().parse().unwrap_or_else(|_| Timestamp::now());
    let message = format!("its sync has been running since {started}: {}", operation["message"].text());
    let title = "a sync does not end";
    (now.duration_since(started) > LONGEST_SYNC)
        .then(|| plain(&rules::sync::STUCK, "operationState.phase", message, Layer::Sync, title))
}

fn uncompared(status: &Value) -> Option<Symptom> {
    let (message, title) = ("its sync status is Unknown, and Argo CD gives no reason", "Argo CD has not compared it");
    (status["sync"]["status"].text() == "Unknown")
        .then(|| plain(&rules::sync::UNKNOWN, "sync.status", message.into(), Layer::Comparison, title))
}

fn plain(rule: &'static Rule, field: &str, message: String, layer: Layer, title: &str) -> Symptom {
    let cause = Cause { layer, title: title.into() };
    let (field, pattern) = (status_field(field), title.into());
    Symptom { rule, field, message, detail: None, help: rule.fix, cause, clue: Clue::None, pattern }
}

fn degraded(status: &Value) -> Symptom {
    let resource =
        status["resources"].items().iter().find(|resource| resource["health"]["status"].text() == "Degraded");
    let which = resource.map(|resource| {
        format!(": {} {} {}", resource["kind"].text(), resource["name"].text(), resource["health"]["message"].text())
    });
    let message = format!("it is degraded{}", which.unwrap_or_default().trim_end());
    plain(&rules::application::DEGRADED, "health.status", message, Layer::Health, "a deployed resource is degraded")
}

/// Reads the `message` of a condition, an operation or one resource's result. It may hold several refusals.
fn read(entry: &Value, field: &FieldPath, otherwise: Layer, application: &Object) -> Vec<Symptom> {
    let message = [" (retried ", ". Retrying attempt "]
        .iter()
        .fold(entry["message"].text(), |text, tail| text.split(tail).next().unwrap_or(text))
        .trim();
    let tasks = message.split_once(INVALID_TASKS).map(|(_, tasks)| tasks.trim_start_matches([':', ',', '.', ' ']));
    let parts: Vec<&str> = match tasks.filter(|tasks| !tasks.is_empty()) {
        Some(tasks) => tasks.split("; ").collect(),
        None if message.contains(" is not permitted") => {
            message.split(';').map(str::trim).filter(|part| !part.is_empty()).collect()
        }
        None => vec![message],
    };
    parts.into_iter().map(|part| classify(part, entry["name"].text(), field, otherwise, application)).collect()
}

fn classify(message: &str, resource: &str, field: &FieldPath, otherwise: Layer, application: &Object) -> Symptom {
    let project = application.spec()["project"].as_str().filter(|name| !name.is_empty()).unwrap_or("default");
    let refused = |noun: &str| {
        message.split_once(" is not permitted").and_then(|(head, _)| head.rsplit_once(noun)).map(|(_, what)| what)
    };
    let lacks = |what: &str| format!("AppProject {project} does not permit {what}");
    let (mut clue, mut pattern) = (Clue::None, None);
    let (rule, layer, title) = if message.contains("referencing project") && message.contains("does not exist") {
        (&rules::application::INVALID, Layer::Object, format!("AppProject {project} does not exist"))
    } else if message.contains("is not permitted to use project") {
        (&rules::project::SOURCE_NAMESPACE, Layer::Object, lacks("the Application's own namespace"))
    } else if let Some(url) = refused("repo ") {
        clue = Clue::Repository { project: project.into(), url: url.into() };
        (&rules::project::SOURCE, Layer::Source, lacks("a repository (sourceRepos)"))
    } else if message.contains("allowed destinations in project") || refused("application destination ").is_some() {
        (&rules::project::DESTINATION, Layer::Destination, lacks("a destination (destinations)"))
    } else if refused("resource ").is_some() {
        (&rules::project::RESOURCE, Layer::Resource, lacks("a kind (the resource lists)"))
    } else if refused("namespace ").is_some() {
        (&rules::project::RESOURCE_NAMESPACE, Layer::Resource, lacks("a resource's namespace (destinations)"))
    } else if let Some(group) = missing_group(message) {
        clue = Clue::MissingGroup(group.into());
        (&rules::sync::MISSING_KIND, Layer::MissingKind, format!("the cluster lacks a CRD of {group}"))
    } else {
        let line = message.lines().next().filter(|line| !line.is_empty()).unwrap_or("Argo CD gives no reason");
        // What comes before the last description is the same for unrelated failures.
        let line =
            line.rsplit("desc = ").next().unwrap_or(line).trim_start_matches("Manifest generation error (cached): ");
        pattern = Some(without_names(line, resource).chars().take(LONGEST_TITLE).collect());
        (&rules::sync::FAILED, otherwise, line.chars().take(LONGEST_TITLE).collect())
    };
    let help = match layer {
        Layer::Object if rule == &rules::application::INVALID => "create the AppProject, or correct `spec.project`",
        _ => rule.fix,
    };
    let message = if message.is_empty() { title.clone() } else { message.to_owned() };
    Symptom {
        rule,
        field: field.clone(),
        message,
        detail: None,
        help,
        pattern: pattern.unwrap_or_else(|| title.clone()),
        cause: Cause { layer, title },
        clue,
    }
}

/// An error of the API server or of kubectl, less what differs from one resource to the next.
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

fn missing_group(message: &str) -> Option<&str> {
    let leads = ["server resources for group version ", "The Kubernetes API could not find ", "\" in version \""];
    let (_, rest) = leads.into_iter().find_map(|lead| message.split_once(lead))?;
    rest.split_once('/').map(|(group, _)| group.rsplit(['"', ' ']).next().unwrap_or(group))
}
