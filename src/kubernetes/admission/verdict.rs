//! The verdict on one request, and the API server's messages for it.

use std::collections::HashSet;

use super::policy::Invocation;
use super::{AdmissionRequest, Binding, Param, Policy};
use crate::kubernetes::policy::ExpressionId;
use crate::lang::cel::{Access, RuntimeError, Segment};
use crate::model::Key;

/// Once all warnings together exceed `ALL_WARNINGS` characters, the server cuts each to `CUT_WARNING`.
const ALL_WARNINGS: usize = 4096;
const CUT_WARNING: usize = 256;

/// What a failure does to the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Deny,
    Warn,
    Audit,
    /// An error that `failurePolicy: Ignore` lets pass.
    Ignored,
}

/// Why a policy is not satisfied.
#[derive(Clone, Debug)]
pub struct FailureCause {
    /// `None` if the policy as a whole ran out of budget, or its binding cannot be used.
    pub expression_id: Option<ExpressionId>,
    /// What the server puts after `denied request: `.
    pub text: String,
    /// Set if the expression ended in an error, and not in `false`.
    pub error: Option<RuntimeError>,
    /// The failure depends on a secret's value, so no computed value may be shown.
    pub rests_on_secret: bool,
}

impl FailureCause {
    pub(super) fn of_policy(text: String) -> Self {
        Self { expression_id: None, text, error: None, rests_on_secret: false }
    }

    /// Whether a validation evaluated to `false`, as opposed to an error.
    pub fn is_violation(&self) -> bool {
        self.error.is_none() && self.expression_id.is_some()
    }

    /// The message on one line. For an error, the expression's source is left out.
    pub fn brief(&self) -> String {
        match &self.error {
            Some(error) if self.expression_id.is_some_and(ExpressionId::is_mutation) => {
                format!("the mutation fails: {}", error.message)
            }
            Some(error) => format!("expression resulted in error: {}", error.message),
            None => self.text.lines().map(str::trim).collect::<Vec<_>>().join(" "),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure<'a> {
    pub policy: &'a Policy,
    pub binding: &'a Binding,
    pub param: &'a Param,
    pub effect: Effect,
    pub cause: FailureCause,
}

impl Failure<'_> {
    /// The server's message if this is the denial that it reports.
    pub fn denial(&self, request: &AdmissionRequest) -> String {
        let denial = format!("{} denied request: {}", self.author(), self.cause.text);
        if self.policy.is_mutating() {
            return denial;
        }
        let resources = request.resource.resource_type.qualified_plural();
        format!("{resources} {:?} is forbidden: {denial}", request.key.name.as_str())
    }

    fn author(&self) -> String {
        format!("{} with binding '{}'", named_by_server(self.policy.object.key()), self.binding.name())
    }

    /// Whether the failed expression, or a variable, reads a value in a top-level map of the object.
    pub(super) fn reads_values_of(&self, map: &str) -> bool {
        let compiled = &self.policy.compiled;
        let deciding = compiled.programs().filter(|(expression_id, _)| {
            Some(*expression_id) == self.cause.expression_id || matches!(expression_id, ExpressionId::Variable(_))
        });
        let mut fields = deciding.flat_map(|(_, program)| program.references(&compiled.variables).fields);
        fields.any(|it| it.access != Access::Presence && matches!(&it.path[..], [Segment::Key(key), _] if key == map))
    }
}

/// A policy as the server's denials name it.
pub fn named_by_server(policy: &Key) -> String {
    format!("{} '{}'", if policy.kind.is_mutating() { "policy" } else { policy.kind.name() }, policy.name)
}

/// Why a verdict cannot be determined offline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncertainty {
    Authorizer,
    Params,
    User,
    Namespace,
    MapOrder,
    /// The object is an ApplicationSet's template.
    Generator,
    /// An expression is one that argoplan cannot compile.
    Uncompiled,
    TooLarge,
    /// The policy matches another version of the object.
    Conversion,
    /// A mutating policy cannot be run.
    Mutation,
    /// Mutating policies disagree, or one reads what another sets.
    PolicyOrder,
    /// A manifest has the placeholder for it.
    SecretValue,
}

