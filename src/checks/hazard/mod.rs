//! `hazard/*`: policies that the API server accepts, and that then break Argo CD or enforce nothing.
//! Most hazards are found by evaluating the policy on generated requests.

mod blocks;
mod literals;
mod missing;
mod mistyped;
mod null;
mod other_kind;
mod probe;
mod samples;
mod shape;
mod unknown;

use std::collections::HashSet;

use self::probe::Probe;
use crate::base::diagnostic::{Finding, Subject};
use crate::base::parallel;
use crate::base::value::{Value, value};
use crate::kubernetes::admission::{ClusterView, Engine, Policy};
use crate::kubernetes::policy;
use crate::kubernetes::policy::ExpressionId;
use crate::lang::cel::Segment;
use crate::lang::yaml;
use crate::model::Object;
use crate::workloads::Side;

pub fn of_state(side: &Side) -> Vec<Finding> {
    // On a cluster, skip the policies that are neither in the input nor applied by argoplan.
    let is_ours = |object: &Object| object.origin().is_some() || side.snapshot.is_ours(object);
    let state = side.configuration();
    let admission = state.policies().chain(state.bindings());
    let ours: HashSet<Subject> = admission.filter(|object| is_ours(object)).map(Object::subject).collect();
    let mut findings = policy::check_idle(state, side.platform());
    findings.retain(|finding| finding.subject.as_ref().is_some_and(|subject| ours.contains(subject)));
    let engine = Engine::of_some(state, &ClusterView::without_params(&side.schemas.apis), |policy| {
        is_ours(policy) || policy.kind().is_mutating()
    });
    findings.extend(parallel::flat_map(engine.policies(), |policy| of_policy(policy, side, &engine)));
    findings
}

fn of_policy(policy: &Policy, side: &Side, engine: &Engine) -> Vec<Finding> {
    let reads = samples::reads(policy);
    let unknown = unknown::find(policy, &reads, side.schemas);
    let mut findings = unknown::findings(policy, &unknown);
    if !policy.compiled.is_complete() {
        return findings;
    }
    let probes = Probe::all(policy, &reads, side, engine);
    findings.extend(missing::findings(policy, &probes, &reads, &unknown));
    let mut of_other_kinds = other_kind::findings(policy, &probes, &reads, side.schemas);
    of_other_kinds.retain(|new| findings.iter().all(|known| (known.rule, &known.field) != (new.rule, &new.field)));
    findings.extend(of_other_kinds);
    findings.extend(mistyped::findings(policy, &probes, &reads));
    let mut seen = HashSet::new();
    let blocked = probes.iter().flat_map(|probe| blocks::findings(probe, side));
    findings.extend(blocked.filter(|finding| seen.insert((finding.rule.id, finding.severity))));
    findings
}

/// A YAML patch that sets `key` to the expression.
fn patch(key: &str, expression: &str) -> String {
    yaml::write(&Value::from_iter([(key, Value::from(expression.trim()))]))
}

/// Suggests match conditions, each with its name, as the fix. `purpose` completes "add this condition to".
fn with_conditions(finding: Finding, policy: &Policy, purpose: &str, conditions: &[(&str, &str)]) -> Finding {
    let given = policy.object.spec()["matchConditions"].items();
    let is_taken = conditions.iter().any(|(name, _)| given.iter().any(|given| given["name"].text() == *name));
    let action = match (conditions.len(), is_taken) {
        (1, true) => "replace the condition of this name",
        (1, false) => "add this condition",
        (_, true) => "add these conditions, in place of any of the same name,",
        (_, false) => "add these conditions",
    };
    let listed: Value = conditions.iter().map(|(name, text)| value!({"name": *name, "expression": *text})).collect();
    finding.help(format!("{action} to {purpose}")).patch(yaml::write(&value!({"matchConditions": listed})))
}

fn source(policy: &Policy, expression_id: ExpressionId) -> &str {
    policy.compiled.program(expression_id).map_or("", |program| program.source())
}

/// A path as `spec.sources[*].path`.
fn dotted(path: &[Segment]) -> String {
    let parts =
        path.iter().map(|segment| if let Segment::Key(key) = segment { format!(".{key}") } else { "[*]".to_owned() });
    parts.collect::<String>().trim_start_matches('.').to_owned()
}
