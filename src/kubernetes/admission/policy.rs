//! One policy with its bindings: whether it applies to a request, and its verdict.

use std::sync::{Arc, OnceLock};

use super::params::{Param, ParamRef, Params};
use super::run::{ConditionsResult, RequestEvaluator, ValidationResults};
use super::{AdmissionRequest, ClusterView, Effect, FailureCause, Uncertainty, Verdict};
use crate::base::diagnostic::Location;
use crate::kubernetes::policy::{self, Compiled, ExpressionId, Matcher, Operation, Resource};
use crate::model::Object;

#[derive(Clone, Debug)]
pub struct Policy {
    pub object: Object,
    pub compiled: Arc<Compiled>,
    pub matcher: Matcher,
    pub bindings: Vec<Binding>,
    pub ignores_errors: bool,
    is_complete: bool,
    /// Whether the policy comes from a file and has validation errors, which other findings report.
    pub cannot_be_saved: bool,
    /// Policies of one engine with equal match conditions share this index, so the conditions run once.
    pub(super) shared_conditions: Option<usize>,
    location: OnceLock<Option<Location>>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub object: Object,
    pub matcher: Matcher,
    /// The strongest of the binding's `validationActions`. An error in a mutating policy denies.
    pub effect: Effect,
    pub(super) params: ParamRef,
}

/// One run of a policy's expressions: for one binding, and one of its parameters.
#[derive(Clone, Copy)]
pub(super) struct Invocation<'a> {
    pub policy: &'a Policy,
    pub binding: &'a Binding,
    pub param: &'a Param,
    /// Set if it is uncertain whether the server makes this run.
    pub doubt: Option<Uncertainty>,
}

impl Binding {
    fn new(object: &Object, policy: &Object, cluster: &ClusterView) -> Self {
        let spec = object.spec();
        let has = |action: &str| {
            object.kind().is_mutating() || spec["validationActions"].strings().any(|given| given == action)
        };
        let effect = [("Deny", Effect::Deny), ("Warn", Effect::Warn)].into_iter().find(|(action, _)| has(action));
        Self {
            object: object.clone(),
            matcher: Matcher::new(&spec["matchResources"]),
            effect: effect.map_or(Effect::Audit, |(_, effect)| effect),
            params: ParamRef::new(&policy.spec()["paramKind"], &spec["paramRef"], cluster),
        }
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }
}

