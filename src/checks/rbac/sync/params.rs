//! What the syncing account must be allowed to read in order to write an admission policy or its binding.

use crate::argocd::sync::{Need, Purpose, SyncedResource};
use crate::argocd::sync_options::step;
use crate::checks::rbac::RbacContext;
use crate::kubernetes::rbac::{binding_param_request, policy_param_request};

const PARAMETERS: &str = "the API server lets an account write a policy or binding only if it may read the parameters";
const BEFORE_POLICY: &str = "a binding that comes before its policy needs this for every kind; \
    to avoid that, give the binding a later sync wave than the policy";
const SAME_WAVE: &str =
    "within a wave the order is by name, or random for equal names; a sync that is tried again finds the policy";

/// The need, and why a refusal may not last. `items` are all the resources of the sync.
pub fn parameter_need(
    rbac: &RbacContext,
    item: &SyncedResource,
    items: &[SyncedResource],
) -> Option<(Need, Option<&'static str>)> {
    let object = Some(item.object).filter(|object| object.kind().is_admission())?;
    let need = |request, reason, fields: &[&str]| {
        let is_changed =
            |field: &&str| item.stored.manifest().is_some_and(|old| old.spec()[*field] != object.spec()[*field]);
        let is_due = !item.stored.is_present() || fields.iter().any(is_changed);
        Need::new(request, Purpose::Create).because(reason).due_if(is_due)
    };
    let Some(key) = object.bound_policy() else {
        return Some((need(policy_param_request(object, rbac.catalog())?, PARAMETERS, &["paramKind"]), None));
    };
    let deployed = items.iter().find(|it| *it.object.key() == key);
    let policy = deployed.map(|it| it.object).or(rbac.side.configuration().get(&key))?;
    let is_new = deployed.is_some_and(|it| !it.stored.is_present()) && rbac.side.state.get(&key).is_none();
    let is_late = is_new && (step(policy), policy.name()) >= (step(object), object.name());
    let request = binding_param_request(object, (!is_late).then_some(policy), rbac.catalog())?;
    let reason = if is_late { BEFORE_POLICY } else { PARAMETERS };
    let doubt = (is_late && step(policy) == step(object)).then_some(SAME_WAVE);
    Some((need(request, reason, &["paramRef", "policyName"]), doubt))
}
