//! Findings about live Applications and ApplicationSets, for `status`.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::argocd::application::Application;
use crate::argocd::appset::ApplicationSet;
use crate::argocd::project::patch_adding;
use crate::argocd::status::{
    Diagnosis, Failure, LiveInstance, Origin, SILENT_SET_HELP, Symptom, diagnose_applications, diagnose_sets,
    stale_since,
};
use crate::argocd::view::View;
use crate::base::diagnostic::{Cause, Finding, Location, Severity};
use crate::base::rules::{self, Rule};
use crate::base::value::Value;
use crate::base::wording::{count, some_of};
use crate::model::{Kind, Object};

const NAMES_SHOWN: usize = 5;

/// Each object whose state is known, with its first cause if it is failing.
pub type Verdicts<'a> = Vec<(&'a Object, Option<Cause>)>;

pub struct SyncReport<'a> {
    pub applications: Verdicts<'a>,
    pub sets: Verdicts<'a>,
    pub findings: Vec<Finding>,
}

pub fn of_live<'a>(instance: &LiveInstance<'a>) -> SyncReport<'a> {
    let (without_status, with_status): (Vec<_>, Vec<_>) = (instance.state.of_kind(Kind::Application))
        .partition(|application| Application::of(application).status().value().is_empty());
    let applications = diagnose_applications(&with_status, instance);
    let sets: Vec<_> = instance.state.of_kind(Kind::ApplicationSet).collect();
    let (silent_sets, sets): (Vec<_>, Vec<_>) = diagnose_sets(&sets, instance)
        .into_iter()
        .partition(|set| set.symptoms.is_empty() && ApplicationSet::of(set.object).conditions().is_empty());

    let patches = patches(&applications);
    let mut findings = Vec::new();
    for Diagnosis { object, symptoms } in applications.iter().chain(&sets) {
        for symptom in symptoms {
            let patch = symptom.missing_entry.as_ref().map(|missing| &patches[&(&symptom.cause, missing.list)]);
            findings.push(patch.into_iter().fold(finding(object, symptom), Finding::patch));
        }
    }
    findings.extend(no_status(&without_status, Kind::Application));
    findings.extend(no_status(&silent_sets.iter().map(|set| set.object).collect::<Vec<_>>(), Kind::ApplicationSet));
    findings.extend(absent_sets(&with_status, instance));
    findings.extend(stale(&applications, instance));
    let verdicts = |all: &[Diagnosis<'a>]| all.iter().map(|one| (one.object, one.first_cause().cloned())).collect();
    SyncReport { applications: verdicts(&applications), sets: verdicts(&sets), findings }
}

fn finding(object: &Object, symptom: &Symptom) -> Finding {
    let Symptom { failure, field, message, cause, details, help, .. } = symptom;
    let rule = rule(failure);
    let severity = match failure {
        Failure::BrokenWindow { blocks_a_sync: false } | Failure::SetMayPanic => Severity::Warning,
        Failure::Deleting { is_overdue: false } => Severity::Note,
        _ => rule.severity,
    };
    let finding = object.finding(rule, field, message);
    // An excerpt would bring back the command lines and manifests that were cut from the message.
    let location = finding.location.clone().map(|location| Location { excerpt: None, ..location });
    let finding = finding.at(location).severity(severity).cause(cause.layer, &cause.title).details(details);
    finding.help(help.as_deref().unwrap_or(rule.fix))
}

