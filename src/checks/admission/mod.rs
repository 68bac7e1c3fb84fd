//! What the admission policies say about each write of a plan.

pub mod impact;
mod locked;
mod removed;
mod template;
mod writes;

use std::collections::{BTreeSet, HashMap};

use self::writes::{Planned, Source};
use super::{ChangeContext, Judgement};
use crate::argocd::appset::ApplicationSet;
use crate::argocd::view::View;
use crate::base::diagnostic::{Finding, Layer, Severity, has_errors};
use crate::base::parallel;
use crate::base::rules::{self, Rule};
use crate::base::value::{FieldPath, Value};
use crate::kubernetes::admission::{
    AdmissionRequest, Effect, Engine, Failure, ObjectWrite, PossibleFailure, Sender, User, Verdict,
};
use crate::kubernetes::policy::Operation;
use crate::kubernetes::schema::Schemas;
use crate::model::{Object, Platform};
use crate::plan::Basis;
use crate::workloads::Side;

/// Up to this many refusals by one validation are each shown in full.
const UNGROUPED: usize = 3;

pub fn of_change(context: &ChangeContext) -> Judgement {
    let changed = context.plan.changed_policies();
    let engine = Engine::new(context.after.state);
    let former = Engine::of_some(context.before.state, |policy| changed.contains(policy.name()));
    let (senders, schemas) = (Senders::new(&context.after), context.after.schemas);
    let direct = writes::of_plan(context.plan);

    let former_may_refuse = |planned: &Planned| {
        former.covers_write(&planned.write) && {
            let (verdict, _) = former.judge(&planned.write, &senders.of(planned), schemas);
            verdict.is_denied() || verdict.possible_denials().next().is_some()
        }
    };
    let policies_first = parallel::map(&direct, former_may_refuse).contains(&true);
    let guards = removed::check(context, &former, &engine, &senders);
    if engine.policies().is_empty() {
        return Judgement { findings: guards, policies_first };
    }

    let (generated, left_alone) = writes::of_sets(context);
    let all: Vec<Planned> = direct.into_iter().chain(generated).chain(writes::of_children(context)).collect();
    let found = parallel::map(&all, |planned| judge(&engine, planned, &senders.of(planned), schemas));
    // An update that leaves the spec alone can slip past a policy which will refuse the next edit.
    let is_settled = |(planned, found): &(&Planned, &Vec<Finding>)| {
        let is_our_update =
            matches!((&planned.source, &planned.write), (Source::Files | Source::Resent, ObjectWrite::Update { .. }));
        !is_our_update
            || found
                .iter()
                .any(|finding| [&rules::admission::DENIED, &rules::admission::UNDETERMINED].contains(&finding.rule))
    };
    let written: BTreeSet<_> =
        all.iter().zip(&found).filter(is_settled).map(|(planned, _)| planned.write.object().key()).collect();
    let mut findings: Vec<Finding> = found.into_iter().flatten().collect();
    ungroup_rare(&mut findings);
    findings.extend(guards);
    findings
        .extend(context.plan.deletes().filter_map(|object| locked::in_deletion(&engine, object, &senders, schemas)));

    let stored = context.after.state.iter().map(|object| (object.clone(), Source::Files));
    let untouched: Vec<_> = stored.chain(left_alone).filter(|(object, _)| !written.contains(object.key())).collect();
    if !untouched.is_empty() && !changed.is_empty() {
        let current = Engine::of_some(context.after.state, |policy| changed.contains(policy.name()));
        findings.extend(locked::check(&former, &current, &untouched, &senders, schemas));
    }
    Judgement { findings, policies_first }
}

/// What is known about who writes, and about the namespaces.
struct Senders<'a> {
    user: Option<User>,
    namespaces: HashMap<&'a str, &'a Value>,
    /// The embedded control plane's namespaces have no labels.
    is_embedded: bool,
    /// Where Argo CD runs.
    argocd_namespace: &'a str,
}

impl<'a> Senders<'a> {
    fn new(side: &Side<'a>) -> Self {
        let is_embedded = side.snapshot.basis == Basis::Store;
        // On Akuity, a Namespace among the files is one of some workload cluster.
        let declared = side.others.iter().filter(|_| side.platform() == Platform::Kube);
        let namespaces = declared.chain(side.snapshot.context.iter()).filter(|object| object.is_namespace());
        Self {
            user: side.snapshot.user.as_ref().map(User::new).or_else(|| is_embedded.then(User::ordinary)),
            namespaces: namespaces.map(|namespace| (namespace.name(), namespace.metadata())).collect(),
            is_embedded,
            argocd_namespace: &side.snapshot.scope.namespace,
        }
    }

    fn with_user(&self, user: Option<User>, object: &Object) -> Sender {
        let known = self.namespaces.get(object.namespace()).map(|metadata| (*metadata).clone());
        Sender { user, namespace: known.or(self.is_embedded.then_some(Value::Null)) }
    }

    fn of(&self, planned: &Planned) -> Sender {
        let is_ours = matches!(planned.source, Source::Files | Source::Resent);
        self.with_user(self.user.clone().filter(|_| is_ours), planned.write.object())
    }
}

