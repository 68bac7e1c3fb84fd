//! Finds the ServiceAccounts of Argo CD's components, as its manifests, its Helm chart and its operator name them.

use crate::kubernetes::rbac::{Binding, Identity, RbacSource, pod_account};
use crate::model::Object;

const COMPONENTS: [&str; 10] = [
    "server",
    "repo-server",
    "commit-server",
    "dex-server",
    "notifications-controller",
    "redis",
    "redis-ha",
    "redis-ha-haproxy",
    "redis-secret-init",
    "image-updater",
];

/// Each account with the object that shows it, the best evidence first. An account may come more than once.
pub fn find<'a>(
    workloads: &[&Object],
    service_accounts: impl Iterator<Item = &'a Object>,
    bindings: &[Binding],
    argocd_namespace: &str,
) -> Vec<(Identity, Object)> {
    let is_component = |object: &&Object| is_labelled(object) || is_component_name(object.name());
    let mut found = Vec::new();
    for workload in workloads.iter().copied().filter(is_component) {
        let namespace = Some(workload.namespace()).filter(|given| !given.is_empty()).unwrap_or(argocd_namespace);
        found.push((Identity::account(namespace, pod_account(workload)), workload.clone()));
    }
    for account in service_accounts.filter(is_component) {
        found.push((Identity::account(account.namespace(), account.name()), account.clone()));
    }
    for Binding { entry, subjects, .. } in bindings {
        let evidence = if let RbacSource::Operator(instance) = &entry.source { instance } else { &entry.object };
        for (_, principal) in subjects {
            if principal.as_account().is_some_and(|(_, name)| is_labelled(&entry.object) || is_component_name(name)) {
                found.push((Identity::of(principal), evidence.clone()));
            }
        }
    }
    found
}

fn is_labelled(object: &Object) -> bool {
    object.labels()["app.kubernetes.io/part-of"].text().starts_with("argocd")
}

/// Argo Workflows has an `argo-server` too, so the name must say Argo CD.
fn is_component_name(name: &str) -> bool {
    let is_component = |product: &str| {
        let rest = name.rsplit_once(product).map(|(_, rest)| rest);
        rest.is_some_and(|rest| COMPONENTS.contains(&rest) || rest.starts_with("image-updater"))
    };
    name.ends_with("-applicationset-controller") || ["argocd-", "argo-cd-"].into_iter().any(is_component)
}
