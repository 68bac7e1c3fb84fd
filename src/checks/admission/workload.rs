//! What the policies of a destination cluster say about a resource that an Application deploys to it.

use super::writes::{PlannedWrite, WriteSource};
use super::{failed, open_question, reportable, with_help_for_doubt};
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::kubernetes::admission::{ObjectWrite, PossibleFailure};
use crate::kubernetes::server::Answer;

/// A denial or a warning points at the resource. An undetermined verdict has the same reason for many resources, so it
/// points at the policy and does not name the resource, and the caller merges the equal findings.
pub fn of_workload(write: &ObjectWrite, answer: &Answer) -> Vec<Finding> {
    let Some((verdict, request)) = &answer.admission else { return Vec::new() };
    let planned = PlannedWrite { write: write.clone(), source: WriteSource::Workload };
    let verdict = reportable(verdict.clone());
    let failures = verdict.failures.iter().map(|failure| failed(&planned, failure, request));
    failures.chain(verdict.unsure.iter().map(undetermined)).collect()
}

fn undetermined(unsure: &PossibleFailure) -> Finding {
    let finding = Finding::new(&rules::admission::UNDETERMINED, open_question(unsure, "the resources that it matches"));
    with_help_for_doubt(finding.about(unsure.policy.object.subject()).at(unsure.policy.location()), unsure)
}
