//! `admission/*`: evaluates the admission policies on each write of a plan.

mod control_plane;
pub mod impact;
mod locked;
mod removed;
pub mod sync_start;
mod template;
mod workload;
mod writes;

use std::collections::{BTreeSet, HashMap};

use self::control_plane::control_plane;
pub use self::control_plane::deployed_beside_argocd;
pub use self::workload::of_workload;
use self::writes::{PlannedWrite, WriteSource};
use super::{ChangeContext, Judgement};
use crate::argocd::appset::ApplicationSet;
use crate::argocd::view::View;
use crate::base::diagnostic::{Finding, Layer, Severity, has_errors, ungroup_rare};
use crate::base::parallel;
use crate::base::rules::{self, Rule};
use crate::base::value::{FieldPath, Value};
use crate::kubernetes::admission::{
    AdmissionRequest, Effect, Engine, Failure, ObjectWrite, Policy, PossibleFailure, Sender, Uncertainty, User, Verdict,
};
use crate::kubernetes::policy::Operation;
use crate::kubernetes::schema::Schemas;
use crate::model::{Category, Object, Platform};
use crate::plan::Basis;
use crate::workloads::Side;

pub fn of_change(context: &ChangeContext) -> Judgement {
    let changed = context.plan.affected_policies();
    // The changed policies see the objects as the mutating ones leave them.
    let is_changed =
        |policy: &Object| changed.contains(policy.key()) || (!changed.is_empty() && policy.kind().is_mutating());
    let cluster = control_plane(&context.after);
    let engine = Engine::new(context.after.state, &cluster);
    let former = Engine::of_some(context.before.state, &control_plane(&context.before), is_changed);
    let (senders, schemas) = (Senders::new(&context.after), context.after.schemas);
    let direct = writes::of_plan(context.plan);

    let former_may_deny = |planned: &PlannedWrite| {
        former.covers_write(&planned.write) && {
            let (verdict, _) = former.judge(&planned.write, &senders.of(planned), schemas);
            verdict.is_denied() || verdict.possible_denials().next().is_some()
        }
    };
    let policies_first = parallel::map(&direct, former_may_deny).contains(&true);
    let guards = removed::check(context, &former, &engine, &senders);
    // A policy that an Application deploys is not there yet when the roots are written.
    let deploys_policies = context.after.tree().deployed.iter().any(|one| one.object.category() == Category::Policies);
    let with_deployed = deploys_policies.then(|| Engine::new(context.after.configuration(), &cluster));
    if engine.all_policies().is_empty() && with_deployed.is_none() {
        return Judgement { findings: guards, policies_first };
    }

    let (generated, left_alone) = writes::of_sets(context);
    let roots = direct.len();
    let all: Vec<PlannedWrite> = direct.into_iter().chain(generated).chain(writes::of_children(context)).collect();
    let judge_with = |engine: &Engine, writes: &[PlannedWrite]| {
        parallel::map(writes, |planned| judge(engine, planned, &senders.of(planned), schemas))
    };
    let mut found = judge_with(&engine, &all[..roots]);
    found.extend(judge_with(with_deployed.as_ref().unwrap_or(&engine), &all[roots..]));
    // An update that leaves the spec unchanged can pass a policy that will deny the next edit. So an object whose
    // update passes is still checked for `admission/locked`.
    let is_settled = |(planned, found): &(&PlannedWrite, &Vec<Finding>)| {
        let is_our_update = matches!(
            (&planned.source, &planned.write),
            (WriteSource::Files | WriteSource::Resent, ObjectWrite::Update { .. })
        );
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

    let stored = context.after.state.iter().map(|object| (object.clone(), WriteSource::Files));
    let untouched: Vec<_> = stored.chain(left_alone).filter(|(object, _)| !written.contains(object.key())).collect();
    if !untouched.is_empty() && !changed.is_empty() {
        let current = Engine::of_some(context.after.state, &cluster, is_changed);
        findings.extend(locked::check(&former, &current, &untouched, &senders, schemas));
    }
    Judgement { findings, policies_first }
}

/// What is known of `request.userInfo` and `namespaceObject`.
struct Senders<'a> {
    user: Option<User>,
    namespaces: HashMap<&'a str, &'a Value>,
    /// Whether the target is the local store, whose namespaces have no labels.
    is_local_store: bool,
    argocd_namespace: &'a str,
}

