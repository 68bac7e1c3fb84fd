//! The result of an apply: which changes were written, and which were not.

use crate::base::diagnostic::has_errors;
use crate::base::wording::{count, some_of};
use crate::plan::{Action, Change};
use crate::report::{Exit, Report, Text};
use crate::targets::{ApplyResult, ChangeOutcome};

const UNTRIED_SHOWN: usize = 20;

pub fn with_outcomes(mut report: Report, changes: &[Change], applied: ApplyResult, next_step: &str) -> Report {
    let with = |wanted: ChangeOutcome| {
        changes.iter().zip(&applied.outcomes).filter(move |(_, outcome)| **outcome == wanted).map(|(change, _)| change)
    };
    let line = |outcome: ChangeOutcome, change: &Change| {
        format!("{:9}  {} {}", outcome.name(), change.action.name(), change.key())
    };
    let mut receipt = Text::default();
    for outcome in [ChangeOutcome::Done, ChangeOutcome::Failed, ChangeOutcome::Unknown] {
        with(outcome).for_each(|change| _ = receipt.line(line(outcome, change)));
    }
    let (done, untried) = (with(ChangeOutcome::Done).count(), with(ChangeOutcome::NotTried).count());
    if done == changes.len() {
        let verbs = [
            (Action::Create, "created"),
            (Action::Update, "updated"),
            (Action::Delete, "deleted"),
            (Action::Write, "sent without a comparison"),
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
        for change in with(ChangeOutcome::NotTried).take(UNTRIED_SHOWN) {
            report.text.line(line(ChangeOutcome::NotTried, change));
        }
        if untried > UNTRIED_SHOWN {
            report.text.line(format!("not-tried  {} more", untried - UNTRIED_SHOWN));
        }
        report.text.newline();
        report.summary = format!("Stopped after {done} of {}. {next_step}.", count(changes.len(), "change"));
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
