//! `argoplan policy list`.

use anyhow::ensure;

use super::source::{Intent, PolicySourceArgs};
use crate::cli::Context;
use crate::report::{self, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The Argo CD instance on the target
    instance: Option<String>,

    #[command(flatten)]
    source: PolicySourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let (positional, flag) = (args.instance.as_deref(), args.source.instance.as_deref());
    ensure!(positional.zip(flag).is_none_or(|(left, right)| left == right), "two instances are named; name one");
    let source = args.source.open_instance(positional.or(flag), Intent::Read, context)?;
    source.ensure_listed()?;
    Ok(report::policy::list::write(source.state(), source.scope().platform, source.report(context)))
}
