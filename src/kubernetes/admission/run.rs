//! Evaluates one policy's expressions over one request, in the server's order and within its budgets.

use std::cell::{Cell, OnceCell};

use super::{AdmissionRequest, FailureCause, Param, Policy, Uncertainty};
use crate::base::value::Value;
use crate::kubernetes::policy::{ExpressionId, Matcher};
use crate::lang::cel::{Bindings, EvalResult, Evaluation, Evaluator, Explanation, Program, RuntimeError, Unknown};

const CONDITION_BUDGET: u64 = 2_500_000;
/// The cost budget of the validations with their messages. The audit annotations get the same amount again.
const BUDGET: u64 = 10_000_000;
const LONGEST_MESSAGE: usize = 5120;
const OUT_OF_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

/// The result of a policy's match conditions.
#[derive(Clone, Debug)]
pub(super) enum ConditionsResult {
    /// No condition is false. The uncertainty is set if one could not be determined.
    Passed(Option<Uncertainty>),
    /// The condition with this index is false.
    Skipped(usize),
    /// A condition ended in an error.
    Failed(Box<FailureCause>, Option<Uncertainty>),
}

#[derive(Debug, Default)]
pub(super) struct ValidationResults {
    pub causes: Vec<FailureCause>,
    /// Set if a validation could not be determined.
    pub doubt: Option<Uncertainty>,
    /// Set if it is uncertain whether the policy applies at all.
    pub applicability: Option<Uncertainty>,
}

enum ExpressionResult {
    Value(Value),
    Error(RuntimeError),
    Unsure(Uncertainty),
}

struct OutOfBudget;

/// A request, with the CEL variables that are built only when a policy needs them.
pub(super) struct RequestEvaluator<'a> {
    pub request: &'a AdmissionRequest,
    attributes: OnceCell<Value>,
    namespace: OnceCell<Value>,
    pub cost: Cell<u64>,
}

impl<'a> RequestEvaluator<'a> {
    pub fn new(request: &'a AdmissionRequest) -> Self {
        Self { request, attributes: OnceCell::new(), namespace: OnceCell::new(), cost: Cell::new(0) }
    }

    /// `None` if the match depends on unknown labels of the namespace.
    pub fn matches(&self, matcher: &Matcher) -> Option<bool> {
        let AdmissionRequest { resource, operation, key, object, old_object, sender, .. } = self.request;
        if !matcher.covers(resource, *operation, &key.name) || !matcher.selects(object, old_object) {
            return Some(false);
        }
        if resource.is_namespace() {
            let own = if object.is_null() { old_object } else { object };
            return matcher.selects_namespace(&own["metadata"]["labels"], true);
        }
        if key.namespace.is_empty() || !matcher.has_namespace_selector() {
            return Some(true);
        }
        matcher.selects_namespace(&self.namespace_object()["metadata"]["labels"], sender.namespace.is_some())
    }

    pub fn conditions(&self, policy: &Policy, param: &Param) -> ConditionsResult {
        let (mut false_index, mut doubt, mut errors) = (None, None, Vec::<FailureCause>::new());
        let mut budget = CONDITION_BUDGET;
        let spent = self.each(
            (policy, param),
            ExpressionId::Condition,
            &policy.compiled.conditions,
            &mut budget,
            |index, program, answer| match answer {
                ExpressionResult::Value(Value::Bool(false)) => false_index = false_index.or(Some(index)),
                ExpressionResult::Value(_) => {}
                ExpressionResult::Unsure(why) => doubt = doubt.or(Some(why)),
                ExpressionResult::Error(error) => {
                    let cause = failed(ExpressionId::Condition(index), program, error);
                    if errors.iter().all(|earlier| earlier.text != cause.text) {
                        errors.push(cause);
                    }
                }
            },
        );
        match (spent, false_index, errors.as_slice()) {
            (Err(OutOfBudget), ..) => ConditionsResult::Failed(Box::new(out_of_budget("")), None),
            (_, Some(index), _) => ConditionsResult::Skipped(index),
            (_, None, []) => ConditionsResult::Passed(doubt),
            (_, None, [only]) => ConditionsResult::Failed(Box::new(only.clone()), doubt),
            (_, None, all @ [first, ..]) => {
                let texts: Vec<&str> = all.iter().map(|cause| cause.text.as_str()).collect();
                ConditionsResult::Failed(
                    Box::new(FailureCause { text: format!("[{}]", texts.join(", ")), ..first.clone() }),
                    doubt,
                )
            }
        }
    }

