//! `argoplan policy show`.

use super::ask::Asker;
use super::source::{Intent, PolicySourceArgs};
use crate::cli::Context;
use crate::report::{Exit, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The policy's name
    name: Option<String>,

    #[command(flatten)]
    source: PolicySourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let source = args.source.open(Intent::Read, context)?;
    let mut report = Report { objects: Some(Vec::new()), ..source.report(context) };
    if report.exit == Exit::Done {
        let policy = source.pick(args.name.as_deref(), &Asker::new(context, args.source.input.reads_stdin(), false))?;
        report.objects = Some(source.manifests_of(policy.name()));
    }
    Ok(report)
}
