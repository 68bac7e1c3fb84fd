//! Matches a request against the active policies and their bindings, and collects their verdicts.

use std::collections::HashMap;
use std::sync::Arc;

use super::run::{ConditionsResult, RequestEvaluator};
use super::{AdmissionRequest, Effect, Failure, FailureCause, PossibleFailure, Uncertainty, Verdict};
use crate::base::parallel;
use crate::base::value::Value;
use crate::kubernetes::policy::{self, Compiled, ExpressionId, Matcher, Operation, Resource};
use crate::model::{Kind, Object, State};

#[derive(Clone, Debug)]
pub struct Policy {
    pub object: Object,
    pub compiled: Arc<Compiled>,
    pub matcher: Matcher,
    pub bindings: Vec<Binding>,
    pub ignores_errors: bool,
    is_complete: bool,
    /// Policies of one engine with equal match conditions share this index, so the conditions run once.
    conditions: usize,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub object: Object,
    pub matcher: Matcher,
    /// The strongest of the binding's `validationActions`.
    pub effect: Effect,
    params: Params,
}

/// What happens if the parameters that a binding names do not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Params {
    Unused,
    SkipsIfMissing,
    DeniesIfMissing,
}

impl Binding {
    fn new(object: &Object, policy: &Value) -> Self {
        let spec = object.spec();
        let has = |action: &str| spec["validationActions"].strings().any(|given| given == action);
        let effect = [("Deny", Effect::Deny), ("Warn", Effect::Warn)].into_iter().find(|(action, _)| has(action));
        let params = match spec["paramRef"]["parameterNotFoundAction"].text() {
            _ if policy["paramKind"].is_null() || spec["paramRef"].is_null() => Params::Unused,
            "Deny" if policy["failurePolicy"].text() != "Ignore" => Params::DeniesIfMissing,
            _ => Params::SkipsIfMissing,
        };
        Self {
            object: object.clone(),
            matcher: Matcher::new(&spec["matchResources"]),
            effect: effect.map_or(Effect::Audit, |(_, effect)| effect),
            params,
        }
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }
}

