//! The symptoms of one ApplicationSet.

use std::sync::LazyLock;

use jiff::SignedDuration;
use regex::Regex;

use super::errors::advice;
use super::instance::{LiveInstance, time, time_text};
use super::panics::Panics;
use super::reason::{reason, without_names};
use super::refusal::missing_project;
use super::symptom::{Failure, Symptom};
use super::waiting::{self, LONGEST_SYNC};
use crate::argocd::appset::ApplicationSet;
use crate::argocd::view::view;
use crate::base::diagnostic::Layer;
use crate::base::value::Value;
use crate::base::wording::pattern;
use crate::model::Object;

/// The controller normally writes a status within seconds.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(5);

pub const SILENT_SET_HELP: &str = "check that the ApplicationSet controller runs and watches this namespace, and search its log for `Recovered from panic`";

view! {
    pub struct SetCondition {
        kind: &'a str = "type";
        status: &'a str = "status";
        reason: &'a str = "reason";
        message, message_field: &'a str = "message";
        since: &'a str = "lastTransitionTime";
    }
}

/// `manifest` is the set without the credentials in its messages.
pub fn symptoms(set: &Object, manifest: &Value, instance: &LiveInstance, panics: &Panics) -> Vec<Symptom> {
    let conditions = ApplicationSet::new(manifest).conditions();
    let find =
        |kind, status| conditions.iter().find(|condition| (condition.kind(), condition.status()) == (kind, status));
    let failed =
        find("ErrorOccurred", "True").or(find("ParametersGenerated", "False")).or(find("ResourcesUpToDate", "False"));
    let symptom = match failed {
        Some(condition) => Some(error(condition, set, instance)),
        None if conditions.is_empty() => panics.symptom(set).or_else(|| silence(set, instance)),
        None => panics.symptom(set).or_else(|| slow_rollout(find("RolloutProgressing", "True")?, instance)),
    };
    symptom.into_iter().chain(waiting::deletion(set, instance)).collect()
}

fn error(condition: SetCondition, set: &Object, instance: &LiveInstance) -> Symptom {
    static PROJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"references project (\S+) which does not exist"));
    let text = reason(condition.message());
    let effect = match condition.reason() {
        "ApplicationValidationError" => "the controller skips the Applications that are not valid",
        "UpdateApplicationError" | "CreateApplicationError" => {
            "the controller cannot write some Applications, and deletes none"
        }
        "DeleteApplicationError" => "an Application that is no longer generated stays",
        "RefreshApplicationError" => "the controller cannot update the set itself",
        _ => "the controller creates, changes and deletes none of the set's Applications",
    };
    let symptom = Symptom::new(Failure::SetFailed, condition.message_field(), &text).details([effect]);
    if let Some(found) = PROJECT.captures(&text) {
        let name = &found[1];
        if instance.project(set, name).is_none() {
            return missing_project(symptom, name).help("create the AppProject, or correct the template's `project`");
        }
        let refresh = "argocd.argoproj.io/application-set-refresh=true";
        return Symptom { failure: Failure::Outdated, ..symptom }
            .cause(Layer::Sync, format!("AppProject {name} exists now; only a refresh is needed"))
            .help(format!(
                "run `kubectl annotate applicationset {} -n {} {refresh}`, or wait three minutes",
                set.name(),
                set.namespace()
            ));
    }
    let help = if text.contains("duplicate name") {
        Some("put a parameter that differs into the template's name")
    } else if text.contains("already owned by another") {
        Some("give the Applications of the two sets different names")
    } else if text.starts_with("git generator") {
        Some("check the generator's `repoURL` and `revision`, and the repository's credentials with `argocd repo list`")
    } else {
        advice(&text).filter(|_| !text.contains("template") && !text.contains(" is invalid: metadata"))
    };
    let symptom = symptom.cause(Layer::Object, &text).generic_title(&without_names(&text, ""));
    Symptom { help: help.map(Into::into), ..symptom }
}

/// The controller writes no status if it panics on a set, or does not watch it.
fn silence(set: &Object, instance: &LiveInstance) -> Option<Symptom> {
    let created = time(set.metadata()["creationTimestamp"].text()).filter(|_| instance.keeps_set_statuses)?;
    let title = "the controller has written no status for an ApplicationSet";
    (instance.now.duration_since(created) > LONGEST_SILENCE).then(|| {
        let message =
            format!("the controller has written no status since the set was created at {}", time_text(created));
        Symptom::new(Failure::SetFailed, "metadata.name".into(), message)
            .cause(Layer::Object, title)
            .help(SILENT_SET_HELP)
    })
}

fn slow_rollout(condition: SetCondition, instance: &LiveInstance) -> Option<Symptom> {
    let since = time(condition.since()).filter(|since| instance.now.duration_since(*since) > LONGEST_SYNC)?;
    let message = format!("{} since {}", reason(condition.message()), time_text(since));
    let symptom = Symptom::new(Failure::Stuck, condition.message_field(), message);
    let help = "the next step starts once every Application of this step is synced and healthy";
    Some(symptom.cause(Layer::Sync, "a rollout has been at one step for over an hour").help(help))
}