impl Uncertainty {
    /// Completes "it depends on …".
    pub fn subject(self) -> &'static str {
        match self {
            Self::Authorizer => "the cluster's authorizer",
            Self::Params => "the policy's parameters",
            Self::User => "who sends the request (`request.userInfo`)",
            Self::Namespace => "the namespace's labels or annotations",
            Self::MapOrder => "the order in which the server iterates over a map, which is random",
            Self::Generator => "the parameters that the generators supply",
            Self::Uncompiled => "an expression that argoplan cannot compile",
            Self::TooLarge => "an expression whose values are too large for argoplan to evaluate",
            Self::Conversion => "how the cluster converts the object to the API version that the policy matches",
            Self::Mutation => "what a mutating policy changes first",
            Self::PolicyOrder => "the order in which the server runs the mutating policies, which is random",
            Self::SecretValue => "a value of the Secret that the manifest does not have",
        }
    }
}

/// A binding that may or may not fail a request.
#[derive(Clone, Debug)]
pub struct PossibleFailure<'a> {
    pub policy: &'a Policy,
    pub param: &'a Param,
    pub doubt: Uncertainty,
    /// The strongest effect that the failure could have.
    pub effect: Effect,
    /// Set if a validation certainly fails, and it is only uncertain whether the policy applies.
    pub cause: Option<FailureCause>,
}

/// The result of admission. Failures are ordered by policy, binding and validation.
#[derive(Clone, Debug, Default)]
pub struct Verdict<'a> {
    pub failures: Vec<Failure<'a>>,
    pub unsure: Vec<PossibleFailure<'a>>,
    /// How many policies got as far as their validations.
    pub validated: usize,
    /// The CEL cost of all evaluated expressions.
    pub cost: u64,
    /// Whether a binding that matches the request certainly finds no parameters.
    pub lacks_params: bool,
}

impl<'a> Verdict<'a> {
    /// Records that a policy may fail the request.
    pub fn doubt(&mut self, policy: &'a Policy, doubt: Uncertainty, effect: Effect) {
        self.unsure.push(PossibleFailure { policy, param: &Param::Unknown, doubt, effect, cause: None });
    }

    pub(super) fn fail(&mut self, invocation: Invocation<'a>, effect: Effect, cause: FailureCause) {
        let Invocation { policy, binding, param, doubt } = invocation;
        match doubt {
            None => self.failures.push(Failure { policy, binding, param, effect, cause }),
            Some(_) if effect == Effect::Ignored => {}
            Some(doubt) => self.unsure.push(PossibleFailure { policy, param, doubt, effect, cause: Some(cause) }),
        }
    }

    /// Makes some failures undetermined.
    pub(super) fn weaken(&mut self, doubt: Uncertainty, is_affected: impl Fn(&Failure) -> bool) {
        let affected =
            self.failures.extract_if(.., |failure| failure.effect != Effect::Ignored && is_affected(failure));
        self.unsure.extend(affected.map(|Failure { policy, param, effect, cause, .. }| PossibleFailure {
            policy,
            param,
            doubt,
            effect,
            cause: Some(cause),
        }));
    }

    pub fn denials(&self) -> impl Iterator<Item = &Failure<'a>> + Clone {
        self.failures.iter().filter(|failure| failure.effect == Effect::Deny)
    }

    pub fn is_denied(&self) -> bool {
        self.denials().next().is_some()
    }

    /// The possible failures that would deny the request.
    pub fn possible_denials(&self) -> impl Iterator<Item = &PossibleFailure<'a>> {
        self.unsure.iter().filter(|unsure| unsure.effect == Effect::Deny)
    }

    /// The `Warning` headers of the response.
    pub fn warnings(&self, request: &AdmissionRequest) -> Vec<String> {
        let warned = self.failures.iter().filter(|failure| failure.effect == Effect::Warn);
        let texts = warned.map(|failure| format!("Validation failed for {}: {}", failure.author(), failure.cause.text));
        as_headers(request.own_warnings().chain(texts))
    }
}

/// Drops duplicates and texts with control characters, and applies the server's length limits.
fn as_headers(texts: impl Iterator<Item = String>) -> Vec<String> {
    let fits = |text: &String| !text.contains(char::is_control);
    let cut = |text: &String| Some(text.chars().take(CUT_WARNING).collect()).filter(fits);
    let length = |texts: &[String]| texts.iter().map(|text| text.chars().count()).sum::<usize>();
    let mut seen = HashSet::new();
    let distinct: Vec<String> = texts.filter(|text| seen.insert(text.clone())).collect();
    let mut headers = Vec::new();
    let mut is_cutting = false;
    for (index, text) in distinct.iter().enumerate() {
        if !is_cutting {
            headers.extend(Some(text.clone()).filter(fits));
            if length(&headers) > ALL_WARNINGS {
                is_cutting = true;
                headers = distinct[..=index].iter().filter_map(cut).collect();
            }
        } else if length(&headers) < ALL_WARNINGS {
            headers.extend(cut(text));
        }
    }
    headers
}
