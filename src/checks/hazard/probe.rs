//! Sends generated requests to one policy under one of its bindings.

use std::cell::Cell;
use std::convert::identity;
use std::sync::LazyLock;

use regex::Regex;

use super::literals::literals;
use super::samples::{FieldRead, Samples};
use super::shape::Shape;
use crate::base::value::{Str, Value, value};
use crate::base::wording::pattern;
use crate::kubernetes::admission::{
    Admission, AdmissionRequest, ClusterView, Codec, Effect, Engine, FollowUpWrite, Policy, Sender, User, Verdict,
};
use crate::kubernetes::policy::{Operation, Resource, deny_binding};
use crate::lang::names::Syntax;
use crate::model::{Key, Kind, Object};
use crate::workloads::Side;

const KINDS: [Kind; 2] = [Kind::Application, Kind::ApplicationSet];
const MOST_BINDINGS: usize = 8;
const MOST_NAMES: usize = 8;
/// A search starts from at most this many objects that pass the match conditions.
const MOST_SEEDS: usize = 3;
/// The total CEL cost of the requests of one probe. It keeps an expensive policy quick to check.
const BUDGET: u64 = 2_000_000;

static READS_NAMESPACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b((request|metadata)\.\??namespace|namespaceObject\.\??metadata\.\??name)\b"));
static READS_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\brequest\.\??name\b"));

pub struct Probe<'a> {
    /// The policy with a single binding, whose action is Deny.
    pub policy: Policy,
    pub reads: &'a [FieldRead],
    pub kind: Kind,
    pub samples: Samples<'a>,
    /// Whether the policy matches only objects with certain labels or names.
    pub is_selective: bool,
    /// The namespace of the requests.
    namespace: Str,
    argocd_namespace: &'a str,
    codec: Codec<'a>,
    /// Its mutating policies change each request first.
    mutators: &'a Engine,
    budget: Cell<u64>,
}

impl<'a> Probe<'a> {
    /// One probe for each kind, Deny binding and [target](targets).
    /// A policy without bindings gets a Deny binding that matches everything.
    pub fn all(policy: &Policy, reads: &'a [FieldRead], side: &'a Side, mutators: &'a Engine) -> Vec<Self> {
        let denying = policy.bindings.iter().filter(|binding| binding.effect == Effect::Deny);
        let usual = policy.bindings.is_empty().then(|| Object::new(deny_binding(policy.name()), side.scope(), None));
        let bindings = denying.map(|binding| binding.object.clone()).chain(usual).take(MOST_BINDINGS);
        let object = in_any_namespace(&policy.object, "matchConstraints");
        let cluster = ClusterView::without_params(&side.schemas.apis);
        let policies =
            bindings.map(|binding| Policy::new(&object, [&in_any_namespace(&binding, "matchResources")], &cluster));
        let mut probes = Vec::new();
        for policy in policies {
            for target in targets(&policy, &side.scope().namespace) {
                probes.extend(
                    KINDS
                        .into_iter()
                        .filter_map(|kind| Self::new(policy.clone(), kind, &target, reads, side, mutators)),
                );
            }
        }
        probes
    }

