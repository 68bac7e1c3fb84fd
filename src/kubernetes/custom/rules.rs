//! Runs a CRD's `x-kubernetes-validations` on a custom resource.

use super::visit::Part;
use crate::base::value::{FieldPath, Value};
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::kubernetes::schema::wording::subject;
use crate::kubernetes::schema::{Rule, Schema, concealed};
use crate::lang::cel::{EvalResult, Evaluator, RuntimeError};
use crate::lang::kube_version::KubeVersion;

/// What all the rules of one object may cost together.
const COST_BUDGET: u64 = 10_000_000;

/// A longer rule is cut short in a message.
const LONGEST_RULE: usize = 200;

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub kind: &'a str,
    pub version: KubeVersion,
    /// Whether the server gives the rules a status that is not known here.
    pub has_unknown_status: bool,
}

impl Run<'_> {
    pub fn over(self, schema: &Schema, new: &Value, old: Option<&Value>) -> Vec<Problem> {
        let (mut problems, mut cost) = (Vec::new(), 0);
        Part::root(schema, new, old).visit(|part, path| {
            for rule in part.schema.rules.iter().filter(|_| !part.value.is_null()) {
                if cost <= COST_BUDGET {
                    problems.extend(self.check(rule, part, path, &mut cost));
                }
            }
            part.schema.has_rules
        });
        if cost > COST_BUDGET {
            let message = format!("the rules of the CRD of {} cost more than the API server allows", self.kind);
            problems.push(Problem::new(
                ProblemKind::Invalid,
                FieldPath::root(),
                message,
                "shorten the object's longest lists",
            ));
        }
        problems
    }

    fn check(self, rule: &Rule, part: Part, path: &FieldPath, cost: &mut u64) -> Option<Problem> {
        let compiled = match rule.compiled(path.is_root(), self.version) {
            Ok(compiled) => compiled,
            Err(error) => return Some(self.unchecked(rule, path, &format!("does not compile: {}", error.message))),
        };
        let old = part.old.filter(|old| compiled.is_transition && !old.is_null());
        if compiled.is_transition && old.is_none() && !rule.has_optional_old_self() {
            return None;
        }
        let evaluation = Evaluator::for_rule(part.value, old).evaluate(&compiled.condition);
        *cost += evaluation.cost;
        let (message, help) = match evaluation.outcome {
            EvalResult::Value(Value::Bool(true)) if !evaluation.order_dependent => return None,
            EvalResult::Value(_) if !compiled.is_transition && part.is_unchanged() => return None,
            EvalResult::Undetermined(unknown) => return Some(self.unchecked(rule, path, &unknown.to_string())),
            _ if evaluation.order_dependent => {
                return Some(self.unchecked(rule, path, "depends on the order of a map"));
            }
            _ if self.has_unknown_status && path.is_root() && rule.text().contains("status") => {
                return Some(self.unchecked(rule, path, "depends on the status of the stored object"));
            }
            EvalResult::Value(_) => self.failure(rule, Part::root(part.schema, part.value, old), path),
            EvalResult::Error(error) => broken(rule, path, &error),
        };
        let is_immutable = old.is_some() && self.holds_on_create(rule, part, path);
        let kind = if is_immutable { ProblemKind::Immutable } else { ProblemKind::Invalid };
        Some(Problem::new(kind, path.join(&rule.field_path()), message, help))
    }

    /// If not, deleting the object and creating it again is no way out.
    fn holds_on_create(self, rule: &Rule, part: Part, path: &FieldPath) -> bool {
        !rule.has_optional_old_self()
            || rule.compiled(path.is_root(), self.version).is_ok_and(|compiled| {
                let outcome = Evaluator::for_rule(part.value, None).evaluate(&compiled.condition).outcome;
                matches!(outcome, EvalResult::Value(Value::Bool(true)))
            })
    }

    /// The message and the help for a rule that is false.
    fn failure(self, rule: &Rule, part: Part, path: &FieldPath) -> (String, String) {
        let name = subject(&path.join(&rule.field_path()));
        let verb = if part.old.is_some() { "cannot be changed this way" } else { "breaks a rule of its CRD" };
        let reason = self.computed_message(rule, part, path).unwrap_or_else(|| one_line(rule.message()));
        let message = if reason.is_empty() { format!("{name} {verb}") } else { format!("{name} {verb}: {reason}") };
        (message, format!("the CRD requires `{}`", excerpt(rule)))
    }

    /// `messageExpression` can quote any value, so it only gets to see those that may be shown.
    fn computed_message(self, rule: &Rule, part: Part, path: &FieldPath) -> Option<String> {
        let program = rule.message_expression(path.is_root(), self.version)?;
        let (new, old) = (concealed(part.value, path), part.old.map(|old| concealed(old, path)));
        match Evaluator::for_rule(&new, old.as_ref()).evaluate(&program).outcome {
            EvalResult::Value(Value::String(text)) if !text.trim().is_empty() => Some(one_line(&text)),
            _ => None,
        }
    }

    fn unchecked(self, rule: &Rule, path: &FieldPath, reason: &str) -> Problem {
        let message =
            format!("the rule `{}` of the CRD of {} was not checked, as it {reason}", excerpt(rule), self.kind);
        Problem::new(ProblemKind::Unchecked, path.clone(), message, "a dry run on the cluster checks it")
    }
}

/// The server refuses an object on which a rule ends in an error. The error's text can quote a value.
fn broken(rule: &Rule, path: &FieldPath, error: &RuntimeError) -> (String, String) {
    let cause = match rule.text().get(error.span.clone()).map(one_line) {
        Some(part) if error.missing_key.is_some() => format!("`{part}` is not set"),
        Some(part) if !part.is_empty() => format!("`{part}` ends in an error"),
        _ => "the rule ends in an error".to_owned(),
    };
    (format!("{} breaks a rule of its CRD: {cause}", subject(path)), format!("the CRD requires `{}`", excerpt(rule)))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn excerpt(rule: &Rule) -> String {
    let text = one_line(rule.text());
    match text.char_indices().nth(LONGEST_RULE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
