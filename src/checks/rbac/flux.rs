//! The accounts that Flux applies Kustomizations and HelmReleases as.

use super::RbacContext;
use super::reconcilers::{Duty, Roster};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::value::FieldPath;
use crate::kubernetes::flux::FLUX_KINDS;
use crate::kubernetes::rbac::{Identity, pod_account};
use crate::model::Object;

const FLAG: &str = "--default-service-account";
pub const USUAL_NAMESPACE: &str = "flux-system";

struct Controller<'a> {
    name: &'static str,
    identity: Identity,
    deployment: Option<&'a Object>,
    /// Empty if there is none.
    fallback: &'a str,
}

/// `fallback` stands in for the controllers' flag.
pub fn enrol(rbac: &RbacContext, fallback: Option<&str>, roster: &mut Roster) {
    let deployments = rbac.foreign("apps", "Deployment");
    for (group, kind, name) in FLUX_KINDS {
        let is_it = |deployment: &&Object| {
            deployment.name() == name || deployment.labels()["app.kubernetes.io/component"].text() == name
        };
        // Of several shards or copies, one without a fallback decides.
        let has_fallback = |deployment: &&Object| flag_value(deployment).is_some_and(|account| !account.is_empty());
        let deployment = deployments.iter().copied().filter(is_it).min_by_key(has_fallback);
        let namespace = deployment.map(Object::namespace).filter(|given| !given.is_empty()).unwrap_or(USUAL_NAMESPACE);
        let controller = Controller {
            name,
            identity: Identity::account(namespace, deployment.map_or(name, pod_account)),
            deployment,
            fallback: fallback.or_else(|| deployment.and_then(flag_value)).unwrap_or_default(),
        };
        let binding = rbac.authorizer().bindings_naming(&controller.identity.principal).next();
        if let Some(evidence) = deployment.or(binding.map(|binding| &binding.entry.object)) {
            roster.add(controller.identity.clone(), Duty::Controller, evidence, FieldPath::root());
        }
        let mut has_tenants = false;
        for resource in rbac.foreign(group, kind) {
            has_tenants |= controller.enrol(rbac, resource, roster);
        }
        if let Some(deployment) = deployment.filter(|_| has_tenants && controller.fallback.is_empty()) {
            let message = format!(
                "{name} has no {FLAG}, so a tenant who leaves out `serviceAccountName` gets the controller's permissions"
            );
            let finding = deployment.finding(&rules::rbac::FALLBACK_ACCOUNT, "spec.template.spec.containers", message);
            roster
                .findings
                .push(finding.severity(Severity::Warning).help(format!("add `{FLAG}=default` to its `args`")));
        }
    }
}

/// The last one counts, as for any Go flag.
fn flag_value(deployment: &Object) -> Option<&str> {
    let containers = deployment.spec()["template"]["spec"]["containers"].items();
    let words: Vec<&str> = containers
        .iter()
        .flat_map(|container| container["command"].strings().chain(container["args"].strings()))
        .collect();
    words.iter().enumerate().rev().find_map(|(index, word)| match word.strip_prefix(FLAG)? {
        "" => words.get(index + 1).copied(),
        rest => rest.strip_prefix('='),
    })
}

impl Controller<'_> {
    /// Returns whether the resource is a tenant's.
    fn enrol(&self, rbac: &RbacContext, resource: &Object, roster: &mut Roster) -> bool {
        let namespace = resource.namespace();
        if namespace.is_empty() {
            let message = format!("{resource} states no namespace, so its account is not known");
            roster.findings.push(
                resource
                    .finding(&rules::rbac::UNDETERMINED, "", message)
                    .help("set `metadata.namespace`, or read the overlay with `-k`"),
            );
            return false;
        }
        let is_remote = !resource.spec()["kubeConfig"].is_null();
        let named = resource.spec()["serviceAccountName"].text();
        let fallback = (!self.fallback.is_empty()).then(|| Identity::account(namespace, self.fallback));
        let identity = match (named, &fallback) {
            ("", Some(fallback)) => fallback.clone(),
            ("", None) => self.identity.clone(),
            _ => Identity::account(namespace, named),
        };
        // Falling back on the platform's account does not make a resource the platform's.
        let is_platform = roster.platform.has_namespace(namespace)
            || (roster.platform.has(&identity) && identity.namespace() == Some(namespace));
        if !named.is_empty() {
            let duty = if identity == self.identity { Duty::Controller } else { Duty::Tenant };
            roster.add(identity, duty, resource, "spec.serviceAccountName".into()).is_remote &= is_remote;
        } else if is_remote && fallback.is_none() {
            let message =
                format!("{resource} is applied with the credentials of its `kubeConfig`, which are not audited");
            roster.report(
                resource
                    .finding(&rules::rbac::UNDETERMINED, "spec.kubeConfig", message)
                    .help("audit that cluster, with `--as`"),
                is_platform,
            );
        } else {
            let access = rbac.authorizer().access(&identity);
            let is_powerless = fallback.is_some()
                && access.own_grants().next().is_none()
                && (rbac.is_complete() || access.dangling.is_empty());
            roster.report(self.no_account(resource, &identity, is_powerless), is_platform);
            roster.add(
                identity,
                if fallback.is_some() { Duty::Fallback } else { Duty::Controller },
                resource,
                FieldPath::root(),
            );
        }
        if let Some(fallback) = fallback.filter(|_| !is_platform && !is_remote) {
            let evidence = self.deployment.unwrap_or(resource);
            roster.add(fallback, Duty::Fallback, evidence, FieldPath::root()).is_fallback = true;
        }
        !is_platform
    }

    fn no_account(&self, resource: &Object, identity: &Identity, is_powerless: bool) -> Finding {
        let message = format!("{resource} names no account, so it is applied as {identity}");
        let finding = resource.finding(&rules::rbac::NO_SERVICE_ACCOUNT, "spec", message);
        let help = format!(
            "set `spec.serviceAccountName`; if this is the platform's own path, pass `--platform {}`",
            resource.namespace()
        );
        match self.deployment {
            _ if is_powerless => finding
                .severity(Severity::Warning)
                .detail("nothing in view gives that account any permission, so it fails"),
            None if self.fallback.is_empty() => {
                finding.detail(format!("{} is not in view; if it has {FLAG}, pass that flag here too", self.name))
            }
            _ => finding,
        }
        .help(help)
    }
}
