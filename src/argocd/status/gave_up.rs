//! Whether automatic sync has stopped trying.

use super::symptom::{Failure, Symptom};
use crate::argocd::application::Application;
use crate::argocd::view::View;
use crate::base::diagnostic::Layer;
use crate::base::value::{Value, value};
use crate::model::Object;

pub fn symptom(object: &Object) -> Option<Symptom> {
    let application = Application::of(object);
    let status = application.status();
    let (operation, result) = (status.operation(), status.operation().result());
    let has_result = !result.value().is_null();
    let has_given_up = application.syncs_automatically()
        && application.operation().is_none()
        && status.sync().status() == Some("OutOfSync")
        && operation.has_failed()
        && (!has_result || is_same_attempt(application));
    if !has_given_up {
        return None;
    }
    let command = match status.controller_namespace().filter(|namespace| *namespace != object.namespace()) {
        Some(_) => format!("`argocd app sync {}/{}`", object.namespace(), object.name()),
        None => format!("`argocd app sync {}`", object.name()),
    };
    let message = if has_result {
        let single = Some(result.revision().text()).filter(|revision| !revision.is_empty());
        let revisions = match result.revisions().strings().chain(single).collect::<Vec<_>>()[..] {
            [] => "this revision".to_owned(),
            [only] => format!("revision {only}"),
            ref several => format!("revisions {}", several.join(", ")),
        };
        format!("auto-sync will not retry {revisions}; a new commit, an edit of the source or {command} restarts it")
    } else {
        format!("auto-sync has given up, and only a manual sync restarts it: {command}")
    };
    let title = "Argo CD does not retry a revision that has failed";
    Some(Symptom::new(Failure::GaveUp, operation.phase_field(), message, Layer::GaveUp, title.into()))
}

/// Whether the last sync was of the revisions and sources that the Application has now.
fn is_same_attempt(application: Application) -> bool {
    let (sync, result) = (application.status().sync(), application.status().operation().result());
    let (hydrator, listed) = (application.hydrator(), application.listed_sources());
    if hydrator.is_none() && !listed.is_empty() {
        return is_same(result.revisions().value(), sync.revisions()) && is_same(result.sources(), listed.value());
    }
    let hydrated = hydrator.and_then(|hydrator| {
        let synced = hydrator.sync_source();
        let url = synced.repo_url().or(hydrator.dry_source().repo_url())?;
        Some(value!({"repoURL": url, "path": synced.path(), "targetRevision": synced.branch()}))
    });
    is_same(result.revision().value(), sync.revision())
        && is_same(result.source(), hydrated.as_ref().unwrap_or(application.single_source().value()))
}

/// Go does not tell a missing field from an empty or false one.
fn is_same(left: &Value, right: &Value) -> bool {
    let is_zero = |value: &Value| value.is_empty() || value.as_str() == Some("") || value.as_bool() == Some(false);
    match (left, right) {
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(l, r)| is_same(l, r))
        }
        (Value::Map(_), Value::Map(_) | Value::Null) | (Value::Null, Value::Map(_)) => {
            left.entries().all(|(key, item)| is_same(item, &right[key]))
                && right.entries().all(|(key, item)| left.get(key).is_some() || is_same(&Value::Null, item))
        }
        _ => left == right || (is_zero(left) && is_zero(right)),
    }
}
