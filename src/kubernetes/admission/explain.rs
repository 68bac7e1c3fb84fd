//! Explains which parts of an expression made a policy fail or pass.

use super::run::RequestEvaluator;
use super::{AdmissionRequest, Failure, Policy};
use crate::base::diagnostic::Location;
use crate::base::value::{FieldPath, Step};
use crate::kubernetes::policy::ExpressionId;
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
        let explanations = if self.cause.rests_on_secret {
            Vec::new()
        } else {
            RequestEvaluator::new(request).explain(policy, expression_id)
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
        let run = RequestEvaluator::new(request);
        let explain = |index| run.explain(self, ExpressionId::Validation(index)).into_iter().take(MOST_REASONS);
        (0..self.compiled.validations.len()).flat_map(explain).map(|explanation| line(&explanation)).collect()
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