fn rule(failure: &Failure) -> &'static Rule {
    match failure {
        Failure::MissingProject => &rules::application::INVALID,
        Failure::SourceNamespaceRefused => &rules::project::SOURCE_NAMESPACE,
        Failure::SourceRefused => &rules::project::SOURCE,
        Failure::DestinationRefused => &rules::project::DESTINATION,
        Failure::ResourceRefused => &rules::project::RESOURCE,
        Failure::ResourceNamespaceRefused => &rules::project::RESOURCE_NAMESPACE,
        Failure::MissingKind { .. } => &rules::sync::MISSING_KIND,
        Failure::Other => &rules::sync::FAILED,
        Failure::SetFailed | Failure::SetMayPanic => &rules::appset::FAILED,
        Failure::Outdated => &rules::sync::OUTDATED_ERROR,
        Failure::SharedResource => &rules::sync::SHARED_RESOURCE,
        Failure::Window => &rules::sync::WINDOW,
        Failure::BrokenWindow { .. } => &rules::sync::BROKEN_WINDOW,
        Failure::NotStarted => &rules::sync::NOT_STARTED,
        Failure::Stuck => &rules::sync::STUCK,
        Failure::Deleting { .. } => &rules::sync::DELETING,
        Failure::UnknownSyncStatus => &rules::sync::UNKNOWN,
        Failure::Degraded => &rules::application::DEGRADED,
        Failure::GaveUp => &rules::sync::GAVE_UP,
        Failure::Warning => &rules::sync::CONDITION,
    }
}

/// For each cause and list of a project, one patch with all the entries that the list lacks.
fn patches<'a>(diagnoses: &'a [Diagnosis]) -> BTreeMap<(&'a Cause, &'a str), String> {
    let mut lacking: BTreeMap<(&Cause, &str, &str), IndexMap<String, Value>> = BTreeMap::new();
    for symptom in diagnoses.iter().flat_map(|diagnosis| &diagnosis.symptoms) {
        if let Some(missing) = &symptom.missing_entry {
            let entries = lacking.entry((&symptom.cause, missing.list, &missing.project)).or_default();
            entries.insert(missing.entry.to_json(), missing.entry.clone());
        }
    }
    let patches = lacking.into_iter();
    patches
        .map(|((cause, list, project), entries)| {
            ((cause, list), patch_adding(project, list, entries.into_values().collect()))
        })
        .collect()
}

fn no_status(objects: &[&Object], kind: Kind) -> Option<Finding> {
    let is_from_cluster = !objects.first()?.metadata()["resourceVersion"].is_null();
    let (what, help) = match kind {
        Kind::Application => {
            ("sync state", "check that the application controller runs, and watches the Application's namespace")
        }
        _ => ("state", SILENT_SET_HELP),
    };
    let names = some_of(objects.iter().map(|object| object.name()), NAMES_SHOWN);
    let message = format!("cannot tell the {what} of {} without a status: {names}", count(objects.len(), kind.name()));
    Some(Finding::new(&rules::sync::NO_STATUS, message).help(if is_from_cluster {
        help
    } else {
        rules::sync::NO_STATUS.fix
    }))
}

/// The sets that own Applications of a dump, and are not in it.
fn absent_sets(applications: &[&Object], instance: &LiveInstance) -> Option<Finding> {
    let kind = Kind::ApplicationSet;
    let absent = applications.iter().flat_map(|application| {
        let owners = application.metadata()["ownerReferences"].items().iter();
        let sets = owners.filter(|owner| owner["kind"].text() == kind.name()).map(|owner| owner["name"].text());
        sets.filter(|name| instance.state.find(kind, application.namespace(), name).is_none())
    });
    let names: BTreeSet<&str> = absent.collect();
    (matches!(instance.origin, Origin::Dump) && !names.is_empty()).then(|| {
        let number = count(names.len(), kind.name());
        let message =
            format!("cannot tell the state of {number} that the input lacks: {}", some_of(&names, NAMES_SHOWN));
        Finding::new(&rules::sync::NO_STATUS, message).severity(Severity::Note).help(rules::sync::NO_STATUS.fix)
    })
}

/// A failing Application is left out: Argo CD does not compare one whose spec it refuses.
fn stale(diagnoses: &[Diagnosis], instance: &LiveInstance) -> Option<Finding> {
    let passing = diagnoses.iter().filter(|diagnosis| diagnosis.first_cause().is_none());
    let stale: Vec<_> =
        passing.filter_map(|one| Some((stale_since(one.object, instance)?, one.object.name()))).collect();
    let (latest, _) = stale.iter().max()?;
    let (number, names) = (count(stale.len(), "Application"), some_of(stale.iter().map(|(_, name)| name), NAMES_SHOWN));
    let message = format!("Argo CD has not compared {number} with Git since {latest}: {names}");
    Some(Finding::new(&rules::sync::STALE, message).help(rules::sync::STALE.fix))
}