impl<'a> Senders<'a> {
    fn new(side: &Side<'a>) -> Self {
        let is_local_store = side.snapshot.basis == Basis::Store;
        // On Akuity, a Namespace in the files belongs to a workload cluster, not to the control plane.
        let declared = side.others.iter().filter(|_| side.platform() == Platform::Kube);
        let namespaces = declared.chain(side.snapshot.context.iter()).filter(|object| object.is_namespace());
        Self {
            user: side.snapshot.user.as_ref().map(User::new).or_else(|| is_local_store.then(User::ordinary)),
            namespaces: namespaces.map(|namespace| (namespace.name(), namespace.metadata())).collect(),
            is_local_store,
            argocd_namespace: &side.snapshot.scope.namespace,
        }
    }

    fn with_user(&self, user: Option<User>, object: &Object) -> Sender {
        let known = self.namespaces.get(object.namespace()).map(|metadata| (*metadata).clone());
        Sender { user, namespace: known.or(self.is_local_store.then_some(Value::Null)) }
    }

    fn of(&self, planned: &PlannedWrite) -> Sender {
        let is_ours = matches!(planned.source, WriteSource::Files | WriteSource::Resent);
        self.with_user(self.user.clone().filter(|_| is_ours), planned.write.object())
    }
}

fn judge(engine: &Engine, planned: &PlannedWrite, sender: &Sender, schemas: &Schemas) -> Vec<Finding> {
    if !engine.covers_write(&planned.write) {
        return Vec::new();
    }
    let (mut verdict, request) = engine.judge(&planned.write, sender, schemas);
    verdict.failures.retain(|failure| failure.effect != Effect::Ignored);
    planned.source.weaken_template_verdict(&mut verdict, &request);
    if let WriteSource::Template(set) = &planned.source {
        template::mark_passes_unsure(engine, &mut verdict, &request, set);
    }
    // On an invalid object, an expression error only repeats what the schema check has reported.
    let has_error = verdict.failures.iter().any(|failure| failure.cause.error.is_some());
    let is_declared = matches!(planned.source, WriteSource::Files) && !matches!(planned.write, ObjectWrite::Delete(_));
    if has_error && is_declared && has_errors(&schemas.check(planned.write.object())) {
        verdict.failures.retain(|failure| failure.cause.error.is_none());
    }
    let verdict = reportable(verdict);
    let failures = verdict.failures.iter().map(|failure| failed(planned, failure, &request));
    failures.chain(verdict.unsure.iter().map(|unsure| undetermined(planned, unsure))).collect()
}

/// The failures and the possible denials that are worth a finding.
fn reportable(mut verdict: Verdict) -> Verdict {
    verdict.failures.retain(|failure| failure.effect != Effect::Ignored);
    // Several bindings of a policy report the same failure. Keep the one with the strongest action.
    verdict.failures.sort_by_key(|failure| (failure.policy.object.key(), failure.cause.expression_id, failure.effect));
    verdict.failures.dedup_by_key(|failure| (failure.policy.object.key(), failure.cause.expression_id));
    verdict.unsure.retain(|unsure| {
        let is_settled = verdict
            .failures
            .iter()
            .any(|failure| failure.policy.object.is(&unsure.policy.object) && failure.effect == Effect::Deny);
        unsure.effect == Effect::Deny && !is_settled && !unsure.policy.cannot_be_saved
    });
    verdict.unsure.dedup_by_key(|unsure| unsure.policy.object.key());
    verdict
}

