//! Expressions that fail on a valid request, because a field that they read is absent.

use std::collections::BTreeMap;
use std::ops::Range;

use super::probe::Probe;
use super::samples::FieldRead;
use super::unknown::UnknownField;
use super::{null, other_kind, patch, source};
use crate::base::diagnostic::Finding;
use crate::base::rules::{self, Rule};
use crate::base::value::{Str, Value};
use crate::base::wording::some_of;
use crate::kubernetes::admission::{AdmissionRequest, Failure, Policy, User};
use crate::kubernetes::policy::{self, ExpressionId, Operation};
use crate::kubernetes::schema::Type;
use crate::lang::cel::Segment;
use crate::model::Kind;

/// A `no such key` error that a probe caused.
pub struct MissingKey {
    /// The validation, condition or annotation that failed.
    pub failed: ExpressionId,
    /// The expression that selects the key: `failed`, or a variable that it uses.
    pub expression_id: ExpressionId,
    span: Range<usize>,
    key: Str,
    pub kind: Kind,
    pub operation: Operation,
    /// Whether `object` or `oldObject` is null as a whole.
    is_null: bool,
    /// Whether the field exists only in another kind that the policy matches.
    is_of_other_kind: bool,
    /// The argument to suggest for `.orValue()`.
    default: &'static str,
}

pub fn findings(policy: &Policy, probes: &[Probe], reads: &[FieldRead], unknown: &[UnknownField]) -> Vec<Finding> {
    // For each chain of selections, keep the first key that can be missing.
    let mut misses: BTreeMap<(Option<Operation>, ExpressionId, usize), MissingKey> = BTreeMap::new();
    for miss in probes.iter().flat_map(|probe| search(probe, reads)) {
        let is_unknown = |UnknownField { read, .. }: &UnknownField| {
            read.expression_id == miss.expression_id && miss.span.contains(&read.field.span.start)
        };
        let key = (miss.is_null.then_some(miss.operation), miss.expression_id, miss.span.start);
        if (miss.is_null || !unknown.iter().any(is_unknown))
            && misses.get(&key).is_none_or(|known| miss.span.end < known.span.end)
        {
            misses.insert(key, miss);
        }
    }
    let misses: Vec<MissingKey> = misses.into_values().collect();
    let belong_together = |left: &MissingKey, right: &MissingKey| {
        left.is_null == right.is_null
            && if left.is_null { left.operation == right.operation } else { left.expression_id == right.expression_id }
    };
    let report = |group: &[MissingKey]| {
        if group[0].is_null { null::failing(policy, probes, group) } else { unguarded(policy, group) }
    };
    let silent = misses.iter().all(|miss| !miss.is_null).then(|| null::silent(policy, probes, reads)).flatten();
    misses.chunk_by(belong_together).map(report).chain(silent).collect()
}

/// Sends each sample as it is, and then without each of its optional fields.
fn search(probe: &Probe, reads: &[FieldRead]) -> Vec<MissingKey> {
    let user = User::ordinary();
    let reads_old_fields = reads.iter().any(|read| read.field.old && read.field.path.len() > 1);
    let mut misses = Vec::new();
    for operation in probe.operations() {
        let request = |sample: &Value| probe.ordinary(operation, sample);
        let mut wholes = probe.seeds(&request);
        wholes.extend(probe.samples.bases.iter().filter(|base| !wholes.contains(base)).cloned().collect::<Vec<_>>());
        for whole in &wholes {
            misses.extend(misses_of(probe, &request(whole)));
            for reduced in probe.samples.reduced(whole) {
                misses.extend(misses_of(probe, &request(&reduced)));
                // Also send the update that adds the field, if the old object matches the selectors.
                let was_selected = || probe.selects(&reduced);
                if operation == Operation::Update && reads_old_fields && was_selected() {
                    misses.extend(misses_of(probe, &probe.request((whole.clone(), reduced.clone()), &user)));
                }
            }
        }
    }
    misses
}

