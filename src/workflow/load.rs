//! The load stage: everything that a plan is made from.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::Pipeline;
use crate::base::diagnostic::{Finding, Levels};
use crate::base::rules;
use crate::input::{self, Input, KUSTOMIZATION_FILES, Purpose, Sources};
use crate::kubernetes::schema::Schemas;
use crate::model::InstanceScope;
use crate::plan::{Basis, Prune, Snapshot};
use crate::workloads::Repositories;

pub struct PlanInputs {
    pub input: Input,
    pub prune: Prune,
    pub snapshot: Snapshot,
    pub schemas: Schemas,
    pub repositories: Repositories,
}

impl PlanInputs {
    /// With the target's own schemas, and no repositories.
    pub fn new(input: Input, prune: Prune, snapshot: Snapshot) -> Self {
        Self { schemas: snapshot.schemas.clone(), repositories: Repositories::default(), input, prune, snapshot }
    }

    pub fn pipeline<'a>(&'a self, levels: &'a Levels) -> Pipeline<'a> {
        let Self { input, prune, snapshot, schemas, repositories } = self;
        Pipeline { input, prune, snapshot, schemas, repositories, levels }
    }
}

/// The manifests of `--against`, standing in for a target. `head` names the sources of `input`.
pub fn read_base(paths: &[PathBuf], head: &Sources, scope: &InstanceScope, input: &Input, prune: &Prune) -> Snapshot {
    // A base for `-k` is another checkout of that overlay.
    let is_overlay =
        |path: &PathBuf| !head.kustomize.is_empty() && KUSTOMIZATION_FILES.iter().any(|name| path.join(name).is_file());
    let (kustomize, paths) = paths.iter().cloned().partition(is_overlay);
    let mut base = input::read(&Sources { paths, kustomize, exclude: head.exclude.clone() }, scope, Purpose::Check);
    // A target knows nothing of `--exclude`: it holds what was applied, and a prune deletes what is hidden now.
    let hidden = base.hidden_from_base(scope).into_iter();
    for object in hidden.filter(|object| !input.state.contains(object.key()) && prune.reaches(object, &input.state)) {
        base.state.insert(object);
    }
    // Findings in the base are not the change's fault, but a file that cannot be read cannot be compared.
    let is_misread = |finding: &Finding| {
        finding.is_unreadable() || [&rules::input::KUSTOMIZATION, &rules::input::INCOMPLETE].contains(&finding.rule)
    };
    let findings = base.findings.into_iter().filter(is_misread).map(|finding| finding.detail("this is in --against"));
    Snapshot { findings: findings.collect(), ..Snapshot::new(scope.clone(), Basis::Manifests, base.state) }
}

/// The schemas of `--crds` if given, else the cluster's own CRDs, else the built-in schemas.
pub fn read_schemas(crds: &[PathBuf], snapshot: &Snapshot) -> anyhow::Result<Schemas> {
    if crds.is_empty() {
        return Ok(snapshot.schemas.clone());
    }
    let sources = Sources { paths: crds.to_vec(), ..Sources::default() };
    let read = input::read(&sources, &snapshot.scope, Purpose::Context);
    if let Some(error) = read.findings.iter().find(|finding| finding.is_error()) {
        let place = error.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
        bail!("--crds cannot be read: {place}{}", error.message);
    }
    let schemas = Schemas::with_crds(&read.others.iter().map(|crd| crd.value().clone()).collect::<Vec<_>>())?;
    ensure!(schemas.has_crds(), "--crds contains no CustomResourceDefinition of a kind that argoplan knows");
    Ok(schemas)
}