impl Policy {
    pub fn new<'a>(object: &Object, bindings: impl IntoIterator<Item = &'a Object>) -> Self {
        let spec = object.spec();
        let compiled = policy::compile(spec);
        Self {
            object: object.clone(),
            is_complete: compiled.is_complete(),
            compiled,
            matcher: Matcher::new(&spec["matchConstraints"]),
            bindings: bindings.into_iter().map(|binding| Binding::new(binding, spec)).collect(),
            ignores_errors: spec["failurePolicy"].text() == "Ignore",
            conditions: 0,
        }
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// Whether the policy comes from a file and has validation errors, which other findings report.
    pub fn cannot_be_saved(&self) -> bool {
        self.object.origin().is_some() && !self.is_complete && !policy::validate(&self.object).is_empty()
    }

    /// Whether the resource rules of the policy and of at least one binding match such a request.
    pub fn covers(&self, resource: &Resource, operation: Operation, name: &str) -> bool {
        self.matcher.covers(resource, operation, name)
            && self.bindings.iter().any(|binding| binding.matcher.covers(resource, operation, name))
    }

    /// The verdict of this policy alone.
    pub fn judge(&self, request: &AdmissionRequest) -> Verdict<'_> {
        let mut verdict = Verdict::default();
        self.judge_into(&mut verdict, &RequestEvaluator::new(request), &mut None);
        verdict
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
        match (self.bindings.iter().map(of_binding).collect::<Option<Vec<_>>>(), run.conditions(self)) {
            (Some(reasons), _) if reasons.is_empty() => Some("it has no binding".to_owned()),
            (Some(reasons), _) => Some(reasons.join("; ")),
            (None, ConditionsResult::Skipped(index)) => {
                let name = self.object.spec()["matchConditions"].items().get(index)?["name"].text();
                Some(format!("its match condition `{name}` is false"))
            }
            (None, _) => None,
        }
    }

    fn judge_into<'a>(
        &'a self,
        verdict: &mut Verdict<'a>,
        run: &RequestEvaluator,
        conditions: &mut Option<ConditionsResult>,
    ) {
        let by_policy = run.matches(&self.matcher);
        if by_policy == Some(false) {
            return;
        }
        // The expressions cannot see the binding, so one evaluation serves them all.
        let mut results = None;
        for binding in &self.bindings {
            let by_binding = run.matches(&binding.matcher);
            if by_binding == Some(false) {
                continue;
            }
            let mut unsure =
                |doubt, effect, cause| verdict.unsure.push(PossibleFailure { policy: self, doubt, effect, cause });
            if !self.is_complete {
                unsure(Uncertainty::Uncompiled, binding.effect, None);
                continue;
            }
            if binding.params == Params::DeniesIfMissing {
                unsure(Uncertainty::Params, Effect::Deny, None);
                continue;
            }
            let results = results
                .get_or_insert_with(|| run.results(self, conditions.get_or_insert_with(|| run.conditions(self))));
            let applicability = (by_policy.and(by_binding).is_none().then_some(Uncertainty::Namespace))
                .or((binding.params == Params::SkipsIfMissing).then_some(Uncertainty::Params))
                .or(results.applicability);
            if let Some(doubt) = results.doubt {
                unsure(doubt, binding.effect, None);
            }
            for cause in &results.causes {
                let effect = self.effect_of(cause, binding);
                match applicability {
                    None => verdict.failures.push(Failure { policy: self, binding, effect, cause: cause.clone() }),
                    Some(_) if effect == Effect::Ignored => {}
                    Some(doubt) => {
                        verdict.unsure.push(PossibleFailure { policy: self, doubt, effect, cause: Some(cause.clone()) })
                    }
                }
            }
        }
        verdict.validated +=
            usize::from(results.is_some() && matches!(conditions, Some(ConditionsResult::Passed(None))));
        verdict.cost = run.cost.get();
    }

    fn effect_of(&self, cause: &FailureCause, binding: &Binding) -> Effect {
        match cause.expression_id {
            _ if self.ignores_errors && !cause.is_violation() => Effect::Ignored,
            Some(ExpressionId::Annotation(_)) => Effect::Deny,
            _ => binding.effect,
        }
    }
}

/// The policies of a state with their bindings, ready to judge requests from any thread.
#[derive(Debug, Default)]
pub struct Engine {
    policies: Vec<Policy>,
    condition_sets: usize,
}

impl Engine {
    pub fn new(state: &State) -> Self {
        Self::of_some(state, |_| true)
    }

    /// An engine with only the policies that `wanted` accepts.
    pub fn of_some(state: &State, wanted: impl Fn(&Object) -> bool) -> Self {
        let bindings = policy::bindings_by_policy(state);
        let objects: Vec<&Object> = state.of_kind(Kind::Policy).filter(|policy| wanted(policy)).collect();
        let build = |object: &&Object| Policy::new(object, bindings.get(object.name()).into_iter().flatten().copied());
        let mut policies: Vec<Policy> = parallel::map(&objects, build);
        let mut condition_sets = HashMap::new();
        for policy in &mut policies {
            let next = condition_sets.len();
            policy.conditions =
                *condition_sets.entry(policy.object.spec()["matchConditions"].to_json()).or_insert(next);
        }
        Self { policies, condition_sets: condition_sets.len() }
    }

    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    /// Whether any policy might match such a request. If none does, the request need not be built.
    pub fn covers(&self, kind: Kind, operation: Operation, name: &str) -> bool {
        let mut resources = kind.api_versions().iter().map(|version| Resource::in_version(kind, version));
        resources.any(|resource| self.policies.iter().any(|policy| policy.covers(&resource, operation, name)))
    }

    /// Collects every failure, although the server reports only one.
    pub(super) fn judge_request(&self, request: &AdmissionRequest) -> Verdict<'_> {
        let mut verdict = Verdict::default();
        let run = RequestEvaluator::new(request);
        let mut condition_sets = vec![None; self.condition_sets];
        for policy in &self.policies {
            policy.judge_into(&mut verdict, &run, &mut condition_sets[policy.conditions]);
        }
        verdict
    }
}
