//! Expressions that take a field for another type. The server compiles them, since to it every field is `dyn`.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::probe::Probe;
use super::samples::Read;
use super::source;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::kubernetes::admission::{AdmissionRequest, Failure, Policy};
use crate::kubernetes::policy::ExpressionId;
use crate::kubernetes::schema::Type;

/// What follows a selection that is compared with a literal.
static COMPARISON: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^(?:\.orValue\([^()]*\))?\s*[!=]=\s*('[^']*'|"[^"]*"|true|false|\d+)\s*(?:$|[&|?:),])"#).ok()
});

/// At most one for each expression.
pub fn findings(policy: &Policy, probes: &[Probe], reads: &[Read]) -> Vec<Finding> {
    let by_selection =
        reads.chunk_by(|left, right| left.expression_id == right.expression_id && left.field.span == right.field.span);
    let unequal = by_selection.filter_map(|reads| never_equal(policy, probes, reads));
    let mut seen = HashSet::new();
    let all = unequal.chain(probes.iter().flat_map(failing));
    all.filter(|(expression_id, _)| seen.insert(*expression_id)).map(|(_, finding)| finding).collect()
}

fn type_of(probe: &Probe, read: &Read) -> Option<Type> {
    Some(probe.samples.shape.descend(&read.field.path)?.0.kind())
}

/// `reads` are the paths that one selection can stand for.
fn never_equal(policy: &Policy, probes: &[Probe], reads: &[Read]) -> Option<(ExpressionId, Finding)> {
    let Read { expression_id, field } = reads.first()?;
    let (before, rest) = source(policy, *expression_id).split_at_checked(field.span.end)?;
    let rest = if before.ends_with(['\'', '"']) { rest.strip_prefix(']')? } else { rest };
    let literal = COMPARISON.as_ref()?.captures(rest)?.get(1)?.as_str();
    let mut types = probes.iter().flat_map(|probe| reads.iter().filter_map(|read| type_of(probe, read)));
    let actual = types.next().filter(|first| types.all(|other| other == *first))?;
    let (is_text, is_flag) = (literal.starts_with(['\'', '"']), ["true", "false"].contains(&literal));
    let (noun, help) = match actual {
        Type::String if !is_text => ("a string", format!("compare it with `'{literal}'`")),
        Type::Boolean if !is_flag => ("a bool", "compare it with `true` or `false`, without quotes".to_owned()),
        Type::Integer if is_text || is_flag => ("an int", "compare it with a number, without quotes".to_owned()),
        _ => return None,
    };
    let message = format!("this field is {noun}, so it never equals `{literal}`");
    Some((
        *expression_id,
        policy
            .object
            .finding_inside(&rules::hazard::WRONG_TYPE, &expression_id.field(), field.span.clone(), message)
            .help(help),
    ))
}

fn failing(probe: &Probe) -> Vec<(ExpressionId, Finding)> {
    // A sample's value is a guess where the schema leaves the type open.
    if probe.reads.iter().any(|read| matches!(type_of(probe, read), Some(Type::Any | Type::IntOrString))) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for operation in probe.operations() {
        for request in probe.samples.bases.iter().map(|base| probe.ordinary(operation, base)) {
            found.extend(probe.judge(&request).failures.iter().filter_map(|failure| no_overload(failure, &request)));
        }
    }
    found
}

fn no_overload(failure: &Failure, request: &AdmissionRequest) -> Option<(ExpressionId, Finding)> {
    let error = failure.cause.error.as_ref().filter(|error| error.message.contains("no such overload"))?;
    let expression_id = error.variable.map(ExpressionId::Variable).or(failure.cause.expression_id)?;
    let effect = if failure.policy.ignores_errors { "skips the check" } else { "refuses it" };
    let message = format!("on a valid {}, this fails with `no such overload`, which {effect}", request.key.kind.name());
    let finding = failure.policy.object.finding_inside(
        &rules::hazard::WRONG_TYPE,
        &expression_id.field(),
        error.span.clone(),
        message,
    );
    Some((
        expression_id,
        finding
            .details(failure.reasons(request).lines)
            .help("write what fits the field: `has()` for an object, `in` for a list"),
    ))
}
