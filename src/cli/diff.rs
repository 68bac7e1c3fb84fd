//! `argoplan diff`, and the planning that `apply` shares with it.

use std::path::PathBuf;

use anyhow::ensure;

use super::Context;
use super::clusters::ClusterArgs;
use super::input::{InputArgs, RenderingArgs, declared_instance, describe};
use super::offline::{BaseArgs, Offline, roots_json};
use super::target::{DefaultTarget, InstanceArgs, TargetArgs};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::input::{Input, Purpose};
use crate::model::{Object, Platform};
use crate::plan::{Action, Prune};
use crate::report::{Changes, Exit, Report, workloads};
use crate::targets::{Progress, ReadFor, Target};
use crate::workflow::{Outcome, PlanInputs, Proposal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    base: BaseArgs,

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
    clusters: ClusterArgs,

    #[command(flatten)]
    target: TargetArgs,
}

/// A plan and its findings. The exit code is `Failed` on an error, and otherwise `Done`.
pub fn plan_report(proposal: &Proposal, inputs: &PlanInputs) -> Report {
    let changes = Changes::new(&proposal.plan, inputs.snapshot.scope.platform);
    Report {
        summary: changes.summary(&proposal.findings),
        changes: Some(changes),
        coverage: proposal.coverage.clone(),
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
        let clusters = self.clusters.load(&self.rendering, &self.target, context)?;
        let choice = self.target.choose(default_target.outside_ci())?;
        let prune = self.prune.parse()?;
        let named = self.instance.name()?;
        let input = self.read_input(&self.target.scope(&choice), context)?;
        let reached = self.target.connect(&choice, named.or(declared_instance(&input)), context).and_then(|target| {
            let snapshot = target.read(ReadFor::Plan(&input.state))?;
            Ok((self.rendering.load(&snapshot, Some(target.as_ref()))?, snapshot, target))
        });
        match reached {
            Ok(((repositories, schemas), snapshot, target)) => {
                let inputs = PlanInputs { input, prune, snapshot, schemas, repositories, clusters };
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

    /// The comparison with files, which needs no target.
    fn offline(&self, base: &BaseArgs, context: &Context) -> anyhow::Result<Report> {
        let mut prune = self.prune.parse()?;
        if base.base.is_some() && !prune.is_requested() {
            prune = Prune::parse(&["all".to_owned()])?;
            prune.max_deletes = self.prune.max_deletes;
        }
        let clusters = self.clusters.load(&self.rendering, &self.target, context)?;
        let offline = Offline { prune, clusters, ..Offline::new(base, &self.input, &self.rendering, &self.target)? };
        let mut review = offline.load(context, |scope| self.read_input(scope, context))?;
        for instance in &mut review.instances {
            instance.inputs.snapshot.instance = self.instance.name()?.map(Into::into);
        }
        let first = review.instances.first().map(|instance| &instance.inputs);
        let platform = first.map_or(Platform::Kube, |inputs| inputs.snapshot.scope.platform);
        let shows_workloads = first.is_some_and(|inputs| inputs.repositories.has_checkouts());
        let outcome = review.run(&context.levels);
        let json = roots_json(&review);
        super::skip_drop(review.instances);
        Ok(Report { json, ..offline_report(outcome, platform, shows_workloads) })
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

fn offline_report(outcome: Outcome, platform: Platform, has_checkouts: bool) -> Report {
    let Outcome { changes, unchanged, findings, coverage, workloads } = outcome;
    let diff = workloads.unwrap_or_default();
    let changes = Changes::of_instances(changes, unchanged, platform, diff.secrets.clone());
    let shows_workloads = has_checkouts || diff.changes.iter().any(|change| !change.resources.is_empty());
    let differs = changes.list.iter().any(|change| change.action != Action::Write)
        || !diff.changes.is_empty()
        || coverage.unseen.iter().chain(&coverage.unseen_before).any(|unseen| unseen.is_touched);
    let of_plan = changes.summary(&findings);
    let summary = match workloads::closing_line(&diff).filter(|_| shows_workloads || changes.list.is_empty()) {
        Some(line) if changes.list.is_empty() => line,
        Some(line) => format!("{of_plan} {line}"),
        None if coverage.unseen.is_empty() && coverage.unseen_before.is_empty() => of_plan,
        None => of_plan.replace("No differences:", "No differences in what argoplan could see:"),
    };
    let report = Report::of(findings, Exit::Failed);
    let exit = report.exit.max(if differs { Exit::No } else { Exit::Done });
    Report {
        exit,
        summary,
        changes: Some(changes),
        workloads: Some(diff),
        shows_workloads,
        coverage: Some(coverage),
        ..report
    }
}

pub fn run(args: &Args, default_target: DefaultTarget, context: &Context) -> anyhow::Result<Report> {
    if args.base.is_given() {
        let flag = if args.base.base.is_some() { "--base" } else { "--against" };
        ensure!(
            args.save_plan.is_none(),
            "--save-plan needs a target, and {flag} compares with files; save the plan in a run without {flag}"
        );
        return args.plan.offline(&args.base, context);
    }
    ensure!(
        args.plan.input.is_given(),
        "there is nothing to read; name manifests with -f PATH or -k DIR, or check a pull request with --base origin/main"
    );
    args.plan.on_target(default_target, context, |inputs, target| {
        let pipeline = inputs.pipeline(&context.levels);
        let proposal = pipeline.propose();
        let mut report = plan_report(&proposal, inputs);
        match &args.save_plan {
            Some(path) if report.exit != Exit::Done => {
                context.console.say(&format!("plan: not saved to {}, because of the errors", path.display()));
            }
            Some(path) => {
                pipeline.saved_plan(&proposal.plan, target)?.write(path)?;
                context.console.say(&format!("plan: saved to {}", path.display()));
            }
            None => {}
        }
        if proposal.plan.has_differences() {
            report.exit = report.exit.max(Exit::No);
        }
        Ok(report)
    })
}