fn misses_of(probe: &Probe, request: &AdmissionRequest) -> Vec<MissingKey> {
    let policy = &probe.policy;
    let verdict = probe.judge(request);
    let miss = |(index, failure): (usize, &Failure)| {
        let (failed, error) = (failure.cause.expression_id?, failure.cause.error.as_ref()?);
        let (expression_id, key) = (error.variable.map_or(failed, ExpressionId::Variable), error.missing_key.clone()?);
        let text = source(policy, expression_id).get(error.span.clone())?;
        let above = match text.trim_end_matches([']', '\'', '"']).strip_suffix(key.as_str()) {
            Some(above) => above.trim_end_matches(['.', '[', '\'', '"']).trim_end(),
            // An object can lack any label. Any other computed key is missing only because the sample is generated.
            None => text
                .split_once('[')
                .map(|(map, _)| map)
                .filter(|map| map.ends_with(".labels") || map.ends_with(".annotations"))?,
        };
        let absent_side = match request.operation {
            Operation::Create => "oldObject",
            Operation::Delete => "object",
            Operation::Update => "",
        };
        let is_alias = above.strip_prefix("variables.").is_some_and(|name| !name.contains('.'))
            && ["spec", "metadata"].contains(&key.as_str());
        let is_null =
            !absent_side.is_empty() && (above == absent_side || (is_alias && aliases(policy, above, absent_side)));
        // If an earlier validation requires the field, the user sees its message instead of this error.
        let demands = |earlier: &Failure| {
            earlier.cause.is_violation()
                && earlier.cause.expression_id.is_some_and(|expression_id| mentions(policy, expression_id, &key))
        };
        if !is_null && verdict.failures[..index].iter().any(demands) {
            return None;
        }
        let default = default_at(probe, expression_id, chain_end(source(policy, expression_id), error.span.end));
        let is_failing_read =
            |read: &&FieldRead| read.expression_id == expression_id && error.span.contains(&read.field.span.start);
        let is_of_other_kind = probe
            .reads
            .iter()
            .filter(is_failing_read)
            .any(|read| probe.samples.shape.descend(&read.field.path).is_none());
        Some(MissingKey {
            is_of_other_kind,
            failed,
            expression_id,
            span: error.span.clone(),
            key,
            kind: probe.kind,
            operation: request.operation,
            is_null,
            default,
        })
    };
    verdict.failures.iter().enumerate().filter_map(miss).collect()
}

/// Whether the expression of `variables.NAME` is just `root`.
fn aliases(policy: &Policy, variable: &str, root: &str) -> bool {
    let named =
        policy.compiled.variables.iter().filter(|known| variable.strip_prefix("variables.") == Some(&known.name));
    named.filter_map(|known| known.program.as_ref()).any(|program| program.source().trim() == root)
}

/// Whether an expression, or a variable that it uses, contains the word.
fn mentions(policy: &Policy, expression_id: ExpressionId, word: &str) -> bool {
    let variables = &policy.compiled.variables;
    let Some(program) = policy.compiled.program(expression_id) else { return false };
    let used = program.references(variables).variables;
    let programs = variables
        .iter()
        .filter(|variable| used.contains(&variable.name))
        .filter_map(|variable| variable.program.as_ref());
    programs.chain([program]).any(|program| program.source().contains(word))
}

/// The end of the chain of `.field` and `['key']` selections that continues at `from`.
fn chain_end(source: &str, from: usize) -> usize {
    let step = |rest: &str| match rest.strip_prefix('.') {
        Some(name) => {
            let length = name.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(name.len());
            (length > 0 && !name[length..].starts_with('(')).then_some(length + 1)
        }
        None => {
            (rest.starts_with("['") || rest.starts_with("[\"")).then(|| rest.find(']').map(|end| end + 1)).flatten()
        }
    };
    let mut end = from;
    while let Some(length) = source.get(end..).and_then(step) {
        end += length;
    }
    end
}

/// The default of the field whose selection ends at `end`.
fn default_at(probe: &Probe, expression_id: ExpressionId, end: usize) -> &'static str {
    let rest = source(&probe.policy, expression_id).get(end..).unwrap_or_default().trim_start();
    if rest.strip_prefix("==").or(rest.strip_prefix("!=")).is_some_and(|other| other.trim_start().starts_with("null")) {
        return "null";
    }
    let read = probe.reads.iter().find(|read| {
        read.expression_id == expression_id && (end.saturating_sub(2)..=end).contains(&read.field.span.end)
    });
    // These two fields have a default in Argo CD.
    match read.and_then(|read| read.field.path.last()) {
        Some(Segment::Key(key)) if key == "targetRevision" => return "'HEAD'",
        _ if read.is_some_and(|read| read.is_below(&["spec", "syncPolicy", "automated", "enabled"])) => return "true",
        _ => {}
    }
    match read.and_then(|read| probe.samples.shape.descend(&read.field.path)).map(|(shape, _)| shape.kind()) {
        Some(Type::Boolean) => "false",
        Some(Type::Integer | Type::Number) => "0",
        Some(Type::Array) => "[]",
        Some(Type::Object) => "{}",
        _ => "''",
    }
}

