//! Policies that deny Argo CD's own requests: status updates, the start of a sync, finalizer removals and deletes.

use super::probe::Probe;
use super::with_conditions;
use crate::argocd::application::sync_start::with_operation;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::value::Value;
use crate::checks::admission::sync_start;
use crate::kubernetes::admission::{AdmissionRequest, FollowUpWrite, User, Verdict};
use crate::kubernetes::policy::{ExpressionId, Operation, operation_field};
use crate::lang::cel::Program;
use crate::model::Kind;
use crate::plan::Basis;
use crate::workloads::Side;

const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

pub fn findings(probe: &Probe, side: &Side) -> Vec<Finding> {
    let mut findings = Vec::new();
    if probe.covers(Operation::Update) {
        // An ApplicationSet's status is a subresource, and few sets have a finalizer.
        let is_application = probe.kind == Kind::Application;
        let status = is_application.then(|| blocks_status(probe, side)).flatten();
        if is_application
            || side.configuration().of_kind(probe.kind).any(|set| FollowUpWrite::FinalizerRemoval.happens_to(set))
        {
            findings.extend(blocks_finalizer(probe, status.is_some(), side));
        }
        // `admission/blocks-sync` is exact where the Applications are known.
        let knows_applications = side.snapshot.basis == Basis::Server || !side.tree().nodes.is_empty();
        findings.extend(status.or_else(|| (is_application && !knows_applications).then(|| blocks_sync(probe, side))?));
    }
    if probe.covers(Operation::Delete) {
        findings.extend(blocks_delete(probe));
    }
    findings
}

fn blocks_status(probe: &Probe, side: &Side) -> Option<Finding> {
    let detail = denial_detail(probe, FollowUpWrite::Status)?;
    let message = "this policy denies Argo CD's status updates of a non-compliant Application, \
        so its sync and health stop updating";
    let finding = probe.policy.object.finding(
        &rules::hazard::BLOCKS_STATUS,
        operation_field(&probe.policy.object, Operation::Update),
        message,
    );
    Some(only_changes(finding.detail(detail), probe, side))
}

fn blocks_sync(probe: &Probe, side: &Side) -> Option<Finding> {
    let user = probe.controller(Kind::Application);
    let request = |sample: &Value| {
        let mut old = sample.clone();
        old.remove(&["operation"]);
        let new = with_operation(&old, true);
        old.set(&["spec", "ignoreDifferences"], Vec::<Value>::new());
        probe.request((new, old), &user)
    };
    probe.violation(&probe.seeds(&request), &request).filter(|_| !validates_operation(probe))?;
    let message = "this policy stops the syncs of a non-compliant Application whose spec has a zero value";
    let field = operation_field(&probe.policy.object, Operation::Update);
    let finding = (probe.policy.object.finding(&rules::hazard::BLOCKS_SYNC, field, message))
        .detail("to start a sync, Argo CD writes the spec again without values such as `skipCrds: false`");
    let condition = (sync_start::CONDITION_NAME, &*sync_start::condition(side));
    Some(with_conditions(finding, &probe.policy, "let Argo CD start a sync", &[condition]))
}

/// Such a policy is meant to judge syncs.
fn validates_operation(probe: &Probe) -> bool {
    let mut reads = probe.reads.iter().filter(|read| !matches!(read.expression_id, ExpressionId::Condition(_)));
    reads.any(|read| read.is_below(&["operation"]))
}

fn blocks_finalizer(probe: &Probe, also_status: bool, side: &Side) -> Option<Finding> {
    let detail = denial_detail(probe, FollowUpWrite::FinalizerRemoval)?;
    let message = format!(
        "this policy can deny the removal of a finalizer, which leaves the {} stuck in deletion",
        probe.kind.name()
    );
    let field = operation_field(&probe.policy.object, Operation::Update);
    let finding = probe.policy.object.finding(&rules::hazard::BLOCKS_FINALIZER, field, message).detail(detail);
    Some(if also_status {
        only_changes(finding, probe, side)
    } else {
        let expression = "object == null || !has(object.metadata.deletionTimestamp)";
        with_conditions(
            finding,
            &probe.policy,
            "skip objects that are being deleted",
            &[("not-being-deleted", expression)],
        )
    })
}

