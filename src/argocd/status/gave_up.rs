//! Whether automatic sync has stopped trying.

use super::status_field;
use super::symptom::has_failed;
use crate::base::diagnostic::{Finding, Layer};
use crate::base::rules;
use crate::base::value::{Value, value};
use crate::model::Object;

pub fn finding(application: &Object) -> Option<Finding> {
    let (spec, status) = (application.spec(), &application.value()["status"]);
    let (automated, result) = (&spec["syncPolicy"]["automated"], &status["operationState"]["syncResult"]);
    let has_given_up = !automated.is_null()
        && automated["enabled"].as_bool() != Some(false)
        && application.value()["operation"].is_null()
        && status["sync"]["status"].text() == "OutOfSync"
        && has_failed(&status["operationState"])
        && (result.is_null() || is_same_attempt(spec, &status["sync"], result));
    has_given_up.then(|| {
        let sync = match status["controllerNamespace"].as_str().filter(|argocd_namespace| *argocd_namespace != application.namespace()) {
            Some(_) => format!("`argocd app sync {}/{}`", application.namespace(), application.name()),
            None => format!("`argocd app sync {}`", application.name()),
        };
        let message = if result.is_null() {
            format!("auto-sync has given up, and only a manual sync restarts it: {sync}")
        } else {
            let revisions = result["revisions"].strings().chain(result["revision"].as_str().filter(|one| !one.is_empty()));
            let revisions = revisions.collect::<Vec<_>>().join(" ");
            format!("auto-sync has given up on [{revisions}]; a new commit, an edit of the source or {sync} restarts it")
        };
        let finding = application.finding(&rules::sync::GAVE_UP, status_field("operationState.phase"), message);
        let help = "fix the cause first; editing the project, RBAC or syncPolicy does not restart it, and neither does a refresh";
        finding.help(help).cause(Layer::GaveUp, "Argo CD does not retry a revision that has failed")
    })
}

fn is_same_attempt(spec: &Value, sync: &Value, result: &Value) -> bool {
    let hydrator = &spec["sourceHydrator"];
    if hydrator.is_null() && !spec["sources"].is_empty() {
        return is_same(&result["revisions"], &sync["revisions"]) && is_same(&result["sources"], &spec["sources"]);
    }
    let hydrated = &hydrator["syncSource"];
    let source = match hydrated["repoURL"]
        .as_str()
        .filter(|url| !url.is_empty())
        .or(hydrator["drySource"]["repoURL"].as_str())
    {
        Some(url) => value!({"repoURL": url, "path": hydrated["path"], "targetRevision": hydrated["targetBranch"]}),
        None => spec["source"].clone(),
    };
    is_same(&result["revision"], &sync["revision"]) && is_same(&result["source"], &source)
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
