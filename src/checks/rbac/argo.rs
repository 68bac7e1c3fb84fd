//! The accounts that Argo CD syncs as.

use std::collections::{BTreeMap, BTreeSet};

use super::RbacContext;
use super::reconcilers::{Duty, PlatformPath, Roster, pod_account};
use crate::argocd::clusters::IN_CLUSTER_SERVER;
use crate::argocd::project::{Place, Project};
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::base::value::{FieldPath, Str, Value, value};
use crate::base::wording::some_of;
use crate::checks::operator;
use crate::kubernetes::rbac::{Identity, Principal, RbacSource};
use crate::lang::go::glob::{Glob, is_literal};
use crate::lang::yaml;
use crate::model::{Kind, Object};
use crate::workloads::ApplicationNode;

const CONTROLLER: &str = "argocd-application-controller";
const IMPERSONATION: &str = "application.sync.impersonation.enabled";
const ENFORCED: &str = "application.sync.impersonation.enforced";

/// Argo CD's application controller.
#[derive(Clone, Debug)]
pub struct Controller {
    pub identity: Identity,
    /// What shows that it exists.
    pub evidence: Object,
    /// Whether its installation is in view. If only a binding names it, it may well hold more.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Impersonation {
    Off,
    /// Without a matching account, the controller's own is used.
    Optional,
    Enforced,
}

/// Whose permissions an Application's sync has.
pub enum Syncer<'a> {
    Controller,
    Account(Identity, &'a Place),
    /// Impersonation is on, and this project has no account for the destination.
    Unmatched(&'a Project),
    /// The project, or the cluster's address, is not known.
    Unknown,
}

impl RbacContext<'_> {
    pub(super) fn controllers(&self) -> &[Controller] {
        self.controllers.get_or_init(|| {
            let mut found: BTreeMap<Identity, Controller> = BTreeMap::new();
            let mut add = |identity: Identity, evidence: &Object, is_whole| {
                let controller = Controller { identity: identity.clone(), evidence: evidence.clone(), is_whole };
                found.entry(identity).or_insert(controller).is_whole |= is_whole;
            };
            for instance in operator::instances(self.side) {
                add(
                    Identity::account(instance.0.namespace(), &instance.account()),
                    instance.0,
                    !instance.has_custom_role(),
                );
            }
            let is_controller = |name: &str| name.ends_with("-application-controller") && name.contains("argo");
            for workload in [self.foreign("apps", "StatefulSet"), self.foreign("apps", "Deployment")].concat() {
                let label = |key: &str| workload.labels()[format!("app.kubernetes.io/{key}").as_str()].text();
                if is_controller(workload.name())
                    || label("name") == CONTROLLER
                    || (label("component"), label("part-of")) == ("application-controller", "argocd")
                {
                    let namespace =
                        Some(workload.namespace()).filter(|given| !given.is_empty()).unwrap_or(&self.argocd_namespace);
                    add(Identity::account(namespace, pod_account(workload)), workload, false);
                }
            }
            for account in self.of_kind(Kind::ServiceAccount).filter(|account| is_controller(account.name())) {
                add(Identity::account(account.namespace(), account.name()), account, false);
            }
            for binding in if self.has_rbac() { self.authorizer().bindings() } else { &[] } {
                for (_, principal) in &binding.subjects {
                    let Some((_, name)) = principal.as_account().filter(|(_, name)| is_controller(name)) else {
                        continue;
                    };
                    // The binding that an installation brings has the name of the account.
                    let object = &binding.entry.object;
                    let is_own = object.kind() == Kind::ClusterRoleBinding && object.name() == name;
                    let evidence =
                        if let RbacSource::Operator(instance) = &binding.entry.source { instance } else { object };
                    add(Identity::of(principal), evidence, is_own);
                }
            }
            let complete = |controller: Controller| Controller {
                is_whole: controller.is_whole || self.is_complete(),
                ..controller
            };
            found.into_values().map(complete).collect()
        })
    }

    /// The controller of the instance at hand.
    pub(super) fn controller(&self) -> Option<&Controller> {
        let is_bound = |controller: &&Controller| {
            self.authorizer().bindings_naming(&controller.identity.principal).next().is_some()
        };
        let mut in_argocd_namespace = self
            .controllers()
            .iter()
            .filter(|controller| controller.identity.namespace() == Some(&self.argocd_namespace));
        let only = || self.controllers().first().filter(|_| self.controllers().len() == 1 && !self.is_complete());
        in_argocd_namespace.clone().find(is_bound).or_else(|| in_argocd_namespace.next()).or_else(only)
    }

    /// `None` if argocd-cm is not known.
    pub(super) fn impersonation(&self) -> Option<Impersonation> {
        let settings = self.settings()?;
        Some(match (settings.data()[IMPERSONATION].text(), settings.data()[ENFORCED].text()) {
            ("true", "false") => Impersonation::Optional,
            ("true", _) => Impersonation::Enforced,
            _ => Impersonation::Off,
        })
    }

    /// The address of an Application's cluster, if that is known.
    pub(super) fn server_of(&self, node: &ApplicationNode) -> Option<Str> {
        self.tree().cluster_of(node)?.server
    }

    /// Without argocd-cm, a project that names accounts is taken to mean them.
    pub(super) fn syncer(&self, node: &ApplicationNode, impersonation: Option<Impersonation>) -> Syncer<'_> {
        let (application, project) = (&node.application, self.tree().project_of(node));
        let is_known = |project: &&Project| {
            self.side.configuration().contains(project.object.key()) || self.side.snapshot.shows_all(Kind::AppProject)
        };
        let project = project.filter(is_known);
        let names_accounts = project.is_some_and(|project| !project.service_accounts.is_empty());
        if impersonation.map_or(!names_accounts, |setting| setting == Impersonation::Off) {
            return Syncer::Controller;
        }
        let is_settled = node.is_settled(&application.spec()["destination"]);
        let (Some(project), Some(server)) = (project.filter(|_| is_settled), self.server_of(node)) else {
            return Syncer::Unknown;
        };
        let namespace = application.spec()["destination"]["namespace"].text();
        let matches = |entry: &Value, key: &str, text: &str| Glob::new(entry[key].text()).matches(text);
        match project
            .service_accounts
            .iter()
            .find(|(entry, _)| matches(entry, "server", &server) && matches(entry, "namespace", namespace))
        {
            Some((entry, place)) => {
                let namespace = if namespace.is_empty() { application.namespace() } else { namespace };
                Syncer::Account(account_of(entry, namespace), place)
            }
            None => Syncer::Unmatched(project),
        }
    }
}

