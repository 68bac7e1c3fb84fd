//! Runs the mutating policies on a request, as the API server does.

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

/// The server runs the policies in a random order. If the reverse order has another result, the verdict is undetermined.
/// `plugins` are the server's own, which have run once already.
pub(super) fn mutate<'e>(
    policies: &'e [Policy],
    codec: Codec,
    request: &mut AdmissionRequest,
    plugins: &dyn Fn(Value) -> Value,
) -> Verdict<'e> {
    let run = |is_reversed| {
        let (request, verdict) = (request.clone(), Verdict::default());
        Mutator { policies, codec, request, verdict, is_reversed, matched: 0, writers: Vec::new() }.run(plugins)
    };
    let mut forward = run(false);
    if let (Some(&writer), 2..) = (forward.writers.first(), forward.matched) {
        let reversed = run(true);
        let is_denied = forward.verdict.is_denied();
        if is_denied != reversed.verdict.is_denied()
            || !(is_denied || is_alike(&forward.request.object, &reversed.request.object))
        {
            forward.verdict.weaken(Uncertainty::PolicyOrder, |_| true);
            forward.verdict.doubt(writer, Uncertainty::PolicyOrder, Effect::Deny);
        }
    }
    request.object = forward.request.object;
    forward.verdict
}

/// Equal but for the order within lists, which two policies that each add a container leave open.
fn is_alike(left: &Value, right: &Value) -> bool {
    let has_all = |all: &[Value], wanted: &[Value]| wanted.iter().all(|one| all.iter().any(|it| is_alike(it, one)));
    match (left, right) {
        _ if left == right => true,
        (Value::List(left), Value::List(right)) => left.len() == right.len() && has_all(left, right),
        (Value::Map(entries), Value::Map(others)) => {
            entries.len() == others.len() && entries.iter().all(|(key, value)| is_alike(value, &right[key]))
        }
        _ => false,
    }
}

struct Mutator<'e, 'a> {
    policies: &'e [Policy],
    codec: Codec<'a>,
    request: AdmissionRequest,
    verdict: Verdict<'e>,
    is_reversed: bool,
    /// How many runs the selectors and resource rules allow.
    matched: usize,
    /// The policies that have changed the object.
    writers: Vec<&'e Policy>,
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

impl<'e> Mutator<'e, '_> {
    /// After a change, the server runs its own plugins again, and then the policies that ask for it.
    fn run(mut self, plugins: &dyn Fn(Value) -> Value) -> Self {
        let mut reinvocations = Reinvocations::default();
        self.round(&mut reinvocations, false);
        if !self.writers.is_empty() && !self.verdict.is_denied() {
            self.request.object = plugins(std::mem::take(&mut self.request.object));
            reinvocations.note_change();
            if !reinvocations.runs.is_empty() {
                self.round(&mut reinvocations, true);
            }
        }
        self
    }

    /// Selectors see the object as it is at the start of the round.
    fn round(&mut self, reinvocations: &mut Reinvocations<'e>, is_second: bool) {
        let (run, mut repeated) = (RequestEvaluator::new(&self.request), Verdict::default());
        let verdict = if is_second { &mut repeated } else { &mut self.verdict };
        let mut invocations: Vec<_> = self.policies.iter().flat_map(|it| it.invocations(&run, verdict)).collect();
        if self.is_reversed {
            invocations.reverse();
        }
        self.matched = self.matched.max(invocations.len());
        for invocation in invocations {
            if is_second && !reinvocations.is_due(invocation) {
                continue;
            }
            let Some(outcome) = self.invoke(invocation) else { continue };
            if self.record(invocation, outcome) {
                self.writers.push(invocation.policy);
                reinvocations.note_change();
            }
            if invocation.policy.object.spec()["reinvocationPolicy"].text() == "IfNeeded" {
                reinvocations.runs.push(invocation);
            }
        }
    }

    /// Returns whether the object has changed. A patch that may or may not be applied is left out,
    /// and makes the verdict undetermined.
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
        let converted = other_version.map(|version| self.codec.convert_request(&self.request, version));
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
            let decoded = patched.map_err(|cause| (policy.effect_of(&cause, binding), cause));
            match decoded.and_then(|object| self.decode(&object, &request, policy, *expression_id)) {
                Ok(object) => request.object = object,
                Err((effect, cause)) => outcome.failures.push((effect, *cause)),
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
        patched.map_err(|message| patch_failure(id, message))
    }

    /// The server reads a patched built-in object strictly. It leaves a custom resource to its validation.
    fn decode(
        &self,
        patched: &Value,
        request: &AdmissionRequest,
        policy: &Policy,
        id: ExpressionId,
    ) -> Result<Value, (Effect, Box<FailureCause>)> {
        let Decoded { value, problems } = self.codec.decode(patched, &request.old_object);
        let is_strict = matches!(self.codec, Codec::Api(Api::BuiltIn(_)));
        let is_fatal = |problem: &&Problem| {
            problem.kind == ProblemKind::Undecodable || (is_strict && problem.kind == ProblemKind::UnknownField)
        };
        let (matched, sent) = (&request.resource.version, &self.request.resource.version);
        let (message, can_be_ignored) = match problems.iter().find(is_fatal) {
            // After a JSON patch this is an internal error of the server, which `failurePolicy: Ignore` does not cover.
            Some(problem) => {
                (format!("after the patch, {}", problem.message), !matches!(id, ExpressionId::JsonPatch(_)))
            }
            None if is_strict && matched != sent => {
                (format!("the server cannot convert a patched object from {matched} back to {sent}"), true)
            }
            None => return Ok(value),
        };
        let effect = if can_be_ignored && policy.ignores_errors { Effect::Ignored } else { Effect::Deny };
        Err((effect, patch_failure(id, message)))
    }
}

fn patch_failure(expression_id: ExpressionId, message: String) -> Box<FailureCause> {
    let error = RuntimeError { message: message.clone(), span: 0..0, variable: None, missing_key: None };
    FailureCause { expression_id: Some(expression_id), text: message, error: Some(error), rests_on_secret: false }
        .into()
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
