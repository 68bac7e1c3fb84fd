//! Says, once for a whole change, which gates could not be tried.

use std::collections::HashSet;

use super::refusals::creates_namespace;
use super::{Role, Site};
use crate::checks::Review;
use crate::diagnostic::rules::project as rules;
use crate::diagnostic::{Finding, Severity};
use crate::model::Object;
use crate::project::{Endpoint, Project, ResourceKind};
use crate::wording::{closest, count, some_of};

const NAMES_SHOWN: usize = 20;

pub fn of_change(review: &Review) -> Vec<Finding> {
    let survey = review.after.survey();
    let changed: HashSet<_> = review.plan.changes.iter().map(|change| change.key()).collect();
    let is_concerned = |site: &Site, project: &Project| {
        matches!(site.role, Role::Child)
            || [&site.application, &project.object]
                .into_iter()
                .chain(site.set())
                .any(|object| changed.contains(object.key()))
    };
    let concerned: Vec<(&Site, &Project, Endpoint)> = (survey.sites.iter())
        .filter_map(|site| {
            Some((
                site,
                survey.project_of(site).filter(|project| is_concerned(site, project))?,
                survey.cluster_of(site)?,
            ))
        })
        .collect();
    let mut findings = unknown_names(review);
    findings.extend(resources(&concerned));
    findings.extend(namespaces(&concerned, review));
    findings
}

fn resources(concerned: &[(&Site, &Project, Endpoint)]) -> Option<Finding> {
    let unseen = concerned
        .iter()
        .filter(|(site, project, cluster)| !site.contents.is_complete && !project.permits_every_resource(cluster));
    let sites: Vec<&Site> = unseen.map(|(site, ..)| *site).collect();
    let message = format!(
        "the resources of {} were not seen, so their kinds and namespaces were not checked: {}",
        count(sites.len(), "Application"),
        names(&sites)
    );
    (!sites.is_empty()).then(|| Finding::new(&rules::UNSEEN, message).help(rules::UNSEEN.fix))
}

/// `CreateNamespace=true` needs the kind Namespace only while the namespace is missing.
fn namespaces(concerned: &[(&Site, &Project, Endpoint)], review: &Review) -> Option<Finding> {
    let survey = review.after.survey();
    let deployed = survey.sites.iter().flat_map(|site| &site.contents.objects);
    let objects = review.snapshot.context.iter().chain(review.after.others).chain(deployed);
    let existing: HashSet<&str> = (objects.filter(|object| object.kind_name() == "Namespace").map(Object::name))
        .chain(["default", "kube-system", "kube-public", &review.after.scope().namespace])
        .collect();
    let kind = ResourceKind::new("", "Namespace");
    let at_risk = concerned.iter().filter(|(site, project, _)| {
        let spec = site.application.spec();
        let namespace = spec["destination"]["namespace"].text();
        creates_namespace(site)
            && spec["syncPolicy"]["managedNamespaceMetadata"].is_null()
            && !existing.contains(namespace)
            && project.resource(&kind, namespace, false).is_refused()
            && (site.is_settled(&spec["destination"]["namespace"]) || project.opening_for(&kind).is_none())
    });
    let sites: Vec<&Site> = at_risk.map(|(site, ..)| *site).collect();
    let message = "CreateNamespace=true fails if the namespace is missing: the project does not permit creating it";
    let finding =
        sites.first()?.finding(&rules::UNDETERMINED, "spec.syncPolicy.syncOptions", message).severity(Severity::Note);
    let finding = finding.details(
        (sites.len() > 1).then(|| format!("this is so for {}: {}", count(sites.len(), "Application"), names(&sites))),
    );
    Some(
        finding
            .help("create the namespace beforehand, or add `{group: '', kind: Namespace}` to clusterResourceWhitelist"),
    )
}

fn names(sites: &[&Site]) -> String {
    let shown: Vec<String> = sites.iter().take(NAMES_SHOWN).map(|site| site.label()).collect();
    some_of(shown.iter().map(String::as_str).chain(std::iter::repeat_n("", sites.len() - shown.len())), NAMES_SHOWN)
}

fn unknown_names(review: &Review) -> Vec<Finding> {
    let applications = || review.after.survey().sites.iter().map(|site| &site.application);
    let mut unused: std::collections::BTreeSet<&str> = review.after.aids.deployments.rendered_names().collect();
    for application in applications().take(if unused.is_empty() { 0 } else { usize::MAX }) {
        unused.remove(application.name());
        unused.remove(format!("{}/{}", application.namespace(), application.name()).as_str());
    }
    let finding = |name: &str| {
        let help = closest(name, applications().map(Object::name)).map(|meant| format!("did you mean `{meant}`?"));
        Finding::new(&rules::UNUSED_RENDERED, format!("--rendered names {name}, and there is no such Application"))
            .help(help.as_deref().unwrap_or(rules::UNUSED_RENDERED.fix))
    };
    unused.into_iter().map(finding).collect()
}
