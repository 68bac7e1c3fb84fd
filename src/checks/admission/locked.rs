//! Objects that the change leaves alone, and whose later updates a new or changed policy will deny.

use std::collections::BTreeMap;

use super::Senders;
use super::writes::WriteSource;
use crate::base::diagnostic::{Finding, Layer};
use crate::base::parallel;
use crate::base::rules;
use crate::base::value::FieldPath;
use crate::base::wording::{count, some_of};
use crate::kubernetes::admission::{AdmissionRequest, Engine, Failure, FollowUpWrite, User};
use crate::kubernetes::policy::Operation;
use crate::kubernetes::schema::Schemas;
use crate::model::Object;

/// Finds the later updates that a policy in `current` denies, and that the same policy in `former` did not.
pub(super) fn check(
    former: &Engine,
    current: &Engine,
    objects: &[(Object, WriteSource)],
    senders: &Senders,
    schemas: &Schemas,
) -> Vec<Finding> {
    let found = parallel::flat_map(objects, |(object, source)| {
        if !current.covers(object.kind(), Operation::Update, object.name()) {
            return Vec::new();
        }
        let mut denied: BTreeMap<&str, (Failure, AdmissionRequest, Vec<FollowUpWrite>)> = BTreeMap::new();
        let mut findings = Vec::new();
        for later in FollowUpWrite::ALL.into_iter().filter(|later| later.happens_to(object)) {
            let user = if later == FollowUpWrite::Edit {
                senders.user.clone()
            } else {
                Some(User::controller(object.kind(), senders.argocd_namespace))
            };
            let (write, sender) = (later.of(object), senders.with_user(user, object));
            let (mut verdict, request) = current.judge(&write, &sender, schemas);
            source.weaken_template_verdict(&mut verdict, &request);
            if verdict.failures.is_empty() && verdict.unsure.is_empty() {
                continue;
            }
            let (old, _) = former.judge(&write, &sender, schemas);
            let is_new = |policy: &str| old.denials().all(|denial| denial.policy.name() != policy);
            for denial in verdict.denials().filter(|denial| is_new(denial.policy.name())) {
                let entry =
                    denied.entry(denial.policy.name()).or_insert_with(|| (denial.clone(), request.clone(), Vec::new()));
                entry.2.push(later);
                entry.2.dedup();
            }
            for unsure in verdict
                .possible_denials()
                .filter(|unsure| later == FollowUpWrite::Edit && !unsure.policy.cannot_be_saved)
            {
                let (policy, subject) = (unsure.policy.name(), unsure.doubt.subject());
                if is_new(policy)
                    && !denied.contains_key(policy)
                    && old.possible_denials().all(|was| was.policy.name() != policy)
                {
                    let message = format!(
                        "cannot tell whether policy `{policy}` will deny the next edit of {object}: it depends on {subject}"
                    );
                    let finding = source
                        .finding(&rules::admission::UNDETERMINED, object, &FieldPath::root(), message)
                        .help(rules::admission::UNDETERMINED.fix);
                    findings.push(finding.cause(Layer::Object, format!("policy `{policy}` may deny updates to")));
                }
            }
        }
        findings.dedup_by(|left, right| left.cause == right.cause);
        findings
            .extend(denied.values().map(|(denial, request, writes)| locked(object, source, denial, request, writes)));
        findings
    });
    with_counts(found)
}

/// A deleted object with a finalizer stays if a policy denies the update that removes the finalizer.
pub(super) fn in_deletion(engine: &Engine, object: &Object, senders: &Senders, schemas: &Schemas) -> Option<Finding> {
    let write =
        FollowUpWrite::FinalizerRemoval.happens_to(object).then(|| FollowUpWrite::FinalizerRemoval.of(object))?;
    let sender = senders.with_user(Some(User::controller(object.kind(), senders.argocd_namespace)), object);
    let (verdict, _) = engine.covers_write(&write).then(|| engine.judge(&write, &sender, schemas))?;
    let denial = verdict.denials().next()?;
    let (policy, reason) = (denial.policy.name(), denial.cause.brief());
    let message =
        format!("policy `{policy}` denies the finalizer removal, so {object} will be stuck in deletion: {reason}");
    let help = "let the policy skip objects that are being deleted, or fix this object first";
    Some(object.finding(&rules::admission::LOCKED, "metadata.finalizers", message).help(help))
}

fn locked(
    object: &Object,
    source: &WriteSource,
    denial: &Failure,
    request: &AdmissionRequest,
    writes: &[FollowUpWrite],
) -> Finding {
    let policy = denial.policy.name();
    let reasons = denial.reasons(request);
    let what = some_of(writes.iter().map(|later| later.noun()), writes.len());
    let message = format!("policy `{policy}` will deny {what} of {object}: {}", denial.cause.brief());
    (source.finding(&rules::admission::LOCKED, object, &reasons.field, message))
        .details(reasons.lines)
        .help("fix these objects in this change, limit the policy to CREATE, or add an `objectSelector` to the binding")
        .cause(Layer::Object, format!("policy `{policy}` will deny updates to"))
}

/// Ends the title of each cause with the number of its objects.
fn with_counts(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
    for cause in findings.iter().filter_map(|finding| finding.cause.as_ref()) {
        *sizes.entry(cause.title.clone()).or_default() += 1;
    }
    for cause in findings.iter_mut().filter_map(|finding| finding.cause.as_mut()) {
        cause.title = format!("{} {}", cause.title, count(sizes[&cause.title], "existing object"));
    }
    findings
}
