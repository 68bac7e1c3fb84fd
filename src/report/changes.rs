//! A plan as a unified diff.

use std::time::Duration;

use similar::TextDiff;

use super::text::{CYAN, DIM, GREEN, PLAIN, RED, Text, YELLOW, one_line};
use crate::diagnostic::{Finding, has_errors};
use crate::model::{Object, Platform};
use crate::plan::{Action, Change, Plan, normal};
use crate::target::Outcome;
use crate::wording::count;
use crate::{parallel, yaml};

/// Past this, the diff of one huge object is correct but no longer the shortest.
const DIFF_EFFORT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Changes {
    pub list: Vec<Change>,
    /// After an apply, one for each change.
    pub outcomes: Vec<Outcome>,
    platform: Platform,
    unchanged: usize,
}

impl Changes {
    pub fn new(plan: &Plan, platform: Platform) -> Self {
        Self { list: plan.changes.clone(), outcomes: Vec::new(), platform, unchanged: plan.unchanged }
    }

    /// `Plan: 2 to create, 1 to update, 0 to delete, 7 unchanged.`
    pub fn summary(&self, findings: &[Finding]) -> String {
        let number = |action| self.list.iter().filter(|change| change.action == action).count();
        let blind = match number(Action::Write) {
            0 => String::new(),
            writes => format!(", {} to write again", count(writes, "hidden secret")),
        };
        let unchanged = format!("{} unchanged{blind}", self.unchanged);
        let title = if findings.iter().any(Finding::is_unreadable) { "Incomplete plan" } else { "Plan" };
        match [Action::Create, Action::Update, Action::Delete].map(number) {
            [0, 0, 0] if has_errors(findings) => format!("Stopped by errors, with {unchanged}."),
            [0, 0, 0] => format!("No differences: {unchanged}."),
            [creates, updates, deletes] => {
                format!("{title}: {creates} to create, {updates} to update, {deletes} to delete, {unchanged}.")
            }
        }
    }

    /// Each change's remarks and hunks, without colour.
    pub fn diffs(&self) -> Vec<String> {
        parallel::map(&self.list, |change| {
            let remarks: String = change.remarks.iter().map(|remark| format!("# {}\n", one_line(remark))).collect();
            if change.action == Action::Write {
                return if remarks.is_empty() {
                    "# the target hides it, so it is sent without a comparison\n".into()
                } else {
                    remarks
                };
            }
            let shown = |object: &Option<Object>| match object {
                Some(object) => yaml::write(&normal::in_order(&normal::form(object, self.platform))),
                None => String::new(),
            };
            let (before, after) = (shown(&change.before), shown(&change.after));
            remarks + &TextDiff::configure().timeout(DIFF_EFFORT).diff_lines(&before, &after).unified_diff().to_string()
        })
    }

    pub fn write(&self, text: &mut Text) {
        for (change, diff) in self.list.iter().zip(self.diffs()) {
            let colour = match change.action {
                Action::Create => GREEN,
                Action::Update => YELLOW,
                Action::Delete => RED,
                Action::Write => PLAIN,
            };
            text.styled(colour.bold(), format!("=== {} {}", change.action.name(), change.key())).newline();
            for line in diff.lines() {
                let style = match line.bytes().next() {
                    Some(b'+') => GREEN,
                    Some(b'-') => RED,
                    Some(b'@') => CYAN,
                    Some(b'#') => DIM,
                    _ => PLAIN,
                };
                text.styled(style, line).newline();
            }
            text.newline();
        }
    }
}