pub fn finding(policy: &Policy, rule: &'static Rule, miss: &MissingKey, fact: &str, request: &str) -> Finding {
    let (rule, message) = match miss.failed {
        _ if !policy.ignores_errors => {
            (rule, format!("{fact}, so {request} is denied with `no such key: {}`", miss.key))
        }
        ExpressionId::Condition(_) => (
            &rules::hazard::IGNORED_ERROR,
            format!("{fact}, so for {request} the condition fails, and `failurePolicy: Ignore` skips the whole policy"),
        ),
        _ => (
            &rules::hazard::IGNORED_ERROR,
            format!("{fact}, so for {request} the expression fails, and `failurePolicy: Ignore` admits it"),
        ),
    };
    policy.object.finding_inside(rule, &miss.expression_id.field(), miss.span.clone(), message)
}

/// `misses` are those of one expression, from left to right.
fn unguarded(policy: &Policy, misses: &[MissingKey]) -> Finding {
    let first = &misses[0];
    let text = source(policy, first.expression_id);
    let written = |miss: &MissingKey| format!("`{}`", text.get(miss.span.clone()).unwrap_or_default());
    if matches!(first.expression_id, ExpressionId::Condition(_)) && written(first).starts_with("`namespaceObject") {
        let finding = finding(
            policy,
            &rules::hazard::UNGUARDED_FIELD,
            first,
            "`namespaceObject` is null in match conditions",
            "each request",
        );
        return finding.help("use `request.namespace` or a `namespaceSelector`, or move the test into the validation");
    }
    if let Some(miss) = misses.iter().find(|miss| miss.is_of_other_kind) {
        let fact = format!("{}s have no field {}", miss.kind.name(), written(miss));
        return finding(policy, &rules::hazard::UNKNOWN_FIELD, miss, &fact, "each of them").help(other_kind::HELP);
    }
    let request = if written(first).starts_with("`request") {
        "a request".to_owned()
    } else {
        format!("an {}", first.kind.name())
    };
    let mut others: Vec<String> = misses.iter().map(written).filter(|other| *other != written(first)).collect();
    others.sort();
    others.dedup();
    let lacks_source = misses.iter().any(|miss| written(miss).ends_with("spec.source`"));
    let finding = finding(
        policy,
        &rules::hazard::UNGUARDED_FIELD,
        first,
        &format!("{} is optional", written(first)),
        &format!("{request} without it"),
    )
    .details((!others.is_empty()).then(|| format!("the same applies to {}", some_of(&others, 5))))
    .details(lacks_source.then_some("an Application with several sources has `spec.sources` instead; check those too"))
    .help("test the field with `has()` first, or give a default with `.orValue()`");
    match with_defaults(policy, first.expression_id, misses) {
        Some(corrected) => finding.patch(patch(first.expression_id.parts().2, &corrected)),
        None => finding,
    }
}

/// The expression with `.?` and `orValue` at each missing key, if that compiles.
fn with_defaults(policy: &Policy, expression_id: ExpressionId, misses: &[MissingKey]) -> Option<String> {
    let original = source(policy, expression_id);
    let mut insertions = Vec::new();
    for miss in misses {
        let selection = original.get(miss.span.clone())?;
        let opening = selection.rfind(if selection.ends_with(']') { '[' } else { '.' })?;
        let end = chain_end(original, miss.span.end);
        insertions.push((miss.span.start + opening + 1, "?".to_owned()));
        if !(original.get(..miss.span.start)?.ends_with("has(") && original.get(end..)?.starts_with(')')) {
            insertions.push((end, format!(".orValue({})", miss.default)));
        }
    }
    insertions.sort();
    let mut text = original.to_owned();
    insertions.iter().rev().for_each(|(at, addition)| text.insert_str(*at, addition));

    let (list, index, key) = expression_id.parts();
    let mut spec = policy.object.spec().clone();
    spec.get_mut(&[list])?.items_mut().get_mut(index)?.set(&[key], text.as_str());
    policy::compile(&spec, policy.compiled.version, false).is_complete().then_some(text)
}
