//! Argo CD's checks of an Application's spec.

use crate::argocd::application::spec;
use crate::argocd::project::Flaw;
use crate::argocd::project::lint::Kinds;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::parallel;
use crate::base::rules;
use crate::model::Object;
use crate::plan::Basis;
use crate::workloads::{ApplicationNode, Provenance, Side, kind_of, stated_namespace};

pub fn of_state(side: &Side) -> Vec<Finding> {
    parallel::flat_map(&side.tree().nodes, |node| check(node, side))
}

fn check(node: &ApplicationNode, side: &Side) -> Vec<Finding> {
    let application = &node.application;
    // The schema reports a missing spec or destination.
    if application.spec().as_map().is_none() {
        return Vec::new();
    }
    let flaws = if node.may_be_patched("source") { Vec::new() } else { spec::flaws(application.spec()) };
    let mut findings: Vec<Finding> = flaws.into_iter().map(|flaw| invalid(node, flaw, side)).collect();
    if node.names_its_cluster() && application.spec()["destination"].as_map().is_some() {
        findings.extend(destination(node, side));
    }
    if node.is_from_parent(side.state) {
        findings.extend(side.schemas.check(application));
    }
    findings.extend(missing_namespace(node, side));
    let unreadable = |(field, reason): &(_, String)| {
        node.finding(&rules::application::UNREADABLE_SOURCE, field, reason)
            .help(rules::application::UNREADABLE_SOURCE.fix)
    };
    findings.extend(node.manifests.failures.iter().map(unreadable));
    let tree = side.tree();
    if !tree.argocd_namespaces.contains(&application.key().namespace)
        && tree.projects.ignores_namespace(application.namespace())
    {
        let message = format!(
            "Argo CD ignores it: `application.namespaces` does not cover namespace {}",
            application.namespace()
        );
        findings.push(
            node.finding(&rules::application::IGNORED, "metadata.namespace", message)
                .help(rules::application::IGNORED.fix),
        );
    }
    findings
}

fn missing_namespace(node: &ApplicationNode, side: &Side) -> Option<Finding> {
    let spec = node.application.spec();
    let has_default = !spec["destination"]["namespace"].text().is_empty()
        || spec::sources(spec).iter().any(|(_, source)| !source["kustomize"]["namespace"].text().is_empty());
    let is_homeless = |object: &&Object| {
        stated_namespace(object).is_empty() && side.tree().scopes.is_namespaced(&kind_of(object)) == Some(true)
    };
    let object = node
        .manifests
        .objects
        .iter()
        .filter(|_| !has_default && !node.may_be_patched("destination"))
        .find(is_homeless)?;
    let message = format!("Namespace for {} {} is missing", object.name(), object.kind_name());
    Some(
        node.finding(&rules::application::INVALID, "spec.destination", message)
            .help("set `spec.destination.namespace`"),
    )
}

fn invalid(node: &ApplicationNode, flaw: Flaw, side: &Side) -> Finding {
    let is_blank =
        node.application.value().at(&flaw.field).is_some_and(|source| source["repoURL"].as_str() == Some(""));
    let finding = node.finding(&rules::application::INVALID, flaw.field, flaw.message);
    // The base of a kustomization leaves a URL blank for its overlays, and nothing is about to be applied.
    if is_blank && side.snapshot.basis == Basis::Nothing {
        return finding
            .severity(Severity::Warning)
            .help("`repoURL` is empty; if kustomize fills it in, check the overlay with `-k`");
    }
    finding.help(flaw.help)
}

fn destination(node: &ApplicationNode, side: &Side) -> Option<Finding> {
    let clusters = &side.tree().clusters;
    let cluster = match clusters.resolve(&node.application.spec()["destination"]) {
        Ok(cluster) => cluster,
        Err(unresolved) => {
            return Some(
                node.finding(&rules::application::INVALID, "spec.destination", unresolved.message)
                    .help(unresolved.help),
            );
        }
    };
    let is_listed = side.snapshot.basis == Basis::Server && side.shows_clusters();
    if cluster.is_declared()
        || matches!(node.provenance, Provenance::Template { .. })
        || (clusters.declared().is_empty() && !is_listed)
    {
        return None;
    }
    let (key, given) = cluster.name.map(|name| ("name", name)).or(cluster.server.map(|server| ("server", server)))?;
    let message =
        format!("no cluster {} has the {key} {given}", if is_listed { "of the instance" } else { "that is declared" });
    let finding =
        node.finding(&rules::application::UNKNOWN_CLUSTER, format!("spec.destination.{key}").as_str(), &message);
    Some(finding.help(rules::application::UNKNOWN_CLUSTER.fix).cause(Layer::Object, message))
}