    pub fn results(&self, policy: &Policy, param: &Param, conditions: &ConditionsResult) -> ValidationResults {
        match conditions {
            ConditionsResult::Skipped(_) => ValidationResults::default(),
            ConditionsResult::Failed(cause, doubt) => {
                ValidationResults { causes: vec![(**cause).clone()], doubt: None, applicability: *doubt }
            }
            ConditionsResult::Passed(doubt) => {
                let exhausted =
                    |OutOfBudget| ValidationResults { causes: vec![out_of_budget("")], ..ValidationResults::default() };
                ValidationResults { applicability: *doubt, ..self.validate(policy, param).unwrap_or_else(exhausted) }
            }
        }
    }

    fn validate(&self, policy: &Policy, param: &Param) -> Result<ValidationResults, OutOfBudget> {
        let compiled = &policy.compiled;
        let mut results = ValidationResults::default();
        let mut budget = BUDGET;
        self.each(
            (policy, param),
            ExpressionId::Validation,
            &compiled.validations,
            &mut budget,
            |index, program, answer| match answer {
                ExpressionResult::Value(Value::Bool(true)) => {}
                ExpressionResult::Value(_) => results.causes.push(violated(policy, index, program)),
                ExpressionResult::Error(error) => {
                    results.causes.push(failed(ExpressionId::Validation(index), program, error))
                }
                ExpressionResult::Unsure(why) => results.doubt = results.doubt.or(Some(why)),
            },
        )?;

        // The server computes the messages of passing validations too, and charges their cost.
        let spent =
            self.each((policy, param), ExpressionId::Message, &compiled.messages, &mut budget, |index, _, answer| {
                let ExpressionResult::Value(message) = answer else { return };
                let message = message.text().trim();
                let cause = results
                    .causes
                    .iter_mut()
                    .find(|cause| cause.expression_id == Some(ExpressionId::Validation(index)));
                let is_usable = !message.is_empty() && message.len() <= LONGEST_MESSAGE && !message.contains('\n');
                if let Some(cause) = cause.filter(|cause| is_usable && cause.is_violation()) {
                    cause.text = message.to_owned();
                }
            });
        if spent.is_err() {
            let error_of = |index| {
                results
                    .causes
                    .iter()
                    .find(|cause| cause.expression_id == Some(ExpressionId::Validation(index)) && cause.error.is_some())
            };
            let replaced =
                |index| error_of(index).cloned().unwrap_or_else(|| out_of_budget("failed messageExpression: "));
            results.causes = (0..compiled.validations.len()).map(replaced).collect();
        }

        self.each(
            (policy, param),
            ExpressionId::Annotation,
            &compiled.annotations,
            &mut { BUDGET },
            |index, program, answer| {
                if let ExpressionResult::Error(error) = answer {
                    results.causes.push(failed(ExpressionId::Annotation(index), program, error));
                }
            },
        )?;
        Ok(results)
    }

    /// The patch of one mutation, which has a budget of its own.
    pub fn patch(
        &self,
        policy: &Policy,
        param: &Param,
        expression_id: ExpressionId,
    ) -> Result<Result<Value, Box<FailureCause>>, Uncertainty> {
        let program = policy.compiled.program(expression_id).ok_or(Uncertainty::Uncompiled)?;
        let evaluation = self.evaluator(policy, param, expression_id).evaluate(program);
        if evaluation.cost > BUDGET {
            return Ok(Err(Box::new(out_of_budget(""))));
        }
        match evaluation.into() {
            ExpressionResult::Value(patch) => Ok(Ok(patch)),
            ExpressionResult::Error(error) => Ok(Err(Box::new(failed(expression_id, program, error)))),
            ExpressionResult::Unsure(doubt) => Err(doubt),
        }
    }

