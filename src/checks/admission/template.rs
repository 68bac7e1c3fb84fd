//! Verdicts on the template of an ApplicationSet that cannot be expanded offline.

use crate::argocd::appset::{ApplicationSet, is_unresolved};
use crate::base::value::Value;
use crate::kubernetes::admission::{AdmissionRequest, Binding, Effect, Engine, Failure, Policy, Uncertainty, Verdict};
use crate::kubernetes::policy::{ExpressionId, Matcher};
use crate::lang::cel::{Access, FieldUse, Segment};
use crate::model::Object;

/// Makes a failure undetermined if a `{{parameter}}` may have caused it.
/// The other failures apply to every Application that the set generates.
pub fn mark_failures_unsure(verdict: &mut Verdict, request: &AdmissionRequest, set: &Object) {
    let is_patched = ApplicationSet::of(set).template_patch().is_some();
    let unsure = verdict.failures.extract_if(.., |failure| {
        let Failure { policy, binding, cause, .. } = failure;
        is_patched
            || depends_on_parameter(
                policy,
                binding,
                |expression_id| {
                    Some(expression_id) == cause.expression_id || matches!(expression_id, ExpressionId::Variable(_))
                },
                request,
            )
    });
    for failure in unsure.collect::<Vec<_>>() {
        if failure.effect == Effect::Deny {
            verdict.doubt(failure.policy, Uncertainty::Generator, Effect::Deny);
        }
    }
}

/// Makes a pass undetermined if it depends on a `{{parameter}}`, because the policy may deny the parameter's value.
pub fn mark_passes_unsure<'a>(engine: &'a Engine, verdict: &mut Verdict<'a>, request: &AdmissionRequest, set: &Object) {
    let is_patched = ApplicationSet::of(set).template_patch().is_some();
    let covers = |matcher: &Matcher| {
        matcher.covers(&request.resource, request.operation, &request.key.name)
            && (has_parameter(&request.object["metadata"]["labels"])
                || matcher.selects(&request.object, &request.old_object))
    };
    for policy in engine.policies().iter().filter(|policy| covers(&policy.matcher)) {
        let is_validated = policy.why_skipped(request).is_none();
        let decides = |expression_id| {
            is_validated && matches!(expression_id, ExpressionId::Validation(_) | ExpressionId::Variable(_))
        };
        let mut denying =
            policy.bindings.iter().filter(|binding| binding.effect == Effect::Deny && covers(&binding.matcher));
        let is_unsure = verdict.possible_denials().any(|unsure| unsure.policy.name() == policy.name());
        if !is_unsure && denying.any(|binding| is_patched || depends_on_parameter(policy, binding, decides, request)) {
            verdict.doubt(policy, Uncertainty::Generator, Effect::Deny);
        }
    }
}

/// Whether the match conditions, or the expressions that `decides` picks, read a `{{parameter}}`.
fn depends_on_parameter(
    policy: &Policy,
    binding: &Binding,
    decides: impl Fn(ExpressionId) -> bool,
    request: &AdmissionRequest,
) -> bool {
    let (compiled, metadata) = (&policy.compiled, &request.object["metadata"]);
    let matchers = [&policy.matcher, &binding.matcher];
    let name_matters = matchers.iter().any(|matcher| matcher.has_names());
    if has_parameter(&metadata["labels"]) && matchers.iter().any(|matcher| matcher.has_object_selector()) {
        return true;
    }
    let mut deciding = compiled
        .programs()
        .filter(|(expression_id, _)| matches!(expression_id, ExpressionId::Condition(_)) || decides(*expression_id));
    deciding.any(|(_, program)| {
        let fields = program.references(&compiled.variables).fields;
        // Only the end of a chain of selections is used as a value. A whole `spec` is ignored, because policies
        // only compare it with the old one.
        let goes_on = |field: &FieldUse| {
            fields.iter().any(|next| {
                next.path.starts_with(&field.path) && (field.span.end..field.span.end + 3).contains(&next.span.start)
            })
        };
        let mut values =
            fields.iter().filter(|field| field.access != Access::Presence && field.path.len() > 1 && !goes_on(field));
        values.any(|field| has_parameter_at(&request.object, &field.path))
            || (has_parameter(&metadata["name"]) && (name_matters || program.source().contains("request.name")))
    })
}

fn has_parameter(value: &Value) -> bool {
    value.any_string(&is_unresolved) || value.entries().any(|(key, _)| is_unresolved(key))
}

fn has_parameter_at(value: &Value, path: &[Segment]) -> bool {
    match path.split_first() {
        Some((Segment::Key(key), rest)) => has_parameter_at(&value[key.as_str()], rest),
        Some((Segment::Any, rest)) => {
            value.items().iter().chain(value.entries().map(|(_, item)| item)).any(|item| has_parameter_at(item, rest))
        }
        None => has_parameter(value),
    }
}
