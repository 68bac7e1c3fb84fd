//! Reads the status of live Applications, and traces each error to its first cause.

mod gave_up;
mod symptom;

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;

use crate::argocd::clusters::IN_CLUSTER_SERVER;
use crate::argocd::project::addition;
use crate::base::diagnostic::{Cause, Finding, Layer};
use crate::base::rules;
use crate::base::secret::Scrubber;
use crate::base::value::{FieldPath, Value};
use crate::base::wording::{count, some_of};
use crate::model::Object;
use crate::model::catalog::Catalog;
use symptom::{Clue, Symptom};

const NAMES_SHOWN: usize = 5;

pub struct Diagnosis<'a> {
    /// Each Application that has a status, with its first cause if it is failing.
    pub applications: Vec<(&'a Object, Option<Cause>)>,
    pub findings: Vec<Finding>,
}

struct Case<'a> {
    application: &'a Object,
    symptoms: Vec<Symptom>,
}

impl Case<'_> {
    fn first_cause(&self) -> Option<&Cause> {
        self.symptoms.iter().map(|symptom| &symptom.cause).min()
    }

    fn cluster(&self) -> &str {
        let destination = &self.application.spec()["destination"];
        match destination["server"].text().trim_end_matches('/') {
            IN_CLUSTER_SERVER => "in-cluster",
            "" => destination["name"].text(),
            server => server,
        }
    }
}

pub fn diagnose<'a>(applications: impl Iterator<Item = &'a Object>) -> Diagnosis<'a> {
    let (silent, known): (Vec<_>, Vec<_>) =
        applications.partition(|application| application.value()["status"].is_empty());
    let scrubbed: Vec<Object> = known.iter().map(|application| without_credentials(application)).collect();
    let mut cases: Vec<Case> =
        scrubbed.iter().map(|application| Case { application, symptoms: symptom::of(application) }).collect();
    merge_alike(&mut cases);
    trace_missing_kinds(&mut cases);
    let patches = source_patches(&cases);
    let mut diagnosis = Diagnosis { applications: Vec::new(), findings: Vec::new() };
    for (case, application) in cases.iter().zip(known) {
        let gave_up = gave_up::finding(case.application);
        let cause = case.first_cause().or(gave_up.as_ref().and_then(|finding| finding.cause.as_ref()));
        diagnosis.applications.push((application, cause.cloned()));
        for Symptom { rule, field, message, help, cause, clue, detail, .. } in &case.symptoms {
            let finding = case
                .application
                .finding(rule, field, message)
                .cause(cause.layer, &cause.title)
                .details(detail)
                .help(help);
            let patch = patches.get(cause).filter(|_| matches!(clue, Clue::Repository { .. }));
            diagnosis.findings.push(patch.into_iter().fold(finding, Finding::patch));
        }
        diagnosis.findings.extend(gave_up);
    }
    if !silent.is_empty() {
        let names = some_of(silent.iter().map(|application| application.name()), NAMES_SHOWN);
        let message = format!(
            "there is no status for {}, so it is not known whether they fail: {names}",
            count(silent.len(), "Application")
        );
        diagnosis.findings.push(Finding::new(&rules::sync::NO_STATUS, message).help(rules::sync::NO_STATUS.fix));
    }
    diagnosis
}

/// Helm and plugins quote their values when they fail, and Argo CD passes that on in its messages.
fn without_credentials(application: &Object) -> Object {
    fn scrub_messages(value: &mut Value, scrubber: &Scrubber) {
        value.items_mut().iter_mut().for_each(|item| scrub_messages(item, scrubber));
        for (key, field) in value.map_mut().into_iter().flatten() {
            match field.as_str() {
                Some(message) if key == "message" => *field = scrubber.scrub(message).into(),
                _ => scrub_messages(field, scrubber),
            }
        }
    }
    let mut manifest = application.value().clone();
    if let Some(status) = manifest.get_mut(&["status"]) {
        scrub_messages(status, &Scrubber::new(application.hidden_values()));
    }
    application.with_value(manifest)
}

