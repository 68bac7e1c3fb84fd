//! `--allow` and `--deny`.

use anyhow::bail;

use super::{Finding, Rule, Severity, Strength, rules};

const WARNINGS: &str = "warnings";

/// The severities that the user chose. A rule's id beats its family, and `--deny` wins a tie.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    allow: Vec<String>,
    deny: Vec<String>,
    /// Whether `argoplan/allow` has no effect.
    pub ignores_annotations: bool,
}

impl Levels {
    pub fn new(allow: &[String], deny: &[String]) -> anyhow::Result<Self> {
        for pattern in allow {
            if rules::select(pattern)?.iter().all(|rule| rule.strength == Strength::Unreadable) {
                bail!("`{pattern}` cannot be allowed: what argoplan cannot read or do, it cannot pass");
            }
        }
        for pattern in deny.iter().filter(|pattern| *pattern != WARNINGS) {
            rules::select(pattern)?;
        }
        Ok(Self { allow: allow.to_vec(), deny: deny.to_vec(), ignores_annotations: false })
    }

    pub fn allows(&self, rule: &Rule) -> bool {
        rule.strength != Strength::Unreadable && precision(&self.allow, rule) > precision(&self.deny, rule)
    }

    pub fn adjust(&self, finding: &mut Finding) {
        let denies_warnings = || self.deny.iter().any(|pattern| pattern == WARNINGS);
        if self.allows(finding.rule) {
            finding.severity = Severity::Note;
        } else if precision(&self.deny, finding.rule) > 0
            || (finding.severity == Severity::Warning && denies_warnings())
        {
            finding.severity = Severity::Error;
        }
    }
}

/// 2 if a pattern names the rule, 1 if one names its family, else 0.
fn precision(patterns: &[String], rule: &Rule) -> u8 {
    let matching = patterns.iter().filter(|pattern| rule.is_selected_by(pattern));
    matching.map(|pattern| if pattern == rule.id { 2 } else { 1 }).max().unwrap_or(0)
}