    fn new(
        policy: Policy,
        kind: Kind,
        target: &Target,
        reads: &'a [FieldRead],
        side: &'a Side,
        mutators: &'a Engine,
    ) -> Option<Self> {
        let binding = policy.bindings.first()?;
        let resource = Resource::of(kind);
        let listed = policy.matcher.sample_names().chain(binding.matcher.sample_names());
        let mut names = target.name.as_deref().into_iter().chain(listed).enumerate();
        let (position, name) = names
            .find(|(_, name)| Operation::ALL.into_iter().any(|operation| policy.covers(&resource, operation, name)))?;
        let mut head = value!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name}});
        for matching in [&policy.object.spec()["matchConstraints"], &binding.object.spec()["matchResources"]] {
            satisfy(&matching["objectSelector"], &mut head);
        }
        let is_selective = position > 0 || target.name.is_some() || !head["metadata"]["labels"].is_null();
        let samples = Samples::new(head, Shape::of(kind, side.schemas)?, &policy, reads);
        drop(names);
        Some(Self {
            policy,
            reads,
            kind,
            samples,
            is_selective,
            namespace: target.namespace.clone(),
            argocd_namespace: &side.scope().namespace,
            codec: Codec::Managed(kind, side.schemas),
            mutators,
            budget: Cell::new(BUDGET),
        })
    }

    pub fn covers(&self, operation: Operation) -> bool {
        self.is_matched_by(&self.policy, operation)
    }

    pub fn has_mutated_updates(&self) -> bool {
        self.mutators.mutating_policies().iter().any(|policy| self.is_matched_by(policy, Operation::Update))
    }

    fn is_matched_by(&self, policy: &Policy, operation: Operation) -> bool {
        let name = self.samples.bases.first().map_or("", |base| base["metadata"]["name"].text());
        policy.covers(&Resource::of(self.kind), operation, name)
    }

    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        Operation::ALL.into_iter().filter(|operation| self.covers(*operation))
    }

    pub fn selects(&self, object: &Value) -> bool {
        let mut matchers = self.policy.bindings.iter().map(|binding| &binding.matcher).chain([&self.policy.matcher]);
        matchers.all(|matcher| matcher.selects(object, &Value::Null))
    }

    /// The user of Argo CD's controller for a kind: the one that the policy names, or else the default.
    pub fn controller(&self, kind: Kind) -> User {
        let component = format!("{}-controller", kind.name().to_lowercase());
        let mut texts = self.policy.compiled.programs().flat_map(|(_, program)| literals(program.source()));
        match texts.find(|(_, text)| text.text().starts_with("system:") && text.text().ends_with(&component)) {
            Some((_, name)) => User::named(name.text()),
            None => User::controller(kind, self.argocd_namespace),
        }
    }

    pub fn request(&self, (mut new, mut old): (Value, Value), user: &User) -> AdmissionRequest {
        // The API server drops these maps when they are empty. An unrelated key keeps them in the object.
        for side in [&mut new, &mut old] {
            for key in ["labels", "annotations"] {
                if side["metadata"].get(key).is_some_and(Value::is_empty) {
                    side.set(&["metadata", key, "unrelated"], "example");
                }
            }
        }
        let name = if new.is_null() { &old } else { &new }["metadata"]["name"].text().to_owned();
        let key = Key::new(self.kind, &self.namespace, &name);
        let sender = Sender { user: Some(user.clone()), namespace: None };
        let request = AdmissionRequest::received(self.codec, &key, new, old, &sender);
        Admission::new(self.mutators, self.codec, request, &identity).into_request()
    }

    /// The request that an ordinary user sends to create, edit or delete the object.
    pub fn ordinary(&self, operation: Operation, object: &Value) -> AdmissionRequest {
        let sides = match operation {
            Operation::Create => (object.clone(), Value::Null),
            Operation::Update => FollowUpWrite::Edit.sides(object),
            Operation::Delete => (Value::Null, object.clone()),
        };
        self.request(sides, &User::ordinary())
    }

    /// The verdict is empty once the cost budget is spent.
    pub fn judge(&self, request: &AdmissionRequest) -> Verdict<'_> {
        if self.budget.get() == 0 {
            return Verdict::default();
        }
        let verdict = self.policy.judge(request);
        self.budget.set(self.budget.get().saturating_sub(verdict.cost));
        verdict
    }

    /// Samples whose request passes the match conditions, those with the most fields first.
    pub fn seeds(&self, request: &impl Fn(&Value) -> AdmissionRequest) -> Vec<Value> {
        let bases = || self.samples.bases.iter().rev();
        let reaches = |sample: &Value| self.judge(&request(sample)).validated > 0;
        let plain: Vec<Value> = bases().filter(|base| reaches(base)).cloned().collect();
        if !plain.is_empty() {
            return plain;
        }
        bases().flat_map(|base| self.samples.varied(base, true)).filter(reaches).take(MOST_SEEDS).collect()
    }

    /// A verdict in which a validation is false, for one of the seeds or an object that differs from it in one field.
    pub fn violation(
        &self,
        seeds: &[Value],
        request: &impl Fn(&Value) -> AdmissionRequest,
    ) -> Option<(Verdict<'_>, AdmissionRequest)> {
        let varied = seeds.iter().flat_map(|seed| self.samples.varied(seed, false));
        seeds.iter().rev().cloned().chain(varied).find_map(|sample| {
            let request = request(&sample);
            let mut verdict = self.judge(&request);
            verdict.failures.retain(|failure| failure.cause.is_violation());
            verdict.is_denied().then_some((verdict, request))
        })
    }
}

/// The namespace of a probe's requests, and the name of their object if that matters.
struct Target {
    namespace: Str,
    name: Option<Str>,
}

/// Argo CD's namespace, and the namespaces and names to which the policy's expressions may limit it.
fn targets(policy: &Policy, own_namespace: &str) -> Vec<Target> {
    let sources = || policy.compiled.programs().map(|(_, program)| program.source());
    let named_after = |selections: &Regex| {
        let mut names: Vec<Str> = Vec::new();
        if sources().any(|source| selections.is_match(source)) {
            // `startsWith('team-')` needs a character more to make a name.
            let texts = sources().flat_map(literals).filter_map(|(_, literal)| Some(literal.as_str()?.to_owned()));
            let whole = |text: String| [text.clone(), format!("{text}a"), format!("a{text}")];
            let valid = texts.filter_map(|text| whole(text).into_iter().find(|name| Syntax::Label.accepts(name)));
            for name in ["other".to_owned()].into_iter().chain(valid).map(Str::from) {
                if names.len() < MOST_NAMES && name != own_namespace && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    };
    let namespaces = [own_namespace.into()].into_iter().chain(named_after(&READS_NAMESPACE));
    let named =
        named_after(&READS_NAME).into_iter().map(|name| Target { namespace: own_namespace.into(), name: Some(name) });
    namespaces.map(|namespace| Target { namespace, name: None }).chain(named).collect()
}

/// Drops `namespaceSelector`, because a hazard does not depend on the namespace.
fn in_any_namespace(object: &Object, matching: &str) -> Object {
    let mut value = object.value().clone();
    value.remove(&["spec", matching, "namespaceSelector"]);
    object.with_value(value)
}

/// Gives the object the labels that a selector asks for.
fn satisfy(selector: &Value, object: &mut Value) {
    for (key, label) in selector["matchLabels"].entries() {
        object.set(&["metadata", "labels", key], label.text());
    }
    for term in selector["matchExpressions"].items() {
        let key = term["key"].text();
        if matches!(term["operator"].text(), "In" | "Exists") && object["metadata"]["labels"].get(key).is_none() {
            object.set(&["metadata", "labels", key], term["values"].strings().next().unwrap_or("example"));
        }
    }
}