impl Policy {
    pub fn new<'a>(object: &Object, bindings: impl IntoIterator<Item = &'a Object>, cluster: &ClusterView) -> Self {
        let (spec, version) = (object.spec(), cluster.version());
        let is_in_file = object.origin().is_some();
        let compiled = policy::compile(spec, version, !is_in_file);
        let is_complete = compiled.is_complete();
        Self {
            object: object.clone(),
            is_complete,
            cannot_be_saved: is_in_file && !is_complete && !policy::validate(object, version).is_empty(),
            compiled,
            matcher: Matcher::new(&spec["matchConstraints"]),
            bindings: bindings.into_iter().map(|binding| Binding::new(binding, object, cluster)).collect(),
            ignores_errors: spec["failurePolicy"].text() == "Ignore",
            shared_conditions: None,
            location: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// The position of the policy's name. It is found once, since many requests may ask.
    pub fn location(&self) -> Option<Location> {
        self.location.get_or_init(|| self.object.locate(&"metadata.name".into())).clone()
    }

    pub fn is_mutating(&self) -> bool {
        self.object.kind().is_mutating()
    }

    pub fn noun(&self) -> &'static str {
        if self.is_mutating() { "mutating policy" } else { "policy" }
    }

    pub fn takes_params(policy: &Object) -> bool {
        !policy.spec()["paramKind"].is_null()
    }

    /// Whether the resource rules of the policy and of at least one binding match such a request.
    pub fn covers(&self, resource: &Resource, operation: Operation, name: &str) -> bool {
        self.matcher.covers(resource, operation, name)
            && !(operation == Operation::Delete && self.is_mutating())
            && self.bindings.iter().any(|binding| binding.matcher.covers(resource, operation, name))
    }

    /// The verdict of this policy alone.
    pub fn judge(&self, request: &AdmissionRequest) -> Verdict<'_> {
        let mut verdict = Verdict::default();
        self.judge_into(&mut verdict, &RequestEvaluator::new(request), None);
        verdict
    }

    /// The runs that a request leads to. A binding that cannot run goes into `verdict` instead.
    pub(super) fn invocations<'a>(&'a self, run: &RequestEvaluator, verdict: &mut Verdict<'a>) -> Vec<Invocation<'a>> {
        let mut invocations = Vec::new();
        let by_policy = run.matches(&self.matcher);
        for binding in self.bindings.iter().take_while(|_| by_policy != Some(false)) {
            let doubt = match run.matches(&binding.matcher) {
                Some(false) => continue,
                by_binding => by_policy.and(by_binding).is_none().then_some(Uncertainty::Namespace),
            };
            let invocation = |param, doubt| Invocation { policy: self, binding, param, doubt };
            let unknown = |doubt| invocation(&Param::Unknown, Some(doubt));
            if !self.is_complete {
                verdict.doubt(self, Uncertainty::Uncompiled, binding.effect);
                continue;
            }
            match binding.params.collect(run.request.namespace()) {
                Params::Found(params) => invocations.extend(params.iter().map(|param| invocation(param, doubt))),
                Params::Unseen { denies: true } if !self.ignores_errors => {
                    verdict.doubt(self, Uncertainty::Params, Effect::Deny);
                }
                Params::Unseen { .. } => invocations.push(unknown(doubt.unwrap_or(Uncertainty::Params))),
                Params::Absent => verdict.lacks_params = true,
                Params::Misconfigured(error) => {
                    verdict.lacks_params = true;
                    let cause = FailureCause::of_policy(format!("failed to configure binding: {error}"));
                    let effect = if self.ignores_errors { Effect::Ignored } else { Effect::Deny };
                    verdict.fail(invocation(&Param::Unknown, doubt), effect, cause);
                }
            }
        }
        invocations
    }

    pub(super) fn judge_into<'a>(
        &'a self,
        verdict: &mut Verdict<'a>,
        run: &RequestEvaluator,
        shared_conditions: Option<&mut Option<ConditionsResult>>,
    ) {
        let invocations = self.invocations(run, verdict);
        if invocations.is_empty() {
            return;
        }
        let own_run = run.request.conversion_for(self).map(|request| request.map(RequestEvaluator::new));
        let (run, mut shared_conditions) = match &own_run {
            None => (run, shared_conditions),
            Some(Some(run)) => (run, None),
            Some(None) => {
                return invocations
                    .iter()
                    .for_each(|it| verdict.doubt(self, Uncertainty::Conversion, it.binding.effect));
            }
        };
        // The expressions cannot see the binding, so one evaluation serves all bindings with the same parameter.
        let mut last: Option<(&Param, ValidationResults)> = None;
        let (mut is_validated, cost) = (false, run.cost.get());
        for invocation in invocations {
            let Invocation { binding, param, .. } = invocation;
            last.take_if(|(earlier, _)| !earlier.is(param));
            let (_, results) = last.get_or_insert_with(|| {
                let mut own = None;
                let conditions = shared_conditions.as_deref_mut().unwrap_or(&mut own);
                let conditions = conditions.get_or_insert_with(|| run.conditions(self, param));
                is_validated |= matches!(conditions, ConditionsResult::Passed(None));
                (param, run.results(self, param, conditions))
            });
            if let Some(doubt) = results.doubt {
                verdict.doubt(self, doubt, binding.effect);
            }
            let invocation = Invocation { doubt: invocation.doubt.or(results.applicability), ..invocation };
            for cause in &results.causes {
                verdict.fail(invocation, self.effect_of(cause, binding), cause.clone());
            }
        }
        verdict.validated += usize::from(is_validated);
        verdict.cost = verdict.cost.saturating_add(run.cost.get() - cost);
    }

    pub(super) fn effect_of(&self, cause: &FailureCause, binding: &Binding) -> Effect {
        match cause.expression_id {
            _ if self.ignores_errors && !cause.is_violation() => Effect::Ignored,
            Some(ExpressionId::Annotation(_)) => Effect::Deny,
            _ => binding.effect,
        }
    }
}
