//! Explains why a policy skipped a request, or which parts of an expression made it fail or pass.

use super::run::{ConditionsResult, RequestEvaluator};
use super::{AdmissionRequest, Binding, Failure, Policy, Verdict};
use crate::base::diagnostic::Location;
use crate::base::value::{FieldPath, Step};
use crate::kubernetes::policy::{ExpressionId, Matcher};
use crate::lang::cel::{Explanation, Segment};

/// A false `a || b || …` has a reason for each side.
const MOST_REASONS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct FailureExplanation {
    /// Each deciding sub-expression with its value and those of its operands.
    pub lines: Vec<String>,
    /// The field that the first sub-expression reads. The path ends at the first key that the object lacks.
    pub field: FieldPath,
    /// The position of the first sub-expression in the policy's file.
    pub location: Option<Location>,
}

impl Failure<'_> {
    /// Evaluates the expression again with tracing, which is slow.
    pub fn reasons(&self, request: &AdmissionRequest) -> FailureExplanation {
        let policy = self.policy;
        let Some(expression_id) = self.cause.expression_id else { return FailureExplanation::default() };
        let request = request.as_seen_by(policy);
        let explanations = if self.cause.rests_on_secret {
            Vec::new()
        } else {
            RequestEvaluator::new(request).explain(policy, self.param, expression_id)
        };
        let Some(first) = explanations.first() else {
            return FailureExplanation {
                location: policy.object.locate(&expression_id.field()),
                ..FailureExplanation::default()
            };
        };
        let expression_id = first.variable.map_or(expression_id, ExpressionId::Variable);
        let uses =
            policy.compiled.program(expression_id).map(|program| program.references(&policy.compiled.variables).fields);
        let inside = uses.iter().flatten().filter(|used| first.span.contains(&used.span.start));
        let subject = if request.object.is_null() { &request.old_object } else { &request.object };
        let reach = |path: &[Segment]| {
            let mut field = FieldPath::root();
            for segment in path {
                let Segment::Key(key) = segment else { break };
                if subject.at(&field).is_some() {
                    field.push(Step::Key(key.clone()));
                }
            }
            field
        };
        // Of equally long paths, the first one wins.
        let field = inside.map(|used| reach(&used.path)).rev().max_by_key(|field| field.steps().len());
        FailureExplanation {
            lines: explanations.iter().take(MOST_REASONS).map(line).collect(),
            field: field.unwrap_or_default(),
            location: policy
                .object
                .origin()
                .map(|origin| origin.locate_inside(&expression_id.field(), first.span.clone())),
        }
    }
}

impl Policy {
    /// What makes each validation true.
    pub fn why_satisfied(&self, request: &AdmissionRequest) -> Vec<String> {
        let invocations = self.invocations(&RequestEvaluator::new(request), &mut Verdict::default());
        let Some(param) = invocations.first().map(|invocation| invocation.param) else { return Vec::new() };
        let run = RequestEvaluator::new(request.as_seen_by(self));
        let explain = |index| run.explain(self, param, ExpressionId::Validation(index)).into_iter().take(MOST_REASONS);
        (0..self.compiled.validations.len()).flat_map(explain).map(|explanation| line(&explanation)).collect()
    }

    /// Why the policy skips the request, or `None` if the policy applies.
    pub fn why_skipped(&self, request: &AdmissionRequest) -> Option<String> {
        let run = RequestEvaluator::new(request);
        let why_not = |matcher: &Matcher| match run.matches(matcher) {
            _ if !matcher.covers(&request.resource, request.operation, &request.key.name) => {
                Some(format!("resource rules do not match {} of {}", request.operation, request.key))
            }
            _ if !matcher.selects(&request.object, &request.old_object) => Some("objectSelector does not match".into()),
            Some(false) => Some("namespaceSelector does not match".to_owned()),
            _ => None,
        };
        if let Some(reason) = why_not(&self.matcher) {
            return Some(format!("its {reason}"));
        }
        let of_binding =
            |binding: &Binding| Some(format!("in binding `{}`, the {}", binding.name(), why_not(&binding.matcher)?));
        match self.bindings.iter().map(of_binding).collect::<Option<Vec<_>>>() {
            Some(reasons) if reasons.is_empty() => return Some("it has no binding".to_owned()),
            Some(reasons) => return Some(reasons.join("; ")),
            None => {}
        }
        let mut verdict = Verdict::default();
        let invocations = self.invocations(&run, &mut verdict);
        if invocations.is_empty() && verdict.lacks_params && verdict.failures.is_empty() {
            return Some("its binding finds no parameters, and has `parameterNotFoundAction: Allow`".to_owned());
        }
        let run = RequestEvaluator::new(request.as_seen_by(self));
        let false_conditions = invocations.iter().map(|invocation| match run.conditions(self, invocation.param) {
            ConditionsResult::Skipped(index) => Some(index),
            _ => None,
        });
        let index = *false_conditions.collect::<Option<Vec<_>>>()?.first()?;
        let name = self.object.spec()["matchConditions"].items().get(index)?["name"].text();
        Some(format!("its match condition `{name}` is false"))
    }
}

fn line(explanation: &Explanation) -> String {
    let Explanation { text, result, operands, .. } = explanation;
    let outcome = match result.as_str() {
        "true" | "false" => format!("`{text}` is {result}"),
        _ => format!("`{text}` fails with: {result}"),
    };
    let operands: Vec<String> = operands.iter().map(|(text, value)| format!("{text} = {value}")).collect();
    if operands.is_empty() { outcome } else { format!("{outcome}, where {}", operands.join(", ")) }
}
