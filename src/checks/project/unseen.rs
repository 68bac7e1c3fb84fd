//! Says, once for a whole change, which gates could not be tried.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::refusals::creates_namespace;
use super::{Role, Site};
use crate::argocd::clusters::Endpoint;
use crate::argocd::project::{Project, ResourceKind};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::wording::{closest, count, some_of};
use crate::checks::Review;
use crate::model::Object;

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
    let mut findings = useless_renderings(review);
    findings.extend(resources(&concerned, review));
    findings.extend(namespaces(&concerned, review));
    findings
}

fn resources(concerned: &[(&Site, &Project, Endpoint)], review: &Review) -> Option<Finding> {
    let unseen = concerned
        .iter()
        .filter(|(site, project, cluster)| !site.contents.is_complete && !project.permits_every_resource(cluster));
    let sites: Vec<&Site> = unseen.map(|(site, ..)| *site).collect();
    let message = format!(
        "the resources of {} were not seen, so their kinds and namespaces were not checked: {}",
        count(sites.len(), "Application"),
        names(&sites)
    );
    let sources = sites.iter().flat_map(|site| site.sources(site.application.spec()));
    let directories = sources.filter(|(_, source)| !source["path"].text().is_empty());
    let mut urls: IndexSet<&str> = directories.map(|(_, source)| source["repoURL"].text()).collect();
    urls.retain(|url| review.after.aids.deployments.checkout(url).is_none());
    let lacking = (!urls.is_empty()).then(|| format!("there is no checkout of {}", some_of(&urls, 3)));
    (!sites.is_empty())
        .then(|| Finding::new(&rules::project::UNSEEN, message).details(lacking).help(rules::project::UNSEEN.fix))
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
    let finding = sites
        .first()?
        .finding(&rules::project::UNDETERMINED, "spec.syncPolicy.syncOptions", message)
        .severity(Severity::Note);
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

fn useless_renderings(review: &Review) -> Vec<Finding> {
    let applications = || review.after.survey().sites.iter().map(|site| &site.application);
    let rendered: Vec<_> = review.after.aids.deployments.rendered().collect();
    if rendered.is_empty() {
        return Vec::new();
    }
    let names = |one: &Object| [one.name().to_owned(), format!("{}/{}", one.namespace(), one.name())];
    let known: HashSet<String> = applications().flat_map(names).collect();
    let finding = |(name, objects): (&str, &[Object])| {
        let (message, help) = if !known.contains(name) {
            let meant = closest(name, applications().map(Object::name)).map(|meant| format!("did you mean `{meant}`?"));
            (format!("--rendered names {name}, and there is no such Application"), meant)
        } else if objects.is_empty() {
            (format!("--rendered {name} holds no manifest"), Some("check the command that wrote the file".into()))
        } else {
            return None;
        };
        Some(
            Finding::new(&rules::project::UNUSED_RENDERED, message)
                .help(help.as_deref().unwrap_or(rules::project::UNUSED_RENDERED.fix)),
        )
    };
    rendered.into_iter().filter_map(finding).collect()
}
