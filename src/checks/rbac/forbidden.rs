//! Resources that the account which syncs an Application may not apply.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::accounts::SyncAccount;
use super::patch::rules_patch;
use super::sync::{ApplicationSync, syncs};
use super::{INSTALLATION_MAY_GRANT, LIST_EVERYTHING, RbacContext, argo};
use crate::argocd::cache::watches::Cache;
use crate::argocd::clusters::IN_CLUSTER_SERVER;
use crate::argocd::impersonation::Impersonation;
use crate::argocd::sync::{SyncVerbs, SyncedResource, namespace_requests};
use crate::argocd::view::View;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::base::wording::some_of;
use crate::kubernetes::rbac::{
    Access, Action, Escalation, EscalationReason, PermissionRow, RbacObject, RbacSource, RuleTarget, describe_scope,
};
use crate::model::{Key, Object};

const MOST_ROWS: usize = 8;

pub fn check(rbac: &RbacContext) -> Vec<Finding> {
    let impersonation = rbac.impersonation();
    let mut findings = Vec::new();
    if impersonation == Some(Impersonation::Enforced) {
        for node in &rbac.tree().nodes {
            if let (SyncAccount::Unmatched(project), Some(server)) =
                (rbac.sync_account(node, impersonation), rbac.server_of(node))
            {
                findings.push(argo::no_account(node, project, &server, true));
            }
        }
    }
    let syncs = syncs(rbac);
    if syncs.is_empty() {
        return findings;
    }
    let local = syncs.iter().filter(|sync| sync.server == IN_CLUSTER_SERVER);
    let deployed = local.flat_map(|sync| {
        sync.resources.iter().map(|object| RbacObject {
            object: object.clone(),
            source: RbacSource::Deployed(sync.application.key().clone()),
        })
    });
    let rbac = rbac.with_deployed(deployed.collect());
    let mut caches: HashMap<&str, Cache> = HashMap::new();
    for sync in &syncs {
        let cache = caches.entry(&sync.server).or_insert_with(|| rbac.cache(&sync.server));
        let items: Vec<SyncedResource> = sync
            .resources
            .iter()
            .filter(|object| cache.filter.excludes(object.group(), object.kind_name()).is_none())
            .map(|object| sync.item(&rbac, object))
            .collect();
        findings.extend(sync.not_managed(&rbac, cache, &items));
        // Without impersonation the controller also applies, and `refusals` reports its missing `get`.
        if sync.server == IN_CLUSTER_SERVER
            && matches!(rbac.sync_account(sync.node, impersonation), SyncAccount::Impersonated(..))
        {
            findings.extend(sync.unseen(&rbac, cache, &items));
        }
        findings.extend(sync.refusals(&rbac, impersonation, &items));
    }
    findings
}

/// The resources of one kind and namespace that lack the same verbs.
#[derive(PartialEq, Eq, Hash)]
struct MissingVerbs<'a> {
    resource: RuleTarget,
    namespace: &'a str,
    verbs: Vec<&'static str>,
    /// Whether even the first sync fails.
    is_fatal: bool,
}

