//! `argoplan diff`, and the planning that `apply` shares with it.

use std::path::PathBuf;

use anyhow::ensure;

use super::Context;
use super::input::{InputArgs, RenderingArgs, declared_instance, describe};
use super::target::{DefaultTarget, InstanceArgs, TargetArgs};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::input::{Input, Purpose};
use crate::model::Object;
use crate::plan::{Prune, Snapshot};
use crate::report::{Changes, Exit, Report};
use crate::targets::{Progress, ReadFor, Target};
use crate::workflow::{self, PlanInputs, Proposal};

#[derive(clap::Args)]
pub struct Args {
    /// Compare with these manifests, such as a base branch or an export, instead of a target
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,

    /// Write the plan to this file, for `apply --plan`
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,

    #[command(flatten)]
    plan: PlanArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = None)]
pub struct PruneArgs {
    /// Delete objects of these kinds that are not in your files: all, apps, appsets, appprojs, clusters, cmps,
    /// repo-credentials, image-updaters, managed-secrets, rbac, admission-policies, admission-policies-if-declared
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    prune: Vec<String>,

    /// Stop if more than N objects would be deleted, counting child and generated Applications
    #[arg(long, value_name = "N")]
    max_deletes: Option<usize>,
}

impl PruneArgs {
    pub fn parse(&self) -> anyhow::Result<Prune> {
        let mut prune = Prune::parse(&self.prune)?;
        prune.max_deletes = self.max_deletes;
        Ok(prune)
    }
}

#[derive(clap::Args)]
pub struct PlanArgs {
    #[command(flatten)]
    instance: InstanceArgs,

    #[command(flatten)]
    prune: PruneArgs,

    #[command(flatten)]
    pub input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,

    #[command(flatten)]
    target: TargetArgs,
}

/// A plan and its findings. The exit code is `Failed` on an error, and otherwise `Done`.
pub fn plan_report(proposal: &Proposal, inputs: &PlanInputs) -> Report {
    let changes = Changes::new(&proposal.plan, inputs.snapshot.scope.platform);
    Report {
        summary: changes.summary(&proposal.findings),
        changes: Some(changes),
        ..Report::of(proposal.findings.clone(), Exit::Failed)
    }
}

impl PlanArgs {
    /// Reads the input and the target, and passes them to `then`.
    pub fn on_target(
        &self,
        default_target: DefaultTarget,
        context: &Context,
        then: impl FnOnce(&PlanInputs, &dyn Target) -> anyhow::Result<Report>,
    ) -> anyhow::Result<Report> {
        let choice = self.target.choose(default_target.outside_ci())?;
        let prune = self.prune.parse()?;
        let named = self.instance.name()?;
        let input = self.read_input(&self.target.scope(&choice), context)?;
        let reached = self.target.connect(&choice, named.or(declared_instance(&input)), context).and_then(|target| {
            let snapshot = target.read(ReadFor::Plan(&input.state))?;
            Ok((self.rendering.load(&snapshot)?, snapshot, target))
        });
        match reached {
            Ok(((repositories, schemas), snapshot, target)) => {
                let inputs = PlanInputs { input, prune, snapshot, schemas, repositories };
                let report = then(&inputs, target.as_ref());
                super::skip_drop(inputs);
                report
            }
            // A broken ArgoCD manifest can be the cause of the failure, so the input's findings are kept.
            Err(error) => {
                let mut failure = Finding::failure(&error);
                failure.scrub(&Object::scrubber(input.state.iter()));
                let findings = context.adjusted(input.findings).into_iter().chain([failure]).collect();
                Ok(Report::of(findings, Exit::Failed))
            }
        }
    }

    fn against(&self, base: &[PathBuf], context: &Context) -> anyhow::Result<PlanInputs> {
        let scope = self.target.offline_scope()?;
        let prune = self.prune.parse()?;
        let input = self.read_input(&scope, context)?;
        let instance = self.instance.name()?.map(Into::into);
        let snapshot =
            Snapshot { instance, ..workflow::read_base(base, &self.input.sources(), &scope, &input, &prune) };
        let (repositories, schemas) = self.rendering.load(&snapshot)?;
        Ok(PlanInputs { input, prune, snapshot, schemas, repositories })
    }

    fn read_input(&self, scope: &crate::model::InstanceScope, context: &Context) -> anyhow::Result<Input> {
        let mut input = self.input.read(scope, Purpose::Change)?;
        // With --prune, the rule prune/empty-input reports an empty input.
        if input.is_empty() && self.prune.prune.is_empty() {
            let empty = input.findings.iter_mut().filter(|finding| *finding.rule == rules::input::EMPTY);
            empty.for_each(|finding| finding.severity = Severity::Error);
        }
        context.console.say(&format!("input: {}", describe(&input)));
        Ok(input)
    }
}

pub fn run(args: &Args, default_target: DefaultTarget, context: &Context) -> anyhow::Result<Report> {
    let diff = |inputs: &PlanInputs, target: Option<&dyn Target>| {
        let pipeline = inputs.pipeline(&context.levels);
        let proposal = pipeline.propose();
        let mut report = plan_report(&proposal, inputs);
        match args.save_plan.as_ref().zip(target) {
            Some((path, _)) if report.exit != Exit::Done => {
                context.console.say(&format!("plan: not saved to {}, because of the errors", path.display()));
            }
            Some((path, target)) => {
                pipeline.saved_plan(&proposal.plan, target)?.write(path)?;
                context.console.say(&format!("plan: saved to {}", path.display()));
            }
            None => {}
        }
        if proposal.plan.has_differences() {
            report.exit = report.exit.max(Exit::No);
        }
        Ok(report)
    };
    ensure!(
        args.save_plan.is_none() || args.against.is_empty(),
        "--save-plan needs a target, and --against compares with files; save the plan in a run without --against"
    );
    match args.against.as_slice() {
        [] => args.plan.on_target(default_target, context, |inputs, target| diff(inputs, Some(target))),
        base => diff(&args.plan.against(base, context)?, None),
    }
}
