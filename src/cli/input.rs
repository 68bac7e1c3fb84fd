//! The arguments that name what to read.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use crate::base::diagnostic::Finding;
use crate::base::files::resolved;
use crate::base::rules;
use crate::base::wording::count;
use crate::checks::Aids;
use crate::checks::project::Deployments;
use crate::input::{self, Input, KUSTOMIZATION_FILES, Purpose, Sources, is_manifest_name};
use crate::kubernetes::schema::Schemas;
use crate::model::{Kind, Object, Scope};
use crate::plan::{Basis, Prune, Snapshot};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// A file, a directory (read recursively), or - for standard input
    #[arg(short = 'f', long = "filename", alias = "file", value_name = "PATH")]
    pub files: Vec<PathBuf>,

    /// A directory to build with kustomize
    #[arg(short = 'k', long, value_name = "DIR")]
    pub kustomize: Vec<PathBuf>,

    /// Files to leave out of directories
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

impl InputArgs {
    pub fn is_given(&self) -> bool {
        !self.files.is_empty() || !self.kustomize.is_empty()
    }

    pub fn reads_stdin(&self) -> bool {
        self.files.iter().any(|path| path == Path::new("-"))
    }

    pub fn read(&self, scope: &Scope, purpose: Purpose) -> anyhow::Result<Input> {
        ensure!(self.is_given(), "there is nothing to read; name manifests with -f PATH or -k DIR");
        let sources =
            Sources { paths: self.files.clone(), kustomize: self.kustomize.clone(), exclude: self.exclude.clone() };
        Ok(input::read(&sources, scope, purpose))
    }

    /// The manifests of `--against`, standing in for a target.
    pub fn read_base(&self, paths: &[PathBuf], scope: &Scope, input: &Input, prune: &Prune) -> Snapshot {
        // A base for `-k` is another checkout of that overlay.
        let is_overlay = |path: &PathBuf| {
            !self.kustomize.is_empty() && KUSTOMIZATION_FILES.iter().any(|name| path.join(name).is_file())
        };
        let (kustomize, paths) = paths.iter().cloned().partition(is_overlay);
        let mut base = input::read(&Sources { paths, kustomize, exclude: self.exclude.clone() }, scope, Purpose::Check);
        // A target knows nothing of `--exclude`: it holds what was applied, and a prune deletes what is hidden now.
        let hidden = base.hidden_from_base(scope).into_iter();
        for object in hidden.filter(|object| !input.state.contains(object.key()) && prune.reaches(object, &input.state))
        {
            base.state.insert(object);
        }
        // The base's other findings are old news, but what cannot be read cannot be compared.
        let is_misread = |finding: &Finding| {
            finding.is_unreadable() || [&rules::input::KUSTOMIZATION, &rules::input::INCOMPLETE].contains(&finding.rule)
        };
        let findings =
            base.findings.into_iter().filter(is_misread).map(|finding| finding.detail("this is in --against"));
        Snapshot { findings: findings.collect(), ..Snapshot::new(scope.clone(), Basis::Manifests, base.state) }
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Input")]
pub struct AidArgs {
    /// The manifests that Application APP deploys, such as the output of `helm template`
    #[arg(long, value_name = "APP=PATH", value_parser = name_and_path)]
    rendered: Vec<(String, PathBuf)>,

    /// A local checkout of a repository, for git generators and plain directory sources
    #[arg(long, value_name = "URL=DIR", value_parser = name_and_path)]
    repo: Vec<(String, PathBuf)>,

    /// CRDs to validate against, in place of the built-in schemas
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

impl AidArgs {
    pub fn load(&self, snapshot: &Snapshot) -> anyhow::Result<Aids> {
        let deployments = Deployments::load(&self.rendered, &self.repo)?;
        Ok(Aids { schemas: self.schemas(snapshot)?, deployments })
    }

    /// `--crds` if given, else the cluster's own CRDs, else the built-in schemas.
    fn schemas(&self, snapshot: &Snapshot) -> anyhow::Result<Schemas> {
        let values = |objects: &[Object]| objects.iter().map(|object| object.value().clone()).collect::<Vec<_>>();
        if self.crds.is_empty() {
            return Ok(snapshot.schemas.clone());
        }
        let sources = Sources { paths: self.crds.clone(), ..Sources::default() };
        let read = input::read(&sources, &snapshot.scope, Purpose::Context);
        if let Some(error) = read.findings.iter().find(|finding| finding.is_error()) {
            let place = error.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            bail!("--crds cannot be read: {place}{}", error.message);
        }
        let schemas = Schemas::with_crds(&values(&read.others))?;
        ensure!(schemas.has_crds(), "--crds holds no CustomResourceDefinition of a kind that argoplan knows");
        Ok(schemas)
    }
}

fn name_and_path(argument: &str) -> Result<(String, PathBuf), String> {
    match argument.split_once('=') {
        Some((name, path)) if !name.is_empty() && !path.is_empty() => Ok((name.to_owned(), path.into())),
        _ => Err("expected a name, then =, then a path".to_owned()),
    }
}

/// Whether `-f` with these paths reads a file, which need not exist yet.
pub fn is_read_by(file: &Path, paths: &[PathBuf]) -> bool {
    let is_visible = |rest: &Path| rest.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
    let is_read = |path: &PathBuf| {
        let (file, path) = (resolved(file).ok()?, resolved(path).ok()?);
        Some(file == path || (is_manifest_name(&file) && is_visible(file.strip_prefix(path).ok()?)))
    };
    paths.iter().any(|path| is_read(path) == Some(true))
}

/// The name of the input's `ArgoCD` manifest.
pub fn declared_instance(input: &Input) -> Option<&str> {
    input.state.of_kind(Kind::Instance).next().map(|manifest| manifest.name())
}

/// `12 objects in 5 files (2 side files skipped)`.
pub fn describe(input: &Input) -> String {
    let objects = count(input.state.len() + input.others.len() + input.tests.len(), "object");
    let skipped = match input.skipped.len() {
        0 => String::new(),
        skipped => format!(" ({} skipped)", count(skipped, "side file")),
    };
    format!("{objects} in {}{skipped}", count(input.files, "file"))
}
