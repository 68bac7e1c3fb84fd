//! Reads the status of live Applications, and traces each error to its first cause.

mod gave_up;
mod symptom;

use std::collections::{HashMap, HashSet};

pub use symptom::{Failure, Symptom};

use crate::argocd::application::Application;
use crate::argocd::clusters::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use crate::base::diagnostic::{Cause, Layer};
use crate::base::secret::Scrubber;
use crate::base::value::Value;
use crate::base::wording::some_of;
use crate::model::{ApiRow, Object};

const NAMES_SHOWN: usize = 5;

/// What is wrong with one live Application. A healthy one has no symptoms.
pub struct Diagnosis<'a> {
    pub application: &'a Object,
    pub symptoms: Vec<Symptom>,
}

impl Diagnosis<'_> {
    pub fn first_cause(&self) -> Option<&Cause> {
        self.symptoms.iter().map(|symptom| &symptom.cause).min()
    }

    fn cluster(&self) -> &str {
        let destination = Application::of(self.application).destination();
        match destination.server().unwrap_or_default().trim_end_matches('/') {
            IN_CLUSTER_SERVER => IN_CLUSTER_NAME,
            "" => destination.name().unwrap_or_default(),
            server => server,
        }
    }
}

/// Diagnoses the Applications together, because one can fail for want of a CRD that another installs.
pub fn diagnose<'a>(applications: &[&'a Object]) -> Vec<Diagnosis<'a>> {
    let diagnose_alone = |application: &&'a Object| {
        let manifest = without_credentials(application);
        Diagnosis { application, symptoms: symptom::of(Application::new(&manifest)) }
    };
    let mut diagnoses: Vec<Diagnosis> = applications.iter().map(diagnose_alone).collect();
    merge_similar_causes(&mut diagnoses);
    trace_missing_kinds(&mut diagnoses);
    for diagnosis in &mut diagnoses {
        diagnosis.symptoms.extend(gave_up::symptom(diagnosis.application));
    }
    diagnoses
}

/// Helm and plugins quote their values when they fail, and Argo CD copies that output into its messages.
fn without_credentials(application: &Object) -> Value {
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
    manifest
}

/// Errors that differ only in a resource's name have one cause.
fn merge_similar_causes(diagnoses: &mut [Diagnosis]) {
    let mut titles: HashMap<String, HashSet<String>> = HashMap::new();
    for symptom in diagnoses.iter().flat_map(|diagnosis| &diagnosis.symptoms) {
        titles.entry(symptom.generic_title.clone()).or_default().insert(symptom.cause.title.clone());
    }
    for symptom in diagnoses.iter_mut().flat_map(|diagnosis| &mut diagnosis.symptoms) {
        if titles[&symptom.generic_title].len() > 1 {
            symptom.cause.title.clone_from(&symptom.generic_title);
        }
    }
}

/// Gives each missing kind the cause that stops the Application that would install its CRD.
fn trace_missing_kinds(diagnoses: &mut [Diagnosis]) {
    // By cluster and API group.
    let mut installers: HashMap<(&str, &str), usize> = HashMap::new();
    // Argo CD lists no resources for an Application that fails before the comparison, so it may be the installer.
    let mut unlisted: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, diagnosis) in diagnoses.iter().enumerate() {
        let resources = Application::of(diagnosis.application).status().resources();
        let crds = resources.iter().filter(|resource| resource.kind() == "CustomResourceDefinition");
        for (_, group) in crds.filter_map(|crd| crd.name().split_once('.')) {
            let known = installers.entry((diagnosis.cluster(), group)).or_insert(position);
            *known = if diagnoses[*known].symptoms.is_empty() { position } else { *known };
        }
        if resources.is_empty() && diagnosis.first_cause().is_some_and(|cause| cause.layer <= Layer::Comparison) {
            unlisted.entry(diagnosis.cluster()).or_default().push(position);
        }
    }
    let guesses: HashMap<&str, (Cause, String)> = unlisted
        .into_iter()
        .filter_map(|(cluster, positions)| Some((cluster, guess_installer(diagnoses, &positions)?)))
        .collect();
    let mut traced = Vec::new();
    for (position, diagnosis) in diagnoses.iter().enumerate() {
        for (index, symptom) in diagnosis.symptoms.iter().enumerate() {
            let Failure::MissingKind { group } = &symptom.failure else { continue };
            let source = match installers.get(&(diagnosis.cluster(), group.as_str())) {
                Some(&installer) => diagnoses[installer].first_cause().filter(|_| installer != position).map(|cause| {
                    let name = diagnoses[installer].application.name();
                    (cause.clone(), format!("Application {name} installs the CRD, and is failing"))
                }),
                None if is_built_in(group) => None,
                None => guesses.get(diagnosis.cluster()).cloned(),
            };
            traced.extend(source.map(|source| (position, index, source)));
        }
    }
    for (position, index, (cause, explanation)) in traced {
        let symptom = &mut diagnoses[position].symptoms[index];
        symptom.message = format!("{}; {explanation}", symptom.message);
        symptom.cause = cause;
    }
}

/// No CRD adds to an API group without a dot, or to one of Kubernetes' own.
fn is_built_in(group: &str) -> bool {
    !group.contains('.') || ApiRow::all().iter().any(|known| known.group == group && group.ends_with(".k8s.io"))
}

/// The first cause among Applications whose resources are not listed, and a clause that names those Applications.
fn guess_installer(diagnoses: &[Diagnosis], positions: &[usize]) -> Option<(Cause, String)> {
    let candidates = positions.iter().map(|position| &diagnoses[*position]);
    let cause = candidates.clone().filter_map(Diagnosis::first_cause).min()?;
    let names = candidates.filter(|one| one.first_cause() == Some(cause)).map(|one| one.application.name());
    let names = some_of(names, NAMES_SHOWN);
    Some((cause.clone(), format!("the CRD probably comes from an Application that Argo CD could not render: {names}")))
}
