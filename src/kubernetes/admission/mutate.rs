//! Runs the mutating policies on a request, in the server's order.

use super::policy::Invocation;
use super::run::{ConditionsResult, RequestEvaluator};
use super::{AdmissionRequest, Codec, Effect, FailureCause, Policy, Uncertainty, Verdict};
use crate::base::value::Value;
use crate::kubernetes::apis::{Api, Decoded};
use crate::kubernetes::mutation::{apply_configuration, json_patch};
use crate::kubernetes::policy::ExpressionId;
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::lang::cel::RuntimeError;
use crate::model::api_version;

pub(super) struct Mutator<'e, 'a, 'r> {
    pub policies: &'e [Policy],
    pub codec: Codec<'a>,
    pub request: &'r mut AdmissionRequest,
    pub verdict: &'r mut Verdict<'e>,
}

/// The runs with `reinvocationPolicy: IfNeeded`. Those before the last change of the object run once more.
#[derive(Default)]
struct Reinvocations<'e> {
    runs: Vec<Invocation<'e>>,
    before_last_change: usize,
}

/// What one run of a policy does.
#[derive(Default)]
struct Outcome {
    /// `None` if the object stays as it is.
    object: Option<Value>,
    failures: Vec<(Effect, FailureCause)>,
    /// Set if it is uncertain whether the policy applies.
    applicability: Option<Uncertainty>,
    /// Set if a patch is unknown.
    doubt: Option<Uncertainty>,
}

impl<'e> Mutator<'e, '_, '_> {
    /// After a change, the server runs its own `plugins` again, and then the policies that ask for it.
    pub fn run(mut self, plugins: &dyn Fn(Value) -> Value) {
        let mut reinvocations = Reinvocations::default();
        if self.round(&mut reinvocations, false) && !self.verdict.is_denied() {
            self.request.object = plugins(std::mem::take(&mut self.request.object));
            reinvocations.note_change();
            if !reinvocations.runs.is_empty() {
                self.round(&mut reinvocations, true);
            }
        }
    }

    /// Returns whether the object has changed. Selectors see the object as it is at the start of the round.
    fn round(&mut self, reinvocations: &mut Reinvocations<'e>, is_second: bool) -> bool {
        let (run, mut repeated) = (RequestEvaluator::new(self.request), Verdict::default());
        let verdict = if is_second { &mut repeated } else { &mut *self.verdict };
        let invocations: Vec<_> = self.policies.iter().flat_map(|policy| policy.invocations(&run, verdict)).collect();
        let mut has_changed = false;
        for invocation in invocations {
            if is_second && !reinvocations.is_due(invocation) {
                continue;
            }
            let Some(outcome) = self.invoke(invocation) else { continue };
            if self.record(invocation, outcome) {
                has_changed = true;
                reinvocations.note_change();
            }
            if invocation.policy.object.spec()["reinvocationPolicy"].text() == "IfNeeded" {
                reinvocations.runs.push(invocation);
            }
        }
        has_changed
    }

    /// A patch that may or may not be applied is left out, and makes the verdict undetermined.
    fn record(&mut self, invocation: Invocation<'e>, outcome: Outcome) -> bool {
        let invocation = Invocation { doubt: invocation.doubt.or(outcome.applicability), ..invocation };
        for (effect, cause) in outcome.failures {
            self.verdict.fail(invocation, effect, cause);
        }
        if let Some(doubt) = outcome.doubt.or(invocation.doubt.filter(|_| outcome.object.is_some())) {
            self.verdict.doubt(invocation.policy, doubt, Effect::Deny);
        }
        let changed = outcome.object.filter(|_| invocation.doubt.is_none());
        changed.map(|object| self.request.object = object).is_some()
    }

