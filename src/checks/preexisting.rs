//! An error that existed before a change, in an object that the change leaves alone, is only a warning.

use std::collections::{BTreeSet, HashSet};

use super::{ChangeContext, StateCheck};
use crate::base::diagnostic::{Finding, Severity, Subject};
use crate::base::rules::Suppression;
use crate::plan::Basis;

/// The objects that the plan changes.
pub type Touched = BTreeSet<Subject>;

/// Runs a check on the side after the change, and downgrades the errors that the side before it has too.
pub fn run(check: StateCheck, context: &ChangeContext, touched: &Touched) -> Vec<Finding> {
    let mut findings = check(&context.after);
    let may_be_old = |finding: &Finding| {
        finding.is_error() && finding.subject.as_ref().is_none_or(|subject| !touched.contains(subject))
    };
    if context.snapshot.basis == Basis::Nothing || !findings.iter().any(may_be_old) {
        return findings;
    }
    let identity =
        |finding: &Finding| (finding.rule.id, finding.subject.clone(), finding.field.clone(), finding.message.clone());
    let old: HashSet<_> = check(&context.before).iter().map(identity).collect();
    findings.iter_mut().filter(|finding| may_be_old(finding) && old.contains(&identity(finding))).for_each(downgrade);
    findings
}

pub fn downgrade(finding: &mut Finding) {
    if finding.is_error() && finding.rule.suppression != Suppression::Never {
        finding.severity = Severity::Warning;
        finding.details.push("this problem existed before the change".into());
    }
}
