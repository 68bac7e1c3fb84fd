//! `argoplan validate`.

use std::path::PathBuf;

use super::Context;
use super::diff::PruneArgs;
use super::input::{InputArgs, RenderingArgs, describe};
use super::target::TargetArgs;
use crate::base::rules;
use crate::input::Purpose;
use crate::model::State;
use crate::plan::{Basis, Snapshot};
use crate::report::{Exit, Report};
use crate::workflow::{self, PlanInputs};

#[derive(clap::Args)]
pub struct Args {
    /// Check the input as a change to these manifests, such as a base branch or an export
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,

    #[command(flatten)]
    prune: PruneArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,

    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let scope = args.target.offline_scope()?;
    let prune = args.prune.parse()?;
    let input = args.input.read(&scope, Purpose::Check)?;
    let snapshot = match args.against.as_slice() {
        [] => Snapshot::new(scope, Basis::Nothing, State::default()),
        paths => workflow::read_base(paths, &args.input.sources(), &scope, &input, &prune),
    };
    let (repositories, schemas) = args.rendering.load(&snapshot)?;
    let inputs = PlanInputs { input, prune, snapshot, schemas, repositories };
    let proposal = inputs.pipeline(&context.levels).propose();
    let could_not_read = proposal.findings.iter().any(|finding| *finding.rule == rules::input::IO);
    let report = Report::of(proposal.findings, if could_not_read { Exit::Failed } else { Exit::No });
    let verdict = if report.findings.is_empty() { " No findings." } else { "" };
    let summary = format!("Checked {}.{verdict}", describe(&inputs.input));
    super::skip_drop((inputs, proposal.plan));
    Ok(Report { summary, ..report })
}
