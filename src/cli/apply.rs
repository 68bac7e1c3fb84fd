//! `argoplan apply`.

use std::time::Duration;

use dialoguer::Confirm;

use super::Context;
use super::console::Format;
use super::diff::{PlanArgs, Situation};
use super::target::Implied;
use crate::checks;
use crate::diagnostic::has_errors;
use crate::plan::{Action, Change};
use crate::report::{Exit, Report, Text};
use crate::target::{Applied, Outcome, Target};
use crate::wording::{count, some_of};
use crate::workflow::Patience;

const UNTRIED_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    write: WriteArgs,

    #[command(flatten)]
    plan: PlanArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = None)]
pub struct WriteArgs {
    /// Show the plan, and write nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Don't ask before writing
    #[arg(short, long)]
    pub yes: bool,

    /// Return only once the change is in force
    #[arg(long)]
    wait: bool,

    /// The longest that any one wait may take, such as 90s or 10m
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration)]
    timeout: Duration,
}

/// `90s`, `10m`, `1h30m`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text
        .parse()
        .map(Duration::from_secs)
        .ok()
        .or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    let is_sane = |duration: &Duration| duration.as_secs() <= u32::MAX.into();
    parsed.filter(is_sane).ok_or_else(|| "expected a duration such as 500ms, 90s or 10m".to_owned())
}

pub fn run(args: &Args, implied: Implied, context: &Context) -> anyhow::Result<Report> {
    let stdin_is_input = args.plan.input.reads_stdin();
    args.plan
        .on_target(implied, context, |situation, target| args.write.apply(situation, target, stdin_is_input, context))
}

impl WriteArgs {
    /// Plans, shows, asks and writes.
    pub fn apply(
        &self,
        situation: &Situation,
        target: &dyn Target,
        stdin_is_input: bool,
        context: &Context,
    ) -> anyhow::Result<Report> {
        let console = &context.console;
        let request = situation.request(context);
        let mut proposal = request.propose(&situation.snapshot);
        checks::stop_at_conflicts(&mut proposal.findings);
        let mut report = situation.report(&proposal);
        if report.exit != Exit::Done || self.dry_run {
            report.summary += " Nothing was written.";
            return Ok(report);
        }
        if proposal.plan.is_empty() && !self.wait {
            return Ok(report);
        }

        let terminal = console.terminal(stdin_is_input).filter(|_| !self.yes && !proposal.plan.is_empty());
        if console.format == Format::Text || terminal.is_some() {
            console.show(&mut report);
        }
        if console.format == Format::Text {
            report = Report::default();
        }
        if let Some(terminal) = terminal {
            let question = Confirm::new().with_prompt(format!("Apply to {}?", target.describe())).default(false);
            if question.wait_for_newline(true).interact_on_opt(&terminal)? != Some(true) {
                return Ok(Report { exit: Exit::No, summary: "Declined. Nothing was written.".into(), ..report });
            }
        }

        let patience = Patience { wait: self.wait, timeout: self.timeout };
        let applied = request.carry_out(&proposal, &situation.snapshot, target, patience, console);
        console.end_progress();
        Ok(with_outcomes(report, &proposal.plan.changes, applied))
    }
}

fn with_outcomes(mut report: Report, changes: &[Change], applied: Applied) -> Report {
    let with = |wanted: Outcome| {
        changes.iter().zip(&applied.outcomes).filter(move |(_, outcome)| **outcome == wanted).map(|(change, _)| change)
    };
    let line =
        |outcome: Outcome, change: &Change| format!("{:9}  {} {}", outcome.name(), change.action.name(), change.key());
    let mut receipt = Text::default();
    for outcome in [Outcome::Done, Outcome::Failed, Outcome::Unknown] {
        with(outcome).for_each(|change| _ = receipt.line(line(outcome, change)));
    }
    let (done, untried) = (with(Outcome::Done).count(), with(Outcome::NotTried).count());
    if done == changes.len() {
        let verbs = [
            (Action::Create, "created"),
            (Action::Update, "updated"),
            (Action::Delete, "deleted"),
            (Action::Write, "written again"),
        ];
        let tally = verbs.into_iter().filter_map(|(action, verb)| {
            let number = changes.iter().filter(|change| change.action == action).count();
            (number > 0).then(|| format!("{number} {verb}"))
        });
        report.summary =
            if done == 0 { "Applied.".into() } else { format!("Applied: {}.", some_of(tally, usize::MAX)) };
    } else if untried == changes.len() {
        report.summary = "Nothing was written.".into();
    } else {
        report.text = receipt.clone();
        for change in with(Outcome::NotTried).take(UNTRIED_SHOWN) {
            report.text.line(line(Outcome::NotTried, change));
        }
        if untried > UNTRIED_SHOWN {
            report.text.line(format!("not-tried  {} more", untried - UNTRIED_SHOWN));
        }
        report.text.newline();
        report.summary =
            format!("Stopped with {done} of {} done; a rerun carries on from here.", count(changes.len(), "change"));
    }
    if done < changes.len() || has_errors(&applied.findings) {
        report.exit = Exit::Failed;
    }
    report.receipt = Some(receipt);
    report.findings.extend(applied.findings);
    if let Some(changes) = &mut report.changes {
        changes.outcomes = applied.outcomes;
    }
    report
}
