//! Policies that refuse what Argo CD itself has to write.

use super::probe::Probe;
use super::with_condition;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::value::Value;
use crate::kubernetes::admission::{AdmissionRequest, FollowUpWrite, User, Verdict};
use crate::kubernetes::policy::{ExpressionId, Operation, operation_field};
use crate::lang::cel::Program;
use crate::model::Kind;
use crate::workloads::Side;

const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

pub fn findings(probe: &Probe, side: &Side) -> Vec<Finding> {
    let mut findings = Vec::new();
    if probe.covers(Operation::Update) {
        // An ApplicationSet's status is a subresource, and few sets have a finalizer.
        let is_application = probe.kind == Kind::Application;
        let status = is_application.then(|| blocks_status(probe)).flatten();
        if is_application || side.state.of_kind(probe.kind).any(|set| FollowUpWrite::FinalizerRemoval.happens_to(set)) {
            findings.extend(blocks_finalizer(probe, status.is_some()));
        }
        findings.extend(status);
    }
    if probe.covers(Operation::Delete) {
        findings.extend(blocks_delete(probe));
    }
    findings
}

fn blocks_status(probe: &Probe) -> Option<Finding> {
    let detail = refuses(probe, FollowUpWrite::Status)?;
    let message = "this policy refuses Argo CD's status updates of any Application that does not comply, \
        so its sync and health stop updating";
    let finding = probe.policy.object.finding(
        &rules::hazard::BLOCKS_STATUS,
        operation_field(&probe.policy.object, Operation::Update),
        message,
    );
    Some(only_changes(finding.detail(detail), probe))
}

fn blocks_finalizer(probe: &Probe, also_status: bool) -> Option<Finding> {
    let detail = refuses(probe, FollowUpWrite::FinalizerRemoval)?;
    let message = format!(
        "this policy can refuse the removal of a finalizer, which leaves the {} stuck in deletion",
        probe.kind.name()
    );
    let field = operation_field(&probe.policy.object, Operation::Update);
    let finding = probe.policy.object.finding(&rules::hazard::BLOCKS_FINALIZER, field, message).detail(detail);
    Some(if also_status {
        only_changes(finding, probe)
    } else {
        let expression = "object == null || !has(object.metadata.deletionTimestamp)";
        with_condition(finding, &probe.policy, "skip objects that are being deleted", "not-being-deleted", expression)
    })
}

/// Which validation refuses such an update by the controller, if one can.
fn refuses(probe: &Probe, later: FollowUpWrite) -> Option<String> {
    let user = probe.controller(probe.kind);
    let request = |sample: &Value| probe.request(later.sides(sample), &user);
    let seeds = probe.seeds(&request);
    if let Some((verdict, _)) = probe.violation(&seeds, &request) {
        return objection(probe, &user, &verdict);
    }
    // No violator was found, but a rule about the object alone has its violators, whatever the update changes.
    let compiled = &probe.policy.compiled;
    let aware = [&["status"][..], &["metadata", "deletionTimestamp"], &["metadata", "finalizers"]];
    let is_aware = probe.reads.iter().any(|read| aware.iter().any(|keys| read.is_below(keys)));
    let is_about_object_alone = |(expression_id, program): &(ExpressionId, &Program)| {
        let uses = program.references(&compiled.variables);
        matches!(expression_id, ExpressionId::Validation(_))
            && uses.object
            && !(uses.old_object || uses.operation || uses.user_info || uses.authorizer)
    };
    let (expression_id, _) =
        compiled.programs().find(is_about_object_alone).filter(|_| !seeds.is_empty() && !is_aware)?;
    Some(format!("{} is checked on every update by `{}`", expression_id.label(), user.name()))
}

