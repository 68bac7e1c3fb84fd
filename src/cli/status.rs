//! `argoplan status`. Its engine is `argocd::status`. Its rules are `sync/*`, because they report failed syncs.

use anyhow::{bail, ensure};

use super::Context;
use super::input::InputArgs;
use super::target::{DefaultTarget, InstanceArgs, TargetArgs};
use crate::base::diagnostic::Finding;
use crate::checks;
use crate::input::Purpose;
use crate::model::Kind;
use crate::report::{self, Exit, Report};
use crate::targets::ReadFor;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instance: InstanceArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let (state, mut findings) = if args.input.is_given() {
        ensure!(args.instance.name()?.is_none(), "pass either an instance or -f, not both");
        let input = args.input.read(&args.target.offline_scope()?, Purpose::Context)?;
        if input.findings.iter().any(Finding::is_unreadable) {
            return Ok(Report::of(input.findings, Exit::Failed));
        }
        // A failed kubectl leaves an empty pipe or an empty List, which must not look like a healthy instance.
        let has_applications = input.state.of_kind(Kind::Application).next().is_some();
        ensure!(
            has_applications,
            "the input contains no Application; pass the output of `kubectl get applications -A -o yaml`"
        );
        (input.state, Vec::new())
    } else {
        let choice = args.target.choose(DefaultTarget::LocalOutsideCi)?;
        let snapshot = args.target.connect(&choice, args.instance.name()?, context)?.read(ReadFor::Status)?;
        let mut unread = snapshot.unread.iter().filter(|unread| unread.kind == Kind::Application);
        if let Some(unread) = unread.find(|_| snapshot.state.of_kind(Kind::Application).next().is_none()) {
            bail!("the Applications cannot be listed: {}", unread.reason);
        }
        (snapshot.state, snapshot.findings)
    };
    let diagnosis = checks::sync::of_live(state.of_kind(Kind::Application));
    findings.extend(diagnosis.findings);
    checks::silence(&mut findings, state.iter(), &context.levels);
    let report = Report::of(context.adjusted(findings), Exit::No);
    Ok(report::status::write(&diagnosis.applications, &state, report))
}