    pub fn explain(&self, policy: &Policy, param: &Param, expression_id: ExpressionId) -> Vec<Explanation> {
        let program = policy.compiled.program(expression_id);
        program.map(|program| self.evaluator(policy, param, expression_id).explain(program)).unwrap_or_default()
    }

    /// Evaluates one list of expressions, which share the values of their variables.
    fn each(
        &self,
        (policy, param): (&Policy, &Param),
        expression_id: fn(usize) -> ExpressionId,
        programs: &[Option<Program>],
        budget: &mut u64,
        mut take: impl FnMut(usize, &Program, ExpressionResult),
    ) -> Result<(), OutOfBudget> {
        let mut evaluator = None;
        for (index, program) in programs.iter().enumerate() {
            let Some(program) = program else { continue };
            let evaluation =
                evaluator.get_or_insert_with(|| self.evaluator(policy, param, expression_id(index))).evaluate(program);
            self.cost.update(|cost| cost.saturating_add(evaluation.cost));
            *budget = budget.checked_sub(evaluation.cost).ok_or(OutOfBudget)?;
            take(index, program, evaluation.into());
        }
        Ok(())
    }

    fn evaluator<'r>(&'r self, policy: &'r Policy, param: &'r Param, expression_id: ExpressionId) -> Evaluator<'r> {
        static NULL: Value = Value::Null;
        let sees_namespace = policy.compiled.mentions_namespace && !matches!(expression_id, ExpressionId::Condition(_));
        let bindings = Bindings {
            object: &self.request.object,
            old_object: &self.request.old_object,
            request: if policy.compiled.mentions_request {
                self.attributes.get_or_init(|| self.request.attributes())
            } else {
                &NULL
            },
            namespace_object: if sees_namespace { self.namespace_object() } else { &NULL },
        };
        let sender = &self.request.sender;
        let mut evaluator = Evaluator::new(bindings, &policy.compiled.variables)
            .with_unknown(sender.user.is_none(), sender.namespace.is_none() && !bindings.namespace_object.is_null());
        if let Some(params) = param.value(self.request.is_printed) {
            evaluator = evaluator.with_params(params);
        }
        if matches!(expression_id, ExpressionId::Message(_) | ExpressionId::Annotation(_)) {
            evaluator.without_authorizer()
        } else {
            evaluator
        }
    }

    fn namespace_object(&self) -> &Value {
        self.namespace.get_or_init(|| self.request.namespace_object())
    }
}

impl From<Evaluation> for ExpressionResult {
    fn from(evaluation: Evaluation) -> Self {
        match evaluation.outcome {
            // Map order is harmless in a message, but it makes a boolean result uncertain.
            EvalResult::Value(Value::Bool(_)) if evaluation.order_dependent => Self::Unsure(Uncertainty::MapOrder),
            EvalResult::Value(value) => Self::Value(value),
            EvalResult::Error(error) => Self::Error(error),
            EvalResult::Undetermined(unknown) => Self::Unsure(unknown.into()),
        }
    }
}

impl From<Unknown> for Uncertainty {
    fn from(unknown: Unknown) -> Self {
        match unknown {
            Unknown::Authorizer => Self::Authorizer,
            Unknown::Params => Self::Params,
            Unknown::UserInfo => Self::User,
            Unknown::Namespace => Self::Namespace,
            Unknown::TooLarge => Self::TooLarge,
        }
    }
}

pub(super) fn violated(policy: &Policy, index: usize, program: &Program) -> FailureCause {
    let validation = policy.object.spec()["validations"].items().get(index);
    let text = match validation.map_or("", |validation| validation["message"].text().trim()) {
        "" => format!("failed expression: {}", program.source().trim()),
        message => message.to_owned(),
    };
    FailureCause { expression_id: Some(ExpressionId::Validation(index)), text, error: None, rests_on_secret: false }
}

fn failed(expression_id: ExpressionId, program: &Program, error: RuntimeError) -> FailureCause {
    let text = format!("expression '{}' resulted in error: {}", program.source(), error.message);
    FailureCause { expression_id: Some(expression_id), text, error: Some(error), rests_on_secret: false }
}

fn out_of_budget(prefix: &str) -> FailureCause {
    FailureCause::of_policy(format!("{prefix}{OUT_OF_BUDGET}"))
}