impl ApplicationSync<'_> {
    fn refusals(
        &self,
        rbac: &RbacContext,
        impersonation: Option<Impersonation>,
        items: &[SyncedResource],
    ) -> Vec<Finding> {
        let is_local = self.server == IN_CLUSTER_SERVER;
        let as_controller = || {
            rbac.controller()
                .filter(|_| is_local)
                .map(|controller| (controller.identity.clone(), controller.has_known_roles))
        };
        let (identity, has_known_roles) = match rbac.sync_account(self.node, impersonation) {
            SyncAccount::Impersonated(identity, _) if !is_local => {
                return self.unknown(rbac, &format!("{identity} acts on another cluster"));
            }
            SyncAccount::Impersonated(identity, _) => (identity, true),
            SyncAccount::Unmatched(_) if impersonation != Some(Impersonation::Optional) => return Vec::new(),
            SyncAccount::Unknown => return self.unknown(rbac, "its project or its cluster's address is not known"),
            SyncAccount::Controller | SyncAccount::Unmatched(_) => match as_controller() {
                Some(controller) => controller,
                None if is_local && rbac.is_partly_hidden() => {
                    return self.unknown(rbac, "no known binding names Argo CD's controller");
                }
                None if !is_local && rbac.controller().is_some() => {
                    return self.unknown(rbac, "it syncs with another cluster's credentials");
                }
                None => return Vec::new(),
            },
        };
        let mut access = rbac.authorizer().access(&identity);
        // Roles and bindings that the Application itself deploys do not exist yet at its first sync. The controller's
        // do: an Argo CD that manages itself was installed with them.
        let is_controller = rbac.controller().is_some_and(|controller| controller.identity == identity);
        let is_own = |entry: &RbacObject| {
            !is_controller && matches!(&entry.source, RbacSource::Deployed(key) if key == self.application.key())
        };
        access.grants.retain(|grant| !is_own(&grant.binding.entry) && !is_own(&grant.role.entry));
        access.dangling.retain(|binding| !is_own(&binding.entry));
        if !rbac.is_complete() && access.own_grants().next().is_none() && access.dangling.is_empty() {
            return self.unknown(rbac, &format!("no known binding names {identity}"));
        }

        let mut findings = self.missing_verbs(&access, items);
        let may_write = |item: &&SyncedResource| {
            ["create", "patch", "update"].iter().any(|verb| access.allows(&item.request(verb)))
        };
        findings.extend(
            items
                .iter()
                .filter(may_write)
                .filter_map(|item| Some((item.namespace, self.escalation(rbac, &access, item)?))),
        );
        if let Some(namespace) = self.view().destination().namespace() {
            findings.extend(self.namespace_creation(rbac, &access, namespace).map(|finding| (namespace, finding)));
        }
        let caveat = |namespace| match access.dangling_in(namespace).next() {
            _ if rbac.is_complete() => None,
            _ if rbac.is_partly_hidden() => Some("unless a role that cannot be listed grants it".to_owned()),
            Some(binding) => Some(format!("unless {}, which is not in the input, grants it", binding.role)),
            None => (!has_known_roles).then(|| INSTALLATION_MAY_GRANT.to_owned()),
        };
        let hedged = |(namespace, finding): (_, Finding)| match caveat(namespace) {
            Some(caveat) => finding.severity(Severity::Warning).detail(caveat),
            None => finding,
        };
        findings.into_iter().map(hedged).collect()
    }

    /// Checks `CreateNamespace=true`, which has no effect if the Application deploys the Namespace itself.
    fn namespace_creation(&self, rbac: &RbacContext, access: &Access, name: &str) -> Option<Finding> {
        let is_it = |object: &Object| object.is_namespace() && object.name() == name;
        let option =
            self.view().sync_policy().options().iter().find(|option| option.text() == "CreateNamespace=true")?;
        if self.resources.iter().any(is_it) {
            return None;
        }
        let exists = access.grants.iter().any(|grant| grant.namespace() == name)
            || rbac.unmanaged("", "Namespace").into_iter().any(is_it);
        let mut lacking = namespace_requests(self.view(), exists);
        lacking.retain(|request| !access.allows(request));
        let is_fatal = lacking.first()?.verb != "create";
        let (identity, verbs) = (&access.identity, some_of(lacking.iter().map(|request| &request.verb), 3));
        let message =
            format!("{} has `CreateNamespace=true`, and {identity} may not {verbs} Namespace {name}", self.application);
        let finding = self.node.finding(&rules::rbac::FORBIDDEN, option.field(), message);
        let finding = if is_fatal {
            finding.detail("Argo CD says: namespace auto creation failed")
        } else {
            finding.severity(Severity::Warning).detail("the sync fails unless the namespace already exists")
        };
        let finding = finding.cause(Layer::Sync, format!("{identity} may not manage its Namespace"));
        Some(finding.help("remove the option, or grant this:").patch(rules_patch(&lacking)))
    }

    fn unknown(&self, rbac: &RbacContext, why: &str) -> Vec<Finding> {
        let message = format!("cannot tell whether {} may apply its resources: {why}", self.application);
        let finding = self.node.finding(&rules::rbac::UNDETERMINED, "", message);
        let finding = if rbac.is_partly_hidden() {
            finding.help(LIST_EVERYTHING)
        } else {
            finding.severity(Severity::Note).help(rules::rbac::UNDETERMINED.fix)
        };
        vec![finding.cause(Layer::Sync, "the permissions of the syncing account are not known")]
    }

    /// Each finding comes with the namespace of its requests.
    fn missing_verbs<'a>(&self, access: &Access, items: &'a [SyncedResource]) -> Vec<(&'a str, Finding)> {
        let mut groups: IndexMap<MissingVerbs, Vec<&SyncedResource>> = IndexMap::new();
        for item in items {
            let SyncVerbs { mut first, mut later } = item.verbs(self.view());
            // If `patch` is granted for just this object, assume that the object exists, so `create` is not needed.
            let is_adopted = access.granting(&item.request("patch")).any(|grant| {
                !grant.rule.names.is_empty() || (item.namespace.is_empty() && !grant.namespace().is_empty())
            });
            first.retain(|verb| !(access.allows(&item.request(verb)) || (is_adopted && *verb == "create")));
            later.retain(|verb| !access.allows(&item.request(verb)));
            let missing = MissingVerbs {
                resource: item.resource(),
                namespace: item.namespace,
                is_fatal: !first.is_empty(),
                verbs: [first, later].concat(),
            };
            if !missing.verbs.is_empty() {
                groups.entry(missing).or_default().push(item);
            }
        }
        groups
            .iter()
            .filter_map(|(missing, items)| {
                Some((missing.namespace, self.missing_verbs_finding(access, missing, items)?))
            })
            .collect()
    }

    fn missing_verbs_finding(
        &self,
        access: &Access,
        missing: &MissingVerbs,
        items: &[&SyncedResource],
    ) -> Option<Finding> {
        let (first, identity, scope) = (items.first()?, &access.identity, describe_scope(missing.namespace));
        let what = format!("{} {}", first.object.kind_name(), some_of(items.iter().map(|item| item.object.name()), 3));
        let ability = match missing.verbs.as_slice() {
            _ if missing.is_fatal => format!("cannot apply {what}"),
            ["delete"] => format!("can create {what}, but not delete it"),
            [.., "delete"] => format!("can create {what}, but not update or delete it"),
            _ => format!("can create {what}, but not update it"),
        };
        let message = format!(
            "{} {ability}: {identity} lacks {} on {} {scope}",
            self.application,
            some_of(&missing.verbs, 5),
            missing.resource
        );
        let requests: Vec<Action> = missing
            .verbs
            .iter()
            .map(|verb| Action {
                namespace: missing.namespace.into(),
                target: missing.resource.clone(),
                verb: (*verb).into(),
            })
            .collect();
        // A wrong guess at the plural or scope would be a false alarm, unless no rule has the group at all.
        let is_guess = !first.is_known && access.own_grants().any(|grant| grant.rule.has_group(first.object.group()));
        let finding = self
            .finding(&rules::rbac::FORBIDDEN, first.object, message)
            .severity(if missing.is_fatal && !is_guess { Severity::Error } else { Severity::Warning });
        let finding = finding.details(
            (!first.is_known).then_some("the CRD is not in the input, so the plural and the scope are guesses"),
        );
        let finding = finding.cause(Layer::Sync, format!("{identity} may not apply {} {scope}", missing.resource));
        Some(finding.help("let a platform account deploy the resource, or grant this:").patch(rules_patch(&requests)))
    }

    fn escalation(&self, rbac: &RbacContext, access: &Access, item: &SyncedResource) -> Option<Finding> {
        let authorizer = rbac.authorizer();
        let rules_of = |role: &Key| match self
            .resources
            .iter()
            .find(|object| object.key() == role && object.value()["aggregationRule"].is_null())
        {
            Some(own) => Some(crate::kubernetes::rbac::PolicyRule::all_of(own)),
            None => authorizer.role(role).map(|_| authorizer.rules_of(role).into_iter().cloned().collect()),
        };
        let (identity, what) = (&access.identity, format!("{} {}", item.object.kind_name(), item.object.name()));
        let undetermined = |why: String| {
            Some(
                self.finding(
                    &rules::rbac::UNDETERMINED,
                    item.object,
                    format!("cannot tell whether {identity} may apply {what}: {why}"),
                )
                .help(rules::rbac::UNDETERMINED.fix),
            )
        };
        let creates = access.allows(&item.request("create"));
        let Escalation { reason, waiver } = match access.escalation(item.object, item.namespace, creates, rules_of) {
            Ok(escalation) => escalation?,
            Err(error) => return undetermined(error.to_string()),
        };
        let (why, missing) = match reason {
            EscalationReason::NotHeld(permissions) => {
                ("is attempting to grant RBAC permissions not currently held".to_owned(), permissions.reduced().rows())
            }
            EscalationReason::Aggregates => {
                ("must have cluster-admin privileges to use the aggregationRule".to_owned(), Vec::new())
            }
            EscalationReason::RoleNotFound(role) if rbac.is_complete() => {
                (format!("may not bind {role}, which does not exist"), Vec::new())
            }
            EscalationReason::RoleNotFound(role) => return undetermined(format!("{role} is not in the input")),
        };
        let finding = self.finding(
            &rules::rbac::FORBIDDEN,
            item.object,
            format!("{} cannot apply {what}: {identity} {why}", self.application),
        );
        let finding = finding.details(PermissionRow::listing('-', &missing, MOST_ROWS));
        let requests: Vec<Action> = missing.iter().flat_map(PermissionRow::actions).collect();
        let (help, patch) = if missing.is_empty() || missing.len() > MOST_ROWS {
            ("let a platform account deploy it, or bypass the escalation check with this:", rules_patch([&waiver]))
        } else {
            (
                "let a platform account deploy it, or give the account the permissions that the role grants:",
                rules_patch(&requests),
            )
        };
        Some(
            finding
                .cause(Layer::Sync, format!("{identity} may not grant permissions that it does not have"))
                .help(help)
                .patch(patch),
        )
    }
}
