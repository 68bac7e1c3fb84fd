//! Argo CD's checks of an Application's spec.

use super::World;
use super::project::{Role, Site};
use crate::argocd::application::spec;
use crate::argocd::project::Flaw;
use crate::argocd::project::lint::Kinds;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::parallel;
use crate::base::rules;
use crate::model::Object;
use crate::model::{Kind, Platform};
use crate::plan::Basis;
use crate::workloads::{kind_of, stated_namespace};

pub fn of_state(world: &World) -> Vec<Finding> {
    parallel::flat_map(&world.survey().sites, |site| check(site, world))
}

fn check(site: &Site, world: &World) -> Vec<Finding> {
    let application = &site.application;
    // The schema reports a missing spec or destination.
    if application.spec().as_map().is_none() {
        return Vec::new();
    }
    let flaws = if site.may_be_patched("source") { Vec::new() } else { spec::flaws(application.spec()) };
    let mut findings: Vec<Finding> = flaws.into_iter().map(|flaw| invalid(site, flaw, world)).collect();
    if site.names_its_cluster() && application.spec()["destination"].as_map().is_some() {
        findings.extend(destination(site, world));
    }
    if site.is_from_parent(world.state) {
        findings.extend(world.aids.schemas.check(application));
    }
    findings.extend(missing_namespace(site, world));
    let unreadable = |(field, reason): &(_, String)| {
        site.finding(&rules::application::UNREADABLE_SOURCE, field, reason)
            .help(rules::application::UNREADABLE_SOURCE.fix)
    };
    findings.extend(site.contents.failures.iter().map(unreadable));
    let survey = world.survey();
    if !survey.homes.contains(&application.key().namespace)
        && survey.projects.ignores_namespace(application.namespace())
    {
        let message = format!(
            "Argo CD ignores it: `application.namespaces` does not cover namespace {}",
            application.namespace()
        );
        findings.push(
            site.finding(&rules::application::IGNORED, "metadata.namespace", message)
                .help(rules::application::IGNORED.fix),
        );
    }
    findings
}

fn missing_namespace(site: &Site, world: &World) -> Option<Finding> {
    let spec = site.application.spec();
    let has_default = !spec["destination"]["namespace"].text().is_empty()
        || spec::sources(spec).iter().any(|(_, source)| !source["kustomize"]["namespace"].text().is_empty());
    let is_homeless = |object: &&Object| {
        stated_namespace(object).is_empty() && world.survey().scopes.is_namespaced(&kind_of(object)) == Some(true)
    };
    let object = site
        .contents
        .objects
        .iter()
        .filter(|_| !has_default && !site.may_be_patched("destination"))
        .find(is_homeless)?;
    let message = format!("Namespace for {} {} is missing", object.name(), object.kind_name());
    Some(
        site.finding(&rules::application::INVALID, "spec.destination", message)
            .help("set `spec.destination.namespace`"),
    )
}

fn invalid(site: &Site, flaw: Flaw, world: &World) -> Finding {
    let is_blank =
        site.application.value().at(&flaw.field).is_some_and(|source| source["repoURL"].as_str() == Some(""));
    let finding = site.finding(&rules::application::INVALID, flaw.field, flaw.message);
    // The base of a kustomization leaves a URL blank for its overlays, and nothing is about to be applied.
    if is_blank && world.snapshot.basis == Basis::Nothing {
        return finding
            .severity(Severity::Warning)
            .help("`repoURL` is empty; if kustomize fills it in, check the overlay with `-k`");
    }
    finding.help(flaw.help)
}

fn destination(site: &Site, world: &World) -> Option<Finding> {
    let clusters = &world.survey().clusters;
    let cluster = match clusters.resolve(&site.application.spec()["destination"]) {
        Ok(cluster) => cluster,
        Err(unresolved) => {
            return Some(
                site.finding(&rules::application::INVALID, "spec.destination", unresolved.message)
                    .help(unresolved.help),
            );
        }
    };
    let is_listed = world.snapshot.basis == Basis::Server && world.shows_clusters();
    if cluster.is_declared()
        || matches!(site.role, Role::Template { .. })
        || (clusters.declared().is_empty() && !is_listed)
    {
        return None;
    }
    let (key, given) = cluster.name.map(|name| ("name", name)).or(cluster.server.map(|server| ("server", server)))?;
    let message =
        format!("no cluster {} has the {key} {given}", if is_listed { "of the instance" } else { "that is declared" });
    let finding =
        site.finding(&rules::application::UNKNOWN_CLUSTER, format!("spec.destination.{key}").as_str(), &message);
    Some(finding.help(rules::application::UNKNOWN_CLUSTER.fix).cause(0, message))
}

impl World<'_> {
    /// Whether a cluster that is not in the state does not exist.
    pub(super) fn shows_clusters(&self) -> bool {
        self.snapshot.shows_all(if self.platform() == Platform::Akuity { Kind::Cluster } else { Kind::Secret })
    }
}