/// Names the validation that can deny this update by Argo CD's controller, if there is one.
fn denial_detail(probe: &Probe, update: FollowUpWrite) -> Option<String> {
    let user = probe.controller(probe.kind);
    let request = |sample: &Value| probe.request(update.sides(sample), &user);
    let seeds = probe.seeds(&request);
    if let Some((verdict, _)) = probe.violation(&seeds, &request) {
        return describe_denial(probe, &user, &verdict);
    }
    // No sample failed. But a validation that reads only `object` fails for some object, whatever the update changes,
    // unless a mutation repairs that object first.
    if probe.has_mutated_updates() {
        return None;
    }
    let compiled = &probe.policy.compiled;
    let updated_fields = [&["status"][..], &["metadata", "deletionTimestamp"], &["metadata", "finalizers"]];
    let reads_updated_fields = probe.reads.iter().any(|read| updated_fields.iter().any(|keys| read.is_below(keys)));
    let is_about_object_alone = |(expression_id, program): &(ExpressionId, &Program)| {
        let uses = program.references(&compiled.variables);
        matches!(expression_id, ExpressionId::Validation(_))
            && uses.object
            && !(uses.old_object || uses.operation || uses.user_info || uses.authorizer)
    };
    let (expression_id, _) =
        compiled.programs().find(is_about_object_alone).filter(|_| !seeds.is_empty() && !reads_updated_fields)?;
    Some(format!("{} is checked on every update by `{}`", expression_id.label(), user.name()))
}

/// Quotes the first denial. It names the user if the policy reads `userInfo`, which may exempt a different account.
fn describe_denial(probe: &Probe, user: &User, verdict: &Verdict) -> Option<String> {
    let (compiled, cause) = (&probe.policy.compiled, &verdict.denials().next()?.cause);
    let reads_user = compiled.programs().any(|(_, program)| program.references(&compiled.variables).user_info);
    let recipient = if reads_user { format!(" to `{}`", user.name()) } else { String::new() };
    Some(format!("the message of {}{recipient}: {}", cause.expression_id?.label(), cause.brief()))
}

fn blocks_delete(probe: &Probe) -> Option<Finding> {
    let pruners: &[Kind] =
        if probe.kind == Kind::Application { &[Kind::Application, Kind::ApplicationSet] } else { &[Kind::Application] };
    let denial = |pruner: &Kind, is_unmarked: bool| {
        let user = probe.controller(*pruner);
        let request = |sample: &Value| -> AdmissionRequest {
            let mut old = sample.clone();
            if is_unmarked {
                old.set(&["metadata", "name"], "example");
                old.remove(&["metadata", "labels"]);
                old.remove(&["metadata", "annotations"]);
            }
            probe.request((Value::Null, old), &user)
        };
        let (verdict, _) = probe.violation(&probe.seeds(&request), &request)?;
        describe_denial(probe, &user, &verdict)
    };
    let of_any = |is_unmarked| pruners.iter().find_map(|pruner| denial(pruner, is_unmarked));
    let (kind, field) = (probe.kind.name(), operation_field(&probe.policy.object, Operation::Delete));
    let stuck = if probe.kind == Kind::Application {
        "cascading deletes and the pruning of ApplicationSets"
    } else {
        "cascading deletes"
    };
    let (finding, purpose) = match (!probe.is_selective).then(|| of_any(true)).flatten() {
        Some(detail) => {
            let message = format!("this policy denies Argo CD's own deletes of {kind}s, which stops {stuck}");
            let purpose = "let Argo CD's controllers delete, or protect only objects with a label";
            (probe.policy.object.finding(&rules::hazard::BLOCKS_DELETE, field, message).detail(detail), purpose)
        }
        None => {
            let message = format!("{stuck} stop at an {kind} that this policy protects");
            let finding =
                probe.policy.object.finding(&rules::hazard::BLOCKS_DELETE, field, message).detail(of_any(false)?);
            (finding.severity(Severity::Note), "let Argo CD's controllers delete, unless blocking them is intended")
        }
    };
    // Exempt the controllers only. People delete through argocd-server, whose account is in the same namespace.
    let accounts: Vec<String> =
        pruners.iter().map(|pruner| format!("'{}'", probe.controller(*pruner).name())).collect();
    let exemption =
        format!("request.operation != 'DELETE' || !(request.userInfo.username in [{}])", accounts.join(", "));
    Some(with_conditions(finding, &probe.policy, purpose, &[("not-pruned-by-argo-cd", &exemption)]))
}

/// Suggests the `spec-changed` condition, extended to the other fields that the policy reads.
/// Without those, an update that only removes a required label would skip the policy.
fn only_changes(finding: Finding, probe: &Probe, side: &Side) -> Finding {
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
    let purpose = "check only the updates that change what the policy reads";
    let (changed, not_a_sync) = (format!("{SPEC_CHANGED}{more}"), sync_start::condition(side));
    let mut conditions = vec![(name, &*changed)];
    conditions.extend((!validates_operation(probe)).then_some((sync_start::CONDITION_NAME, &*not_a_sync)));
    with_conditions(finding, &probe.policy, purpose, &conditions)
}
