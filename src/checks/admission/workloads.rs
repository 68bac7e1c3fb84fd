//! What the policies of a destination cluster say about the resources that Applications deploy to it.

use std::collections::{BTreeMap, BTreeSet};

use super::writes::{PlannedWrite, WriteSource};
use super::{failed, reportable, with_help_for_doubt};
use crate::base::diagnostic::{Finding, Subject, ungroup_rare};
use crate::base::parallel;
use crate::base::rules;
use crate::base::wording::{count, some_of};
use crate::kubernetes::admission::{ObjectWrite, PossibleFailure};
use crate::kubernetes::server::Answer;

const NAMES_SHOWN: usize = 5;

/// The findings about all the writes of one side, each with the index of its write.
///
/// A denial or a warning points at the workload. An undetermined verdict has the same reason for many workloads, so
/// one finding for each policy and reason points at the policy, and has the index of the first write.
pub fn of_workloads(answers: &[(&ObjectWrite, &Answer)]) -> Vec<(usize, Finding)> {
    let judged = parallel::map(answers, |(write, answer)| {
        let Some((verdict, request)) = &answer.admission else { return Default::default() };
        let planned = PlannedWrite { write: (*write).clone(), source: WriteSource::Workload };
        let verdict = reportable(verdict.clone());
        (verdict.failures.iter().map(|failure| failed(&planned, failure, request)).collect::<Vec<_>>(), verdict.unsure)
    });
    let (mut indexes, mut findings) = (Vec::new(), Vec::new());
    let mut doubts = BTreeMap::new();
    for (index, (failures, unsure)) in judged.into_iter().enumerate() {
        indexes.extend(failures.iter().map(|_| index));
        findings.extend(failures);
        for unsure in unsure {
            let (.., workloads) =
                doubts.entry((unsure.policy.name(), unsure.doubt)).or_insert((index, unsure, BTreeSet::new()));
            workloads.insert(answers[index].0.object().subject());
        }
    }
    ungroup_rare(&mut findings);
    let undetermined = doubts.into_values().map(|(index, unsure, workloads)| (index, undetermined(&unsure, workloads)));
    indexes.into_iter().zip(findings).chain(undetermined).collect()
}

fn undetermined(unsure: &PossibleFailure, workloads: BTreeSet<Subject>) -> Finding {
    // The message has no count, so that it stays the same when a change adds a workload.
    let (policy, subject) = (unsure.policy.name(), unsure.doubt.subject());
    let message =
        format!("cannot tell whether policy `{policy}` denies the resources that it matches: it depends on {subject}");
    let finding = (unsure.policy.object.finding(&rules::admission::UNDETERMINED, "", message)).detail(format!(
        "{}: {}",
        count(workloads.len(), "resource"),
        some_of(&workloads, NAMES_SHOWN)
    ));
    Finding { resources: workloads.into_iter().collect(), ..with_help_for_doubt(finding, unsure) }
}
