//! The table of rules, for `explain` and for the manual.

use indexmap::IndexMap;

use super::text::{BOLD, Text};
use crate::base::rules::{Rule, Suppression};
use crate::base::value::{Value, value};

pub fn explanation(rule: &Rule, text: &mut Text) {
    text.styled(BOLD, rule.id).line(format!(" ({}): {}", rule.severity.name(), rule.summary)).newline();
    text.styled(BOLD, "Why: ").line(rule.reason);
    text.styled(BOLD, "Fix: ").line(rule.fix);
    text.styled(BOLD, "Allowed by: ").line(allowed_by(rule));
}

pub fn overview(rules: &[&Rule], text: &mut Text) {
    let row = |rule: &Rule| [rule.id, rule.severity.name(), rule.summary].map(str::to_owned).to_vec();
    text.table(
        &["RULE", "SEVERITY", "SUMMARY"],
        &by_family(rules).into_values().flatten().map(row).collect::<Vec<_>>(),
    );
}

pub fn to_json(rule: &Rule) -> Value {
    value!({"rule": rule.id, "severity": rule.severity.name(), "summary": rule.summary, "reason": rule.reason, "fix": rule.fix})
}

/// The manual's rules page.
pub fn page(rules: &[&Rule]) -> String {
    let mut page = String::from(
        "# Rules\n\nThis page is the output of `argoplan explain -o markdown`. \
         [Commands](commands.md#findings) says how to allow or deny a rule.\n",
    );
    let cell = |text: &str| text.replace('|', "\\|").replace('<', "&lt;").replace('*', "\\*").replace("__", "\\_\\_");
    for (family, rules) in by_family(rules) {
        page +=
            &format!("\n## {family}\n\n| Rule | Severity | What and why | Fix | Allowed by |\n|---|---|---|---|---|\n");
        for rule in rules {
            let (id, severity) = (rule.id, rule.severity.name());
            let (summary, reason, fix) = (cell(rule.summary), cell(rule.reason), cell(rule.fix));
            page += &format!("| `{id}` | {severity} | **{summary}** {reason} | {fix} | {} |\n", allowed_by(rule));
        }
    }
    page
}

fn by_family<'a>(rules: &[&'a Rule]) -> IndexMap<&'static str, Vec<&'a Rule>> {
    let mut families: IndexMap<_, Vec<_>> = IndexMap::new();
    for rule in rules {
        families.entry(rule.family()).or_default().push(*rule);
    }
    families
}

fn allowed_by(rule: &Rule) -> &'static str {
    match rule.suppression {
        Suppression::FlagOrAnnotation => "flag or annotation",
        Suppression::FlagOnly => "flag only",
        Suppression::Never => "nothing",
    }
}