/// It names the account if the policy cares, since the one that it exempts may be another.
fn objection(probe: &Probe, user: &User, verdict: &Verdict) -> Option<String> {
    let (compiled, cause) = (&probe.policy.compiled, &verdict.denials().next()?.cause);
    let cares = compiled.programs().any(|(_, program)| program.references(&compiled.variables).user_info);
    let addressee = if cares { format!("to `{}`, ", user.name()) } else { String::new() };
    Some(format!("{addressee}{} says: {}", cause.expression_id?.label(), cause.brief()))
}

fn blocks_delete(probe: &Probe) -> Option<Finding> {
    let pruners: &[Kind] =
        if probe.kind == Kind::Application { &[Kind::Application, Kind::ApplicationSet] } else { &[Kind::Application] };
    let refusal = |pruner: &Kind, strip_marks: bool| {
        let user = probe.controller(*pruner);
        let request = |sample: &Value| -> AdmissionRequest {
            let mut old = sample.clone();
            if strip_marks {
                old.set(&["metadata", "name"], "example");
                old.remove(&["metadata", "labels"]);
                old.remove(&["metadata", "annotations"]);
            }
            probe.request((Value::Null, old), &user)
        };
        let (verdict, _) = probe.violation(&probe.seeds(&request), &request)?;
        objection(probe, &user, &verdict)
    };
    let of_any = |strip_marks| pruners.iter().find_map(|pruner| refusal(pruner, strip_marks));
    let (kind, field) = (probe.kind.name(), operation_field(&probe.policy.object, Operation::Delete));
    let stuck = if probe.kind == Kind::Application {
        "cascading deletes and the pruning of ApplicationSets"
    } else {
        "cascading deletes"
    };
    let (finding, advice) = match (!probe.is_selective).then(|| of_any(true)).flatten() {
        Some(detail) => {
            let message = format!("this policy refuses Argo CD's own deletes of {kind}s, which stops {stuck}");
            let advice = "protect only objects with a label, or let Argo CD's controllers delete";
            (probe.policy.object.finding(&rules::hazard::BLOCKS_DELETE, field, message).detail(detail), advice)
        }
        None => {
            let message = format!("{stuck} stop at an {kind} that this policy protects");
            let finding =
                probe.policy.object.finding(&rules::hazard::BLOCKS_DELETE, field, message).detail(of_any(false)?);
            (finding.severity(Severity::Note), "if that is not intended, let Argo CD's controllers delete")
        }
    };
    // Not the whole namespace: people delete through argocd-server's account.
    let accounts: Vec<String> =
        pruners.iter().map(|pruner| format!("'{}'", probe.controller(*pruner).name())).collect();
    let exemption =
        format!("request.operation != 'DELETE' || !(request.userInfo.username in [{}])", accounts.join(", "));
    Some(with_condition(finding, &probe.policy, advice, "not-pruned-by-argo-cd", &exemption))
}

/// The usual condition, widened to what else the policy reads: else removing a required label would pass.
fn only_changes(finding: Finding, probe: &Probe) -> Finding {
    let watched: [(&[&str], &str); 5] = [
        (&["metadata", "labels"], "object.metadata.?labels != oldObject.metadata.?labels"),
        (&["metadata", "annotations"], "object.metadata.?annotations != oldObject.metadata.?annotations"),
        (&["metadata", "ownerReferences"], "object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences"),
        (
            &["metadata", "finalizers"],
            "(!has(object.metadata.deletionTimestamp) && object.metadata.?finalizers != oldObject.metadata.?finalizers)",
        ),
        (&["operation"], "object.?operation != oldObject.?operation"),
    ];
    let read = watched.into_iter().filter(|(keys, _)| probe.reads.iter().any(|read| read.is_below(keys)));
    let more: String = read.map(|(_, changed)| format!(" || {changed}")).collect();
    let name = if more.is_empty() { "spec-changed" } else { "spec-or-metadata-changed" };
    let advice = "check only the updates that change what the policy reads";
    with_condition(finding, &probe.policy, advice, name, &format!("{SPEC_CHANGED}{more}"))
}
