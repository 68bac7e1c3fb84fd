//! The load stage: everything that a plan is made from.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::Pipeline;
use crate::base::diagnostic::Levels;
use crate::input::{self, Input, Purpose, Sources};
use crate::kubernetes::schema::Schemas;
use crate::plan::{Prune, Snapshot};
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
