//! Reads a cluster for the `rbac` commands, each of which lists only the kinds that it needs.

use anyhow::Context;

use super::client::Client;
use super::error::ApiError;
use super::list::{Detail, Listing};
use crate::argocd::settings::controller_namespace;
use crate::base::diagnostic::Finding;
use crate::base::rules;
use crate::kubernetes::flux::FLUX_KINDS;
use crate::kubernetes::rbac::{RBAC_GROUP, RBAC_KINDS};
use crate::model::{Catalog, InstanceScope, Kind, Object, State};
use crate::plan::{Basis, Snapshot};

/// How much to read. Each level includes the levels before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Roles and bindings.
    Roles,
    /// Argo CD's settings and clusters.
    Instance,
    /// AppProjects, Applications and Flux's resources, which name the ServiceAccounts that manifests are applied as.
    Reconcilers,
}

/// Newest first. A cluster serves one of them.
const FLUX_VERSIONS: [&str; 6] = ["v1", "v2", "v1beta2", "v2beta2", "v2beta1", "v1beta1"];

struct Reader<'a> {
    client: &'a Client,
    catalog: &'a Catalog,
    snapshot: Snapshot,
}

pub fn read(
    client: &Client,
    scope: &InstanceScope,
    depth: Depth,
    input: &State,
) -> anyhow::Result<(Snapshot, Catalog)> {
    // The RBAC that the operator creates for an `ArgoCD` in the input also depends on the live `ArgoCD`.
    let has_operator = input.of_kind(Kind::OperatorInstance).next().is_some();
    let catalog = client.discover().context("cannot read the cluster's API discovery")?;
    let mut reader =
        Reader { client, catalog: &catalog, snapshot: Snapshot::new(scope.clone(), Basis::Server, State::default()) };
    let of = |kind| Listing { detail: Detail::Manifest, ..Listing::of(kind) };
    for kind in RBAC_KINDS {
        reader.read(&of(kind));
    }
    if has_operator || depth >= Depth::Instance {
        reader.read(&of(Kind::OperatorInstance));
    }
    if has_operator {
        let labels = "argocd.argoproj.io/managed-by";
        reader.read(&Listing { api_version: "v1", kind: "Namespace", plural: "namespaces", labels, ..of(Kind::Other) });
    }
    if depth == Depth::Roles {
        return Ok((reader.snapshot, catalog));
    }
    let settings = |namespace| Listing { namespace, fields: "metadata.name=argocd-cm", ..of(Kind::ConfigMap) };
    reader.read(&settings(&scope.namespace));
    let known: Vec<Object> = input.iter().cloned().collect();
    let argocd_namespace = InstanceScope::kube(controller_namespace(&reader.snapshot.state, &known, scope));
    if argocd_namespace.namespace != scope.namespace {
        reader.snapshot.scope = argocd_namespace.clone();
        reader.read(&settings(&argocd_namespace.namespace));
    }
    let in_argocd_namespace = |kind| Listing { namespace: &argocd_namespace.namespace, ..of(kind) };
    reader.read_if_allowed(
        &Listing { labels: "argocd.argoproj.io/secret-type=cluster", ..in_argocd_namespace(Kind::Secret) },
        "cluster Secrets cannot be listed, so the names and `namespaces` of the clusters are unknown",
    );
    for (kind, plural) in [("StatefulSet", "statefulsets"), ("Deployment", "deployments")] {
        let labels = "app.kubernetes.io/component=application-controller";
        reader.read_if_allowed(
            &Listing { api_version: "apps/v1", kind, plural, labels, ..in_argocd_namespace(Kind::Other) },
            &format!("{plural} cannot be listed, so Argo CD's controller is identified only by the name of its ServiceAccount"),
        );
    }
    if depth >= Depth::Reconcilers {
        reader.read(&in_argocd_namespace(Kind::AppProject));
        reader.read(&of(Kind::Application));
        for (group, kind, controller) in FLUX_KINDS {
            reader.read_flux(group, kind, controller);
        }
    }
    Ok((reader.snapshot, catalog))
}

impl Reader<'_> {
    fn try_read(&mut self, listing: &Listing) -> Result<(), ApiError> {
        for object in self.client.list(listing, &self.snapshot.scope)? {
            if object.kind() == Kind::Other {
                self.snapshot.context.insert(object);
            } else {
                self.snapshot.state.insert(object);
            }
        }
        Ok(())
    }

    /// A kind that the cluster does not serve has no objects.
    fn read(&mut self, listing: &Listing) {
        let group = listing.api_version.split_once('/').map_or("", |(group, _)| group);
        if self.catalog.find(group, listing.kind).is_some() || group == RBAC_GROUP {
            let failure = self.try_read(listing).err();
            self.snapshot.findings.extend(failure.map(|failure| unread(listing.plural, &failure.to_string())));
        }
    }

    /// For kinds that an auditor may not be allowed to list. A failure does not stop the command.
    fn read_if_allowed(&mut self, listing: &Listing, consequence: &str) {
        if let Err(failure) = self.try_read(listing) {
            let finding = Finding::new(&rules::rbac::UNDETERMINED, consequence).detail(failure.to_string());
            self.snapshot
                .findings
                .push(finding.help("pass them as files with -f; a cluster Secret does not need its credentials"));
        }
    }

    fn read_flux(&mut self, group: &str, kind: &str, controller: &str) {
        let Some(resource) = self.catalog.find(group, kind) else { return };
        let any = || Listing { detail: Detail::Manifest, ..Listing::of(Kind::Other) };
        let fields = format!("metadata.name={controller}");
        let labels = format!("app.kubernetes.io/component={controller}");
        let deployments = || Listing { api_version: "apps/v1", kind: "Deployment", plural: "deployments", ..any() };
        self.read(&Listing { fields: &fields, ..deployments() });
        self.read(&Listing { labels: &labels, ..deployments() });
        let mut attempts = FLUX_VERSIONS.iter().map(|version| {
            self.try_read(&Listing {
                api_version: &format!("{group}/{version}"),
                kind,
                plural: &resource.plural,
                ..any()
            })
        });
        let reason = match attempts.find(|attempt| !attempt.as_ref().is_err_and(|failure| failure.is_not_found())) {
            Some(Ok(())) => return,
            Some(Err(failure)) => failure.to_string(),
            None => format!("none of the versions {} is served", FLUX_VERSIONS.join(", ")),
        };
        self.snapshot.findings.push(unread(&resource.plural, &reason));
    }
}

fn unread(plural: &str, reason: &str) -> Finding {
    Finding::new(&rules::rbac::UNREAD, format!("cannot list {plural}, so the question cannot be answered"))
        .detail(reason)
        .help(rules::rbac::UNREAD.fix)
}