    /// `None` if a match condition is false.
    fn invoke(&self, Invocation { policy, binding, param, .. }: Invocation) -> Option<Outcome> {
        let unconverted = || Outcome { doubt: Some(Uncertainty::Conversion), ..Outcome::default() };
        let other_version = self.request.other_version_for(policy);
        let converted = other_version.map(|version| self.codec.convert_request(self.request, version));
        let Some(mut request) = converted.unwrap_or_else(|| Some(self.request.clone())) else {
            return Some(unconverted());
        };
        let mut outcome = Outcome::default();
        match RequestEvaluator::new(&request).conditions(policy, param) {
            ConditionsResult::Skipped(_) => return None,
            ConditionsResult::Passed(doubt) => outcome.applicability = doubt,
            ConditionsResult::Failed(cause, applicability) => {
                let failures = vec![(policy.effect_of(&cause, binding), *cause)];
                return Some(Outcome { failures, applicability, ..outcome });
            }
        }
        let before = request.object.clone();
        for (expression_id, _) in &policy.compiled.mutations {
            let patch = RequestEvaluator::new(&request).patch(policy, param, *expression_id);
            let patched = match patch {
                Ok(patch) => patch.and_then(|patch| self.apply(&request, *expression_id, &patch)),
                Err(doubt) => return Some(Outcome { doubt: Some(doubt), ..outcome }),
            };
            match patched.map(|object| self.codec.decode(&object, &request.old_object)) {
                Err(cause) => outcome.failures.push((policy.effect_of(&cause, binding), *cause)),
                Ok(Decoded { value, problems }) => match self.decoding_failure(*expression_id, problems) {
                    Some(failure) => outcome.failures.push(failure.under(policy)),
                    None => request.object = value,
                },
            }
        }
        if request.object != before {
            let own = api_version(request.resource.resource_type.group(), &self.request.resource.version);
            outcome.object = match other_version {
                None => Some(request.object),
                Some(_) => self.codec.convert(&request.object, &own),
            };
            outcome.doubt = outcome.object.is_none().then_some(Uncertainty::Conversion);
        }
        Some(outcome)
    }

    fn apply(&self, request: &AdmissionRequest, id: ExpressionId, patch: &Value) -> Result<Value, Box<FailureCause>> {
        let patched = match id {
            ExpressionId::JsonPatch(_) => json_patch(&request.object, patch),
            _ => apply_configuration(&request.object, patch, self.codec.schema()),
        };
        patched.map_err(|message| Box::new(patch_failure(id, message)))
    }

    /// The server reads a patched built-in object strictly. It leaves a custom resource to its validation.
    fn decoding_failure(&self, id: ExpressionId, problems: Vec<Problem>) -> Option<Undecodable> {
        let is_strict = matches!(self.codec, Codec::Api(Api::BuiltIn(_)));
        let is_fatal = |problem: &Problem| {
            problem.kind == ProblemKind::Undecodable || (is_strict && problem.kind == ProblemKind::UnknownField)
        };
        let problem = problems.into_iter().find(is_fatal)?;
        Some(Undecodable(patch_failure(id, format!("after the patch, {}", problem.message))))
    }
}

struct Undecodable(FailureCause);

impl Undecodable {
    /// After a JSON patch this is an internal error of the server, which `failurePolicy: Ignore` does not cover.
    fn under(self, policy: &Policy) -> (Effect, FailureCause) {
        let is_ignored = policy.ignores_errors && !matches!(self.0.expression_id, Some(ExpressionId::JsonPatch(_)));
        (if is_ignored { Effect::Ignored } else { Effect::Deny }, self.0)
    }
}

fn patch_failure(expression_id: ExpressionId, message: String) -> FailureCause {
    let error = RuntimeError { message: message.clone(), span: 0..0, variable: None, missing_key: None };
    FailureCause { expression_id: Some(expression_id), text: message, error: Some(error), rests_on_secret: false }
}

impl Reinvocations<'_> {
    fn note_change(&mut self) {
        self.before_last_change = self.runs.len();
    }

    fn is_due(&self, invocation: Invocation) -> bool {
        let is_same =
            |run: &Invocation| std::ptr::eq(run.binding, invocation.binding) && run.param.is(invocation.param);
        self.runs[..self.before_last_change].iter().any(is_same)
    }
}