/// An entry's account is `NAMESPACE:NAME`, or a name in the destination's namespace.
fn account_of(entry: &Value, namespace: &str) -> Identity {
    let account = entry["defaultServiceAccount"].text();
    let (namespace, name) = account.split_once(':').unwrap_or((namespace, account));
    Identity::account(namespace, name)
}

pub fn no_account(node: &ApplicationNode, project: &Project, server: &str, is_enforced: bool) -> Finding {
    let application = &node.application;
    let namespace = application.spec()["destination"]["namespace"].text();
    let outcome = if is_enforced { "its sync fails" } else { "it syncs with the controller's permissions" };
    let message =
        format!("project {} has no account for the destination of {application}, so {outcome}", project.name());
    let entry = value!({"server": server, "namespace": namespace, "defaultServiceAccount": "ACCOUNT"});
    node.finding(&rules::rbac::NO_SERVICE_ACCOUNT, "spec.destination", message)
        .cause(Layer::Sync, format!("project {} lacks an entry in destinationServiceAccounts", project.name()))
        .help(format!("add to `spec.destinationServiceAccounts` of AppProject {}:", project.name()))
        .patch(yaml::write(&value!([entry])))
}

pub fn enrol(rbac: &RbacContext, roster: &mut Roster) {
    for controller in rbac.controllers() {
        roster.add(controller.identity.clone(), Duty::Controller, &controller.evidence, FieldPath::root());
    }
    let (impersonation, tree) = (rbac.impersonation(), rbac.tree());
    let projects = tree.projects.names().filter_map(|name| tree.projects.get(name));
    for project in projects.filter(|project| !project.service_accounts.is_empty()) {
        if impersonation == Some(Impersonation::Off) {
            let message = format!(
                "impersonation is off, so every sync of project {} has the controller's permissions",
                project.name()
            );
            let finding =
                project.object.finding(&rules::rbac::IMPERSONATION_OFF, "spec.destinationServiceAccounts", message);
            roster.findings.push(finding.help(rules::rbac::IMPERSONATION_OFF.fix));
        } else if impersonation.is_none() {
            let message = format!("argocd-cm is not in view, so project {} may not use its accounts", project.name());
            let finding =
                project.object.finding(&rules::rbac::UNDETERMINED, "spec.destinationServiceAccounts", message);
            roster.findings.push(finding.help(format!("add argocd-cm, which must set `{IMPERSONATION}: \"true\"`")));
        }
        for (entry, place) in &project.service_accounts {
            let is_remote = !Glob::new(entry["server"].text()).matches(IN_CLUSTER_SERVER);
            for identity in possible_accounts(rbac, project, entry) {
                roster.findings.extend(borrowed_account(&roster.platform, project.name(), &identity, place));
                roster.add(identity, Duty::Tenant, &place.object, place.field.clone()).is_remote &= is_remote;
            }
        }
    }
    let mut unknown = Vec::new();
    let mut unscoped: BTreeMap<(&str, bool), Vec<&ApplicationNode>> = BTreeMap::new();
    for node in &tree.nodes {
        let (application, server) = (&node.application, rbac.server_of(node).unwrap_or_default());
        match rbac.syncer(node, impersonation) {
            Syncer::Account(identity, place) => {
                if !roster.reconcilers.contains_key(&identity) {
                    let project = application.spec()["project"].text();
                    roster.findings.extend(borrowed_account(&roster.platform, project, &identity, place));
                }
                roster.add(identity, Duty::Tenant, &place.object, place.field.clone()).is_remote &=
                    server != IN_CLUSTER_SERVER;
            }
            Syncer::Unmatched(project) => {
                let is_enforced = impersonation != Some(Impersonation::Optional);
                let finding = no_account(node, project, &server, is_enforced);
                roster.report(finding, !is_enforced && roster.platform.has_application(application));
            }
            Syncer::Controller => {
                let key = (application.spec()["project"].text(), roster.platform.has_application(application));
                unscoped.entry(key).or_default().push(node);
            }
            Syncer::Unknown => unknown.push(node),
        }
    }
    if let Some(first) = unknown.first() {
        let message = format!("who syncs {} is not known", some_of(unknown.iter().map(|node| node.label()), 3));
        let help = "add the AppProject, and the Secret of a cluster that is given by name";
        roster.findings.push(first.finding(&rules::rbac::UNDETERMINED, "spec.destination", message).help(help));
    }
    if let Some(node) = tree.nodes.first().filter(|_| !unscoped.is_empty() && rbac.controllers().is_empty()) {
        roster.add(
            Identity::account(&rbac.argocd_namespace, CONTROLLER),
            Duty::Controller,
            node.set().unwrap_or(&node.application),
            FieldPath::root(),
        );
    }
    for ((name, is_platform), nodes) in unscoped {
        // A project that does name accounts has had its finding above.
        if tree.projects.get(name).is_none_or(|project| project.service_accounts.is_empty()) {
            roster.report(unscoped_project(name, &nodes), is_platform);
        }
    }
}

