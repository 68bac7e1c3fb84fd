//! `argoplan validate`.

use super::Context;
use super::clusters::ClusterArgs;
use super::diff::PruneArgs;
use super::input::{InputArgs, RenderingArgs};
use super::offline::{BaseArgs, Offline, describe_review, roots_json};
use super::target::TargetArgs;
use crate::base::rules;
use crate::input::Purpose;
use crate::report::{Exit, Report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    base: BaseArgs,

    #[command(flatten)]
    prune: PruneArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,

    #[command(flatten)]
    clusters: ClusterArgs,

    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let clusters = args.clusters.load(&args.rendering, &args.target, context)?;
    let offline = Offline::new(&args.base, &args.input, &args.rendering, &args.target)?;
    let offline = Offline { prune: args.prune.parse()?, clusters, ..offline };
    let review = offline.load(context, |scope| args.input.read(scope, Purpose::Check))?;
    let outcome = review.run(&context.levels);
    let could_not_read = outcome.findings.iter().any(|finding| *finding.rule == rules::input::IO && finding.is_error());
    let report = Report::of(outcome.findings, if could_not_read { Exit::Failed } else { Exit::No });
    let verdict = if report.findings.is_empty() && outcome.coverage.unseen.is_empty() { " No findings." } else { "" };
    let summary = format!("Checked {}.{verdict}", describe_review(&review));
    let json = roots_json(&review);
    super::skip_drop(review.instances);
    Ok(Report { summary, json, coverage: Some(outcome.coverage), ..report })
}