fn judge(engine: &Engine, planned: &Planned, sender: &Sender, schemas: &Schemas) -> Vec<Finding> {
    if !engine.covers_write(&planned.write) {
        return Vec::new();
    }
    let (mut verdict, request) = engine.judge(&planned.write, sender, schemas);
    verdict.failures.retain(|failure| failure.effect != Effect::Ignored);
    planned.source.qualify(&mut verdict, &request);
    if let Source::Template(set) = &planned.source {
        template::doubt_passes(engine, &mut verdict, &request, set);
    }
    // An expression fails on an invalid object because of what the schema has already reported.
    let has_error = verdict.failures.iter().any(|failure| failure.cause.error.is_some());
    let is_declared = matches!(planned.source, Source::Files) && !matches!(planned.write, ObjectWrite::Delete(_));
    if has_error && is_declared && has_errors(&schemas.check(planned.write.object())) {
        verdict.failures.retain(|failure| failure.cause.error.is_none());
    }
    // Several bindings of a policy say the same; the strongest counts.
    verdict.failures.sort_by_key(|failure| (failure.policy.name(), failure.cause.expression_id, failure.effect));
    verdict.failures.dedup_by_key(|failure| (failure.policy.name(), failure.cause.expression_id));
    verdict.unsure.retain(|unsure| {
        let is_settled = verdict
            .failures
            .iter()
            .any(|failure| failure.policy.name() == unsure.policy.name() && failure.effect == Effect::Deny);
        unsure.effect == Effect::Deny && !is_settled && !unsure.policy.cannot_be_saved()
    });
    verdict.unsure.dedup_by_key(|unsure| unsure.policy.name());

    let failures = verdict.failures.iter().map(|failure| failed(planned, failure, &request));
    failures.chain(verdict.unsure.iter().map(|unsure| undetermined(planned, unsure))).collect()
}

fn failed(planned: &Planned, failure: &Failure, request: &AdmissionRequest) -> Finding {
    let (policy, cause) = (failure.policy.name(), &failure.cause);
    let (rule, verb) = match failure.effect {
        Effect::Deny => (&rules::admission::DENIED, "refuses"),
        Effect::Warn => (&rules::admission::WARNED, "warns about"),
        Effect::Audit | Effect::Ignored => (&rules::admission::WARNED, "audits"),
    };
    let reasons = failure.reasons(request);
    let message = format!("policy `{policy}` {verb} {}: {}", planned.describe(), cause.brief());
    let help = match (&planned.source, planned.write.operation()) {
        _ if cause.error.is_some() => "the expression fails on this request: correct the policy, or set what it reads",
        (Source::Resent, _) => {
            "a prune sends back every object that stays: make this one comply, or prune other kinds only"
        }
        (Source::Set(_), Operation::Delete) => {
            "keep generating it, or exempt the ApplicationSet controller in the policy"
        }
        (Source::Set(_) | Source::Template(_), _) => {
            "change the template: in Argo CD this shows only as an error on the ApplicationSet"
        }
        (_, Operation::Delete) => "keep the object in the files, or first make the change that the policy asks for",
        _ => "change the object, or narrow the policy",
    };
    let place = reasons.location.map(|location| format!(", at {location}")).unwrap_or_default();
    let rule_text = cause.expression_id.map(|expression_id| format!(", {}", expression_id.label())).unwrap_or_default();
    (planned.source.finding(rule, planned.write.object(), &reasons.field, message))
        .details(reasons.lines)
        .detail(format!("by binding `{}`{rule_text}{place}", failure.binding.name()))
        .help(help)
        .cause(Layer::Object, format!("policy `{policy}`{rule_text}"))
}

fn undetermined(planned: &Planned, unsure: &PossibleFailure) -> Finding {
    let (policy, subject) = (unsure.policy.name(), unsure.doubt.subject());
    let message = format!("whether policy `{policy}` refuses {} depends on {subject}", planned.describe());
    (planned.source.finding(&rules::admission::UNDETERMINED, planned.write.object(), &FieldPath::root(), message))
        .details(unsure.cause.iter().map(|cause| format!("where the policy applies, it says: {}", cause.brief())))
        .help("only the control plane can tell; `--deny admission/undetermined` stops on these, and `--allow` accepts them")
        .cause(Layer::Object, format!("policy `{policy}` depends on {subject}"))
}

fn ungroup_rare(findings: &mut [Finding]) {
    let mut sizes = HashMap::new();
    for finding in findings.iter() {
        *sizes.entry(finding.cause.clone()).or_insert(0) += 1;
    }
    for finding in findings {
        finding.cause.take_if(|cause| sizes[&Some(cause.clone())] <= UNGROUPED);
    }
}

impl Source {
    fn qualify(&self, verdict: &mut Verdict, request: &AdmissionRequest) {
        if let Self::Template(set) = self {
            template::doubt_tags(verdict, request, set);
        }
    }

    /// What a set generates is reported against the set's template.
    fn finding(&self, rule: &'static Rule, object: &Object, field: &FieldPath, message: String) -> Finding {
        match self {
            Self::Set(set) | Self::Template(set) => {
                set.finding(rule, ApplicationSet::of(set).template().field().join(field), message)
            }
            Self::Child { may_be_old: true } => {
                object.finding(rule, field, message).severity(rule.severity.min(Severity::Warning))
            }
            Self::Files | Self::Resent | Self::Child { .. } => object.finding(rule, field, message),
        }
    }
}
