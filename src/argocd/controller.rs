//! Finds the ServiceAccount that Argo CD's application controller runs as.

use std::collections::BTreeMap;

use super::operator::Instance;
use crate::kubernetes::rbac::{Binding, Identity, RbacSource, pod_account};
use crate::model::{Kind, Object};

/// The controller's workload and ServiceAccount in a default installation.
pub const DEFAULT_NAME: &str = "argocd-application-controller";

#[derive(Clone, Debug)]
pub struct Controller {
    pub identity: Identity,
    /// The object through which the controller was found.
    pub evidence: Object,
    /// Whether the roles of its installation are among the objects. If not, it may have more permissions.
    pub has_known_roles: bool,
}

/// The controller of each Argo CD that the objects show. A workload without a namespace is in `argocd_namespace`.
pub fn find<'a>(
    instances: impl Iterator<Item = Instance<'a>>,
    workloads: &[&Object],
    service_accounts: impl Iterator<Item = &'a Object>,
    bindings: &[Binding],
    argocd_namespace: &str,
) -> Vec<Controller> {
    let mut found: BTreeMap<Identity, Controller> = BTreeMap::new();
    let mut add = |identity: Identity, evidence: &Object, has_known_roles| {
        let controller = Controller { identity: identity.clone(), evidence: evidence.clone(), has_known_roles };
        found.entry(identity).or_insert(controller).has_known_roles |= has_known_roles;
    };
    for instance in instances {
        add(Identity::account(instance.0.namespace(), &instance.account()), instance.0, !instance.has_custom_role());
    }
    for workload in workloads.iter().filter(|workload| is_controller_workload(workload)) {
        let namespace = Some(workload.namespace()).filter(|given| !given.is_empty()).unwrap_or(argocd_namespace);
        add(Identity::account(namespace, pod_account(workload)), workload, false);
    }
    for account in service_accounts.filter(|account| is_controller_name(account.name())) {
        add(Identity::account(account.namespace(), account.name()), account, false);
    }
    for binding in bindings {
        for (_, principal) in &binding.subjects {
            let Some((_, name)) = principal.as_account().filter(|(_, name)| is_controller_name(name)) else { continue };
            // An installation's own ClusterRoleBinding has the name of the ServiceAccount.
            let object = &binding.entry.object;
            let is_own = object.kind() == Kind::ClusterRoleBinding && object.name() == name;
            let evidence = if let RbacSource::Operator(instance) = &binding.entry.source { instance } else { object };
            add(Identity::of(principal), evidence, is_own);
        }
    }
    found.into_values().collect()
}

fn is_controller_name(name: &str) -> bool {
    name.ends_with("-application-controller") && name.contains("argo")
}

fn is_controller_workload(workload: &Object) -> bool {
    let label = |key: &str| workload.labels()[key].text();
    is_controller_name(workload.name())
        || label("app.kubernetes.io/name") == DEFAULT_NAME
        || (label("app.kubernetes.io/component") == "application-controller"
            && label("app.kubernetes.io/part-of") == "argocd")
}