fn failed(planned: &PlannedWrite, failure: &Failure, request: &AdmissionRequest) -> Finding {
    let (policy, cause) = (failure.policy.name(), &failure.cause);
    let (rule, verb) = match failure.effect {
        Effect::Deny => (&rules::admission::DENIED, "denies"),
        Effect::Warn => (&rules::admission::WARNED, "warns about"),
        Effect::Audit | Effect::Ignored => (&rules::admission::WARNED, "audits"),
    };
    let reasons = failure.reasons(request);
    let message = format!("{} `{policy}` {verb} {}: {}", failure.policy.noun(), planned.describe(), cause.brief());
    let help = match (&planned.source, planned.write.operation()) {
        _ if cause.expression_id.is_none()
            && failure.param.object().is_none()
            && Policy::takes_params(&failure.policy.object) =>
        {
            "correct the binding's `paramRef`, or narrow the binding"
        }
        _ if cause.error.is_some() => {
            "the expression fails on this request: correct the policy, or set the field that it reads"
        }
        (WriteSource::Resent, _) => {
            "to prune, argoplan sends every remaining object to Akuity again: fix this object, or prune only other kinds"
        }
        (WriteSource::Set(_), Operation::Delete) => {
            "keep generating the Application, or exempt the ApplicationSet controller in the policy"
        }
        (WriteSource::Set(_) | WriteSource::Template(_), _) => {
            "change the template; Argo CD shows this denial only as an error on the ApplicationSet"
        }
        (WriteSource::Workload, Operation::Delete) => {
            "keep the resource, or first make the change that the policy asks for"
        }
        (_, Operation::Delete) => "keep the object in the files, or first make the change that the policy asks for",
        _ => "change the object, or narrow the policy",
    };
    let position = reasons.location.map(|location| format!(" at {location}")).unwrap_or_default();
    let params = failure.param.object().map(|object| format!(", with the parameters of {object}")).unwrap_or_default();
    let label = cause.expression_id.map(|expression_id| expression_id.label());
    (planned.source.finding(rule, planned.write.object(), &reasons.field, message))
        .details(reasons.lines)
        .detail(format!(
            "{}{position}, through binding `{}`{params}",
            label.as_deref().unwrap_or("the policy"),
            failure.binding.name()
        ))
        .help(help)
        .cause(
            Layer::Object,
            format!("policy `{policy}`{}", label.map(|label| format!(", {label}")).unwrap_or_default()),
        )
}

fn undetermined(planned: &PlannedWrite, unsure: &PossibleFailure) -> Finding {
    let (policy, subject) = (unsure.policy.name(), unsure.doubt.subject());
    let message = open_question(unsure, &planned.describe());
    let finding =
        planned.source.finding(&rules::admission::UNDETERMINED, planned.write.object(), &FieldPath::root(), message);
    with_help_for_doubt(finding, unsure).cause(Layer::Object, format!("policy `{policy}` depends on {subject}"))
}

/// `request` completes "the policy denies".
fn open_question(unsure: &PossibleFailure, request: &str) -> String {
    let (policy, subject) = (unsure.policy.name(), unsure.doubt.subject());
    if unsure.policy.is_mutating() {
        return format!("cannot tell how mutating policy `{policy}` changes {request}: it depends on {subject}");
    }
    format!("cannot tell whether policy `{policy}` denies {request}: it depends on {subject}")
}

fn with_help_for_doubt(finding: Finding, unsure: &PossibleFailure) -> Finding {
    let start = match unsure.doubt {
        Uncertainty::Params => "keep the parameters with your manifests, or else ",
        Uncertainty::Namespace => "keep the Namespace with your manifests, or else ",
        _ => "",
    };
    finding
        .details(unsure.cause.iter().map(|cause| format!("if the policy applies, its message is: {}", cause.brief())))
        .help(format!(
            "{start}only the control plane can tell; `--deny admission/undetermined` makes this an error, \
             and `--allow` accepts it"
        ))
}

impl WriteSource {
    fn weaken_template_verdict(&self, verdict: &mut Verdict, request: &AdmissionRequest) {
        if let Self::Template(set) = self {
            template::mark_failures_unsure(verdict, request, set);
        }
    }

    /// A finding about a generated Application points at its ApplicationSet's template.
    fn finding(&self, rule: &'static Rule, object: &Object, field: &FieldPath, message: String) -> Finding {
        match self {
            Self::Set(set) | Self::Template(set) => {
                set.finding(rule, ApplicationSet::of(set).template().field().join(field), message)
            }
            Self::Child { may_be_old: true } => {
                object.finding(rule, field, message).severity(rule.severity.min(Severity::Warning))
            }
            Self::Files | Self::Resent | Self::Workload | Self::Child { .. } => object.finding(rule, field, message),
        }
    }
}
