//! Turns the engines' verdicts into findings, a file per family of rules.
//!
//! A check of a state judges one [`Side`], and need not know what changed. A check of a change
//! sees the whole [`ChangeContext`].

pub mod admission;
mod akuity;
mod allow;
mod application;
mod appset;
mod context;
mod hazard;
mod kube;
mod operator;
mod policy;
mod project;
mod prune;
pub mod rbac;
mod secret;
pub mod settings;
mod wave;

use std::collections::{BTreeSet, HashSet};

pub use allow::silence;
pub use context::ChangeContext;
pub use kube::stop_at_conflicts;
pub use operator::expand as operator_objects;
pub use prune::{all_deletes, cascades};

use crate::base::diagnostic::{Finding, Levels, Severity, Subject};
use crate::base::rules::Suppression;
use crate::model::Object;
use crate::plan::Basis;
use crate::workloads::Side;

const STATE_CHECKS: &[fn(&Side) -> Vec<Finding>] = &[
    policy::of_state,
    hazard::of_state,
    application::of_state,
    appset::of_state,
    project::of_state,
    wave::of_state,
    operator::of_state,
    rbac::of_state,
];

const CHANGE_CHECKS: &[fn(&ChangeContext) -> Vec<Finding>] = &[
    akuity::of_change,
    settings::of_change,
    kube::of_change,
    policy::of_change,
    prune::of_change,
    appset::of_change,
    project::of_change,
    rbac::of_change,
    secret::of_change,
    allow::of_change,
];

pub struct Judgement {
    pub findings: Vec<Finding>,
    /// Whether the policies must act before the rest can be written.
    pub policies_first: bool,
}

/// Every finding about a change, at its final severity.
pub fn judge(context: &ChangeContext, levels: &Levels) -> Judgement {
    let touched: BTreeSet<Subject> = context.plan.changes.iter().map(|change| change.object.subject()).collect();
    let mut findings = context.input.findings.clone();
    findings.extend(context.snapshot.findings.iter().cloned());
    findings.extend(schema_findings(context, &touched));
    findings.extend(context.plan.findings.iter().cloned());
    for check in STATE_CHECKS {
        let found = soften_old_problems(*check, context, &touched);
        findings.extend(found.into_iter().filter(|finding| context.input.is_concerned_by(finding)));
    }
    let admission = admission::of_change(context);
    findings.extend(admission.findings);
    findings.extend(CHANGE_CHECKS.iter().flat_map(|check| check(context)));

    silence(&mut findings, context.plan.after.iter().chain(&context.input.others), levels);
    secret::scrub(&mut findings, context);
    levels.adjust(&mut findings);
    Judgement { findings, policies_first: admission.policies_first }
}

fn schema_findings(context: &ChangeContext, touched: &BTreeSet<Subject>) -> Vec<Finding> {
    let input = context.input;
    let objects: Vec<&Object> = input.state.iter().chain(&input.others).chain(&input.tests).collect();
    crate::base::parallel::flat_map(&objects, |object| {
        if let Some(finding) = secret::encrypted(object) {
            return vec![finding];
        }
        let mut findings = context.after.schemas.check(object);
        // Normalising hides an empty unknown field, so unchanged must mean the very same text.
        let was_there = || context.before.state.get(object.key()).is_some_and(|old| old.value() == object.value());
        if !findings.is_empty() && !touched.contains(&object.subject()) && was_there() {
            findings.iter_mut().for_each(soften);
        }
        findings
    })
}

/// An error that was there before, in an object that the change leaves alone, only warns.
fn soften_old_problems(
    check: fn(&Side) -> Vec<Finding>,
    context: &ChangeContext,
    touched: &BTreeSet<Subject>,
) -> Vec<Finding> {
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
    findings.iter_mut().filter(|finding| may_be_old(finding) && old.contains(&identity(finding))).for_each(soften);
    findings
}

fn soften(finding: &mut Finding) {
    if finding.is_error() && finding.rule.suppression != Suppression::Never {
        finding.severity = Severity::Warning;
        finding.details.push("this was so before the change".into());
    }
}
