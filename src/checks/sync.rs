//! Findings about the failed syncs of live Applications, for `status`.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::argocd::application::Application;
use crate::argocd::project::{AppProject, patch_adding};
use crate::argocd::status::{Diagnosis, Failure, Symptom, diagnose};
use crate::argocd::view::View;
use crate::base::diagnostic::{Cause, Finding};
use crate::base::rules::{self, Rule};
use crate::base::value::Value;
use crate::base::wording::{count, some_of};
use crate::model::Object;

const NAMES_SHOWN: usize = 5;

pub struct SyncReport<'a> {
    /// Each Application that has a status, with its first cause if it is failing.
    pub applications: Vec<(&'a Object, Option<Cause>)>,
    pub findings: Vec<Finding>,
}

pub fn of_live<'a>(applications: impl Iterator<Item = &'a Object>) -> SyncReport<'a> {
    let (without_status, with_status): (Vec<_>, Vec<_>) =
        applications.partition(|application| Application::of(application).status().value().is_empty());
    let diagnoses = diagnose(&with_status);
    let patches = source_patches(&diagnoses);
    let mut findings = Vec::new();
    for Diagnosis { application, symptoms } in &diagnoses {
        for Symptom { failure, field, message, cause, is_retrying, .. } in symptoms {
            let finding = application
                .finding(rule(failure), field, message)
                .cause(cause.layer, &cause.title)
                .details(is_retrying.then_some("Argo CD is still retrying, and will pick up a fix"))
                .help(help(failure));
            let patch = patches.get(cause).filter(|_| matches!(failure, Failure::SourceRefused { .. }));
            findings.push(patch.into_iter().fold(finding, Finding::patch));
        }
    }
    findings.extend(no_status(&without_status));
    let applications = diagnoses.iter().map(|one| (one.application, one.first_cause().cloned())).collect();
    SyncReport { applications, findings }
}

fn rule(failure: &Failure) -> &'static Rule {
    match failure {
        Failure::MissingProject => &rules::application::INVALID,
        Failure::SourceNamespaceRefused => &rules::project::SOURCE_NAMESPACE,
        Failure::SourceRefused { .. } => &rules::project::SOURCE,
        Failure::DestinationRefused => &rules::project::DESTINATION,
        Failure::ResourceRefused => &rules::project::RESOURCE,
        Failure::ResourceNamespaceRefused => &rules::project::RESOURCE_NAMESPACE,
        Failure::MissingKind { .. } => &rules::sync::MISSING_KIND,
        Failure::Other => &rules::sync::FAILED,
        Failure::Stuck => &rules::sync::STUCK,
        Failure::UnknownSyncStatus => &rules::sync::UNKNOWN,
        Failure::Degraded => &rules::application::DEGRADED,
        Failure::GaveUp => &rules::sync::GAVE_UP,
    }
}

fn help(failure: &Failure) -> &'static str {
    match failure {
        Failure::MissingProject => "create the AppProject, or correct `spec.project`",
        Failure::GaveUp => {
            "fix the cause first; editing the project, RBAC or syncPolicy does not restart auto-sync, and neither does a refresh"
        }
        _ => rule(failure).fix,
    }
}

/// For each cause, the patch that adds the refused repositories to the project.
fn source_patches<'a>(diagnoses: &'a [Diagnosis]) -> BTreeMap<&'a Cause, String> {
    let mut refused: BTreeMap<(&Cause, &str), IndexSet<&str>> = BTreeMap::new();
    for symptom in diagnoses.iter().flat_map(|diagnosis| &diagnosis.symptoms) {
        if let Failure::SourceRefused { project, url } = &symptom.failure {
            refused.entry((&symptom.cause, project)).or_default().insert(url);
        }
    }
    let list = AppProject::blank().source_repos().key();
    let patch =
        |project, urls: IndexSet<&str>| patch_adding(project, list, urls.into_iter().map(Value::from).collect());
    refused.into_iter().map(|((cause, project), urls)| (cause, patch(project, urls))).collect()
}

fn no_status(applications: &[&Object]) -> Option<Finding> {
    (!applications.is_empty()).then(|| {
        let names = some_of(applications.iter().map(|application| application.name()), NAMES_SHOWN);
        let number = count(applications.len(), "Application");
        let message = format!("cannot tell the sync state of {number} without a status: {names}");
        Finding::new(&rules::sync::NO_STATUS, message).help(rules::sync::NO_STATUS.fix)
    })
}
