//! `argoplan status`.

use anyhow::{bail, ensure};

use super::Context;
use super::input::InputArgs;
use super::target::{Implied, InstanceArgs, TargetArgs};
use crate::argocd::status::diagnose;
use crate::base::diagnostic::{Cause, Finding};
use crate::base::secret::mask_urls;
use crate::base::value::{Value, value};
use crate::base::wording::count;
use crate::checks;
use crate::input::Purpose;
use crate::model::{Kind, Object};
use crate::report::{Exit, Report};
use crate::targets::ReadFor;

const ROWS_PER_CAUSE: usize = 20;
const MOST_ROWS: usize = 100;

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
        ensure!(args.instance.name()?.is_none(), "-f stands in for an instance; name one or the other");
        let input = args.input.read(&args.target.offline_scope()?, Purpose::Context)?;
        if input.findings.iter().any(Finding::is_unreadable) {
            return Ok(Report::of(input.findings, Exit::Failed));
        }
        // A kubectl that fails leaves an empty pipe, or an empty List.
        let has_applications = input.state.of_kind(Kind::Application).next().is_some();
        ensure!(
            has_applications,
            "the input holds no Application; pass the output of `kubectl get applications -A -o yaml`"
        );
        (input.state, Vec::new())
    } else {
        let choice = args.target.choose(Implied::LocalOutsideCi)?;
        let snapshot = args.target.connect(&choice, args.instance.name()?, context)?.read(ReadFor::Status)?;
        let mut unread = snapshot.unread.iter().filter(|unread| unread.kind == Kind::Application);
        if let Some(unread) = unread.find(|_| snapshot.state.of_kind(Kind::Application).next().is_none()) {
            bail!("the Applications cannot be listed: {}", unread.reason);
        }
        (snapshot.state, snapshot.findings)
    };
    let diagnosis = diagnose(state.of_kind(Kind::Application));
    findings.extend(diagnosis.findings);
    checks::silence(&mut findings, state.iter(), &context.levels);
    let mut report = Report::of(context.adjusted(findings), Exit::No);

    let mut failing: Vec<_> = diagnosis.applications.iter().filter(|(_, cause)| cause.is_some()).collect();
    failing.sort_by_key(|(_, cause)| cause);
    if !failing.is_empty() {
        let is_spread = failing.iter().any(|(application, _)| application.namespace() != failing[0].0.namespace());
        let row = |application: &Object, cause| match row(application, cause) {
            [name, sync, health, title] if is_spread => {
                [format!("{}/{name}", application.namespace()), sync, health, title]
            }
            cells => cells,
        };
        let by_cause = failing.chunk_by(|left, right| left.1 == right.1);
        let shown = by_cause.flat_map(|same| same.iter().take(ROWS_PER_CAUSE)).take(MOST_ROWS);
        let rows: Vec<Vec<String>> = shown.map(|(application, cause)| row(application, cause).into()).collect();
        report.text.table(&["APPLICATION", "SYNC", "HEALTH", "FIRST CAUSE"], &rows);
        if failing.len() > rows.len() {
            report.text.line(format!("and {} more (-o json lists them all)", failing.len() - rows.len()));
        }
        report.text.newline();
    }
    report.summary = match diagnosis.applications.len() {
        0 if state.of_kind(Kind::Application).next().is_none() => "There are no Applications, and so no status.".into(),
        0 => "No Application has a status.".into(),
        known => format!("{} of {} failing.", failing.len(), count(known, "Application")),
    };
    let entries = diagnosis.applications.iter().map(|(application, cause)| {
        let [name, sync, health, title] = row(application, cause);
        let cause = cause.as_ref().map(|_| title);
        value!({"namespace": application.namespace(), "name": name, "sync": sync, "health": health, "cause": cause})
    });
    Ok(report.with_json("applications", entries.collect::<Value>()))
}

fn row(application: &Object, cause: &Option<Cause>) -> [String; 4] {
    let state = |key: &str| application.value()["status"][key]["status"].as_str().unwrap_or("Unknown").to_owned();
    let title = cause.as_ref().map_or("", |cause| &cause.title);
    [application.name().to_owned(), state("sync"), state("health"), mask_urls(title).into_owned()]
}