/// What the platform's account holds is accepted, so a project that syncs as it must be the platform's too.
fn borrowed_account(platform: &PlatformPath, project: &str, identity: &Identity, place: &Place) -> Option<Finding> {
    (platform.has(identity) && !platform.has_project(project)).then(|| {
        let message = format!("project {project} syncs as {identity}, which is the platform's");
        place.object.finding(&rules::rbac::ESCALATION, &place.field, message).help(format!(
            "give the project an account of its own; if it is the platform's, pass `--platform-project {project}`"
        ))
    })
}

/// That is how Argo CD comes, so it only warns. But to accept the controller must not accept all who use it.
fn unscoped_project(name: &str, nodes: &[&ApplicationNode]) -> Finding {
    let applications = some_of(nodes.iter().map(|node| node.label()), 3);
    let message = format!("project {name} names no account, so Argo CD's own credentials apply {applications}");
    nodes[0].finding(&rules::rbac::NO_SERVICE_ACCOUNT, "spec.project", message).severity(Severity::Warning).help(
        format!(
            "give the project `destinationServiceAccounts` and set `{IMPERSONATION}` in argocd-cm; \
         if it is the platform's own, pass `--platform-project {name}`"
        ),
    )
}

/// An entry with a pattern stands for an account in each namespace that the project names, or in
/// which a binding names such an account.
fn possible_accounts(rbac: &RbacContext, project: &Project, entry: &Value) -> BTreeSet<Identity> {
    let (account, pattern) = (entry["defaultServiceAccount"].text(), entry["namespace"].text());
    if account.contains(':') || (is_literal(pattern) && !pattern.is_empty()) {
        return BTreeSet::from([account_of(entry, pattern)]);
    }
    let destinations =
        project.object.spec()["destinations"].items().iter().map(|destination| destination["namespace"].text());
    let permitted: Vec<Glob> =
        destinations.clone().map(|text| Glob::new(if text.starts_with('!') { "*" } else { text })).collect();
    let bound = rbac.authorizer().principals().filter_map(Principal::as_account).filter(|(_, name)| *name == account);
    let bound = bound
        .map(|(namespace, _)| namespace)
        .filter(|namespace| permitted.is_empty() || permitted.iter().any(|glob| glob.matches(namespace)));
    let named =
        destinations.filter(|namespace| is_literal(namespace) && !namespace.is_empty() && !namespace.starts_with('!'));
    let pattern = Glob::new(pattern);
    named
        .chain(bound)
        .filter(|namespace| pattern.matches(namespace))
        .map(|namespace| account_of(entry, namespace))
        .collect()
}