/// Errors that differ only in a resource's name have one cause.
fn merge_alike(cases: &mut [Case]) {
    let mut titles: HashMap<String, HashSet<String>> = HashMap::new();
    for symptom in cases.iter().flat_map(|case| &case.symptoms) {
        titles.entry(symptom.pattern.clone()).or_default().insert(symptom.cause.title.clone());
    }
    for symptom in cases.iter_mut().flat_map(|case| &mut case.symptoms) {
        if titles[&symptom.pattern].len() > 1 {
            symptom.cause.title.clone_from(&symptom.pattern);
        }
    }
}

/// A kind is missing because of whatever stops the Application that would install its CRD.
fn trace_missing_kinds(cases: &mut [Case]) {
    let mut installers: HashMap<(&str, &str), usize> = HashMap::new();
    // Argo CD lists no resources for an Application that it refused at once, so any of those may be the installer.
    let mut suspects: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, case) in cases.iter().enumerate() {
        let resources = case.application.value()["status"]["resources"].items();
        let crds = resources.iter().filter(|resource| resource["kind"].text() == "CustomResourceDefinition");
        for (_, group) in crds.filter_map(|crd| crd["name"].text().split_once('.')) {
            let known = installers.entry((case.cluster(), group)).or_insert(position);
            *known = if cases[*known].symptoms.is_empty() { position } else { *known };
        }
        if resources.is_empty() && case.first_cause().is_some_and(|cause| cause.layer <= Layer::Comparison) {
            suspects.entry(case.cluster()).or_default().push(position);
        }
    }
    let guesses: HashMap<&str, (Cause, String)> =
        suspects.into_iter().filter_map(|(cluster, suspects)| Some((cluster, guess(cases, &suspects)?))).collect();
    let mut traced = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        for (index, symptom) in case.symptoms.iter().enumerate() {
            let Clue::MissingGroup(group) = &symptom.clue else { continue };
            let source = match installers.get(&(case.cluster(), group.as_str())) {
                Some(installer) => cases[*installer].first_cause().filter(|_| *installer != position).map(|cause| {
                    (
                        cause.clone(),
                        format!("its CRD comes with {}, which is failing", cases[*installer].application.name()),
                    )
                }),
                // No CRD adds to a group without a dot, or to Kubernetes' own.
                None if !group.contains('.')
                    || Catalog::built_in().iter().any(|known| known.group == *group && group.ends_with(".k8s.io")) =>
                {
                    None
                }
                None => guesses.get(case.cluster()).cloned(),
            };
            traced.extend(source.map(|source| (position, index, source)));
        }
    }
    for (position, index, (cause, how)) in traced {
        let symptom = &mut cases[position].symptoms[index];
        symptom.message = format!("{}; {how}", symptom.message);
        symptom.cause = cause;
    }
}

/// The first cause among Applications whose resources are not known.
fn guess(cases: &[Case], suspects: &[usize]) -> Option<(Cause, String)> {
    let suspects = suspects.iter().map(|position| &cases[*position]);
    let cause = suspects.clone().filter_map(Case::first_cause).min()?;
    let names = suspects.filter(|case| case.first_cause() == Some(cause)).map(|case| case.application.name());
    Some((
        cause.clone(),
        format!(
            "its CRD probably comes with one of the Applications that could not be read: {}",
            some_of(names, NAMES_SHOWN)
        ),
    ))
}

fn source_patches(cases: &[Case]) -> BTreeMap<Cause, String> {
    let mut lacking: BTreeMap<(&Cause, &str), IndexSet<&str>> = BTreeMap::new();
    for symptom in cases.iter().flat_map(|case| &case.symptoms) {
        if let Clue::Repository { project, url } = &symptom.clue {
            lacking.entry((&symptom.cause, project)).or_default().insert(url);
        }
    }
    let patch =
        |project, urls: IndexSet<&str>| addition(project, "sourceRepos", urls.into_iter().map(Value::from).collect());
    lacking.into_iter().map(|((cause, project), urls)| (cause.clone(), patch(project, urls))).collect()
}

fn status_field(key: &str) -> FieldPath {
    FieldPath::from("status").join(&key.into())
}
