//! Policies that refuse what Argo CD itself has to write.

use super::probe::Probe;
use crate::admission::{Later, Request};
use crate::cel::Program;
use crate::checks::World;
use crate::diagnostic::rules::hazard::{BLOCKS_DELETE, BLOCKS_FINALIZER, BLOCKS_STATUS};
use crate::diagnostic::{Finding, Severity};
use crate::model::Kind;
use crate::policy::{Operation, Site, operation_field};
use crate::value::{Value, value};
use crate::yaml;

const SPEC_CHANGED: &str = "object == null || oldObject == null || object.spec != oldObject.spec";

pub fn findings(probe: &Probe, world: &World) -> Vec<Finding> {
    let mut findings = Vec::new();
    if probe.covers(Operation::Update) {
        // An ApplicationSet's status is a subresource, and few sets have a finalizer.
        let is_application = probe.kind == Kind::Application;
        let status = is_application.then(|| blocks_status(probe)).flatten();
        if is_application || world.state.of_kind(probe.kind).any(|set| Later::FinalizerRemoval.happens_to(set)) {
            findings.extend(blocks_finalizer(probe, status.is_some()));
        }
        findings.extend(status);
    }
    if probe.covers(Operation::Delete) {
        findings.extend(blocks_delete(probe, &world.scope().namespace));
    }
    findings
}

fn blocks_status(probe: &Probe) -> Option<Finding> {
    let detail = refuses(probe, Later::Status)?;
    let message = "this policy refuses Argo CD's status updates of any Application that does not comply, \
        so its sync and health stop updating";
    let finding =
        probe.policy.object.finding(&BLOCKS_STATUS, operation_field(&probe.policy.object, Operation::Update), message);
    Some(
        finding
            .detail(detail)
            .help("check only the updates that change what the policy reads")
            .patch(only_changes(probe)),
    )
}

fn blocks_finalizer(probe: &Probe, also_status: bool) -> Option<Finding> {
    let detail = refuses(probe, Later::FinalizerRemoval)?;
    let message = format!(
        "this policy can refuse the removal of a finalizer, which leaves the {} stuck in deletion",
        probe.kind.name()
    );
    let field = operation_field(&probe.policy.object, Operation::Update);
    let finding = probe.policy.object.finding(&BLOCKS_FINALIZER, field, message).detail(detail);
    Some(if also_status {
        finding.help("check only the updates that change what the policy reads").patch(only_changes(probe))
    } else {
        let patch = condition("not-being-deleted", "object == null || !has(object.metadata.deletionTimestamp)");
        finding.help("skip objects that are being deleted").patch(patch)
    })
}

/// Which validation refuses such an update by the controller, if one can.
fn refuses(probe: &Probe, later: Later) -> Option<String> {
    let user = probe.controller(probe.kind);
    let request = |sample: &Value| probe.request(later.sides(sample), &user);
    let seeds = probe.seeds(&request);
    if let Some((verdict, _)) = probe.violation(&seeds, &request) {
        let cause = &verdict.denials().next()?.cause;
        return Some(format!("{} says: {}", cause.site?.label(), cause.brief()));
    }
    // No violator was found, but a rule about the object alone has its violators, whatever the update changes.
    let compiled = &probe.policy.compiled;
    let aware = [&["status"][..], &["metadata", "deletionTimestamp"], &["metadata", "finalizers"]];
    let is_aware = probe.reads.iter().any(|read| aware.iter().any(|keys| read.is_below(keys)));
    let is_about_object_alone = |(site, program): &(Site, &Program)| {
        let uses = program.references(&compiled.variables);
        matches!(site, Site::Validation(_))
            && uses.object
            && !(uses.old_object || uses.operation || uses.user_info || uses.authorizer)
    };
    let (site, _) = compiled.programs().find(is_about_object_alone).filter(|_| !seeds.is_empty() && !is_aware)?;
    Some(format!("{} is checked on every update", site.label()))
}

fn blocks_delete(probe: &Probe, namespace: &str) -> Option<Finding> {
    let pruners: &[Kind] =
        if probe.kind == Kind::Application { &[Kind::Application, Kind::ApplicationSet] } else { &[Kind::Application] };
    let refusal = |pruner: &Kind, strip_marks: bool| {
        let user = probe.controller(*pruner);
        let request = |sample: &Value| -> Request {
            let mut old = sample.clone();
            if strip_marks {
                old.set(&["metadata"], value!({"name": "example"}));
            }
            probe.request((Value::Null, old), &user)
        };
        let (verdict, _) = probe.violation(&probe.seeds(&request), &request)?;
        let cause = &verdict.denials().next()?.cause;
        Some(format!("to the {} controller, {} says: {}", pruner.name(), cause.site?.label(), cause.brief()))
    };
    let of_any = |strip_marks| pruners.iter().find_map(|pruner| refusal(pruner, strip_marks));
    let (kind, field) = (probe.kind.name(), operation_field(&probe.policy.object, Operation::Delete));
    let stuck = if probe.kind == Kind::Application {
        "cascading deletes and the pruning of ApplicationSets"
    } else {
        "cascading deletes"
    };
    let finding = match (!probe.is_selective).then(|| of_any(true)).flatten() {
        Some(detail) => {
            let message = format!("this policy refuses Argo CD's own deletes of {kind}s, which stops {stuck}");
            let help = "protect only objects with a label, or exempt Argo CD's controllers";
            probe.policy.object.finding(&BLOCKS_DELETE, field, message).detail(detail).help(help)
        }
        None => {
            let message = format!("{stuck} stop at an {kind} that this policy protects");
            let finding = probe.policy.object.finding(&BLOCKS_DELETE, field, message).detail(of_any(false)?);
            finding.severity(Severity::Note).help("if that is not intended, exempt Argo CD's controllers")
        }
    };
    let exemption = format!("!request.userInfo.username.startsWith('system:serviceaccount:{namespace}:')");
    Some(finding.patch(condition("not-argo-cd", &exemption)))
}

/// The usual condition, widened to the metadata that the policy reads: else removing a required label would pass.
fn only_changes(probe: &Probe) -> String {
    let read = ["labels", "annotations"]
        .into_iter()
        .filter(|key| probe.reads.iter().any(|read| read.is_below(&["metadata", key])));
    let more: String = read.map(|key| format!(" || object.metadata.?{key} != oldObject.metadata.?{key}")).collect();
    condition(
        if more.is_empty() { "spec-changed" } else { "spec-or-metadata-changed" },
        &format!("{SPEC_CHANGED}{more}"),
    )
}

fn condition(name: &str, expression: &str) -> String {
    yaml::write(&value!({"matchConditions": [{"name": name, "expression": expression}]}))
}
