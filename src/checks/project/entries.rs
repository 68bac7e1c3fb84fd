//! Whether a project's entries do what they seem to, and what a change to them opens.

use crate::argocd::project::widening::{loosened, newly_open_to_rbac};
use crate::argocd::project::{Flaw, Project, lint, validity};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::parallel;
use crate::base::rules::{self, Rule};
use crate::base::value::{FieldPath, value};
use crate::base::wording::some_of;
use crate::checks::ChangeContext;
use crate::model::{Kind, Object};
use crate::plan::Basis;
use crate::workloads::{ApplicationTree, Side};

const CLAUSES_IN_MESSAGE: usize = 3;
const NAMES_SHOWN: usize = 20;

pub fn of_state(side: &Side) -> Vec<Finding> {
    let tree = side.tree();
    let projects: Vec<&Object> = side.configuration().of_kind(Kind::AppProject).collect();
    let mut findings = parallel::flat_map(&projects, |project| {
        let report = |rule: &'static Rule, flaws: Vec<Flaw>| {
            flaws.into_iter().map(move |flaw| project.finding(rule, flaw.field, flaw.message).help(flaw.help))
        };
        let mut idle = lint::without_effect(project.spec(), &tree.scopes);
        idle.retain(|flaw| !is_in_use(project, &flaw.field, tree));
        report(&rules::project::INVALID, validity::flaws(project.name(), project.spec()))
            .chain(report(&rules::project::NO_EFFECT, idle))
            .chain(report(&rules::project::DENIAL_WIDENS, lint::widening_denials(project.spec())))
            .collect()
    });
    let argocd_namespace = &side.scope().namespace;
    let strays =
        projects.iter().filter(|project| project.origin().is_some() && project.namespace() != argocd_namespace);
    let mut strays =
        strays.map(|project| (project, tree.argocd_namespaces.contains(&project.key().namespace))).peekable();
    if let Some((project, true)) = strays.peek() {
        let message = format!(
            "the gates were checked as if Argo CD ran in namespace {}, not {argocd_namespace}",
            project.namespace()
        );
        let finding =
            project.finding(&rules::project::UNDETERMINED, "metadata.namespace", message).severity(Severity::Note);
        findings.push(finding.help(format!("if it does, pass `--target kube -n {}`", project.namespace())));
    }
    findings.extend(strays.filter(|(_, is_argocd_namespace)| !is_argocd_namespace).map(|(project, _)| {
        let message = format!("Argo CD looks for projects in namespace {argocd_namespace} only");
        let help = "move it there, or name Argo CD's namespace with `--target kube -n NAMESPACE`";
        project.finding(&rules::project::NO_EFFECT, "metadata.namespace", message).help(help)
    }));
    findings
}

/// Whether this is an entry of `sourceRepos` that lets an Application in, as `https://host/*` can for a chart repository.
fn is_in_use(project: &Object, field: &FieldPath, tree: &ApplicationTree) -> bool {
    let entry = project.value().at(field).filter(|_| field.to_string().starts_with("spec.sourceRepos"));
    entry.filter(|entry| !entry.text().starts_with('!')).is_some_and(|entry| {
        let alone = Project::new(&project.with_value(value!({"spec": {"sourceRepos": [entry]}})));
        let own = tree.nodes.iter().filter(|node| node.application.spec()["project"].text() == project.name());
        own.flat_map(|node| node.sources(node.application.spec()))
            .any(|(_, source)| alone.source(source["repoURL"].text()).is_permitted())
    })
}

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    let concerns_projects = |kind| matches!(kind, Kind::AppProject | Kind::ConfigMap | Kind::Secret | Kind::Cluster);
    let is_planned = context.plan.changes.iter().any(|change| concerns_projects(change.object.kind()));
    if !is_planned && !context.after.tree().deploys_settings() {
        return Vec::new();
    }
    let (before, after) = (&context.before.tree().projects, &context.after.tree().projects);
    let has_base = context.snapshot.basis != Basis::Nothing;
    let (mut findings, mut open) = (Vec::new(), Vec::new());
    for new in after.names().filter_map(|name| after.get(name)) {
        // Without a base, the stock `default` is not known to be what is live.
        let old = before.get(new.name()).filter(|_| has_base || new.object.origin().is_none());
        open.extend(opened_to_rbac(old, new, has_base));
        let clauses = old.map(|old| loosened(old, new, &context.after.tree().scopes)).unwrap_or_default();
        if !clauses.is_empty() {
            let message = format!("project {} {}", new.name(), some_of(&clauses, CLAUSES_IN_MESSAGE));
            let rest = clauses.iter().skip(CLAUSES_IN_MESSAGE).map(|clause| format!("it {clause}"));
            findings.push(
                new.object
                    .finding(&rules::project::LOOSENED, "", message)
                    .details(rest)
                    .help(rules::project::LOOSENED.fix),
            );
        }
    }
    findings.extend(if has_base { open } else { for_the_record(open).into_iter().collect() });
    findings
}

/// Only a change is worth a warning. What may always have been so is one note.
fn for_the_record(open: Vec<Finding>) -> Option<Finding> {
    let others = open.iter().skip(1).filter_map(|finding| finding.subject.as_ref()).map(|project| &project.name);
    let others = (open.len() > 1).then(|| format!("other projects that permit this: {}", some_of(others, NAMES_SHOWN)));
    Some(open.into_iter().next()?.severity(Severity::Note).details(others))
}

fn opened_to_rbac(old: Option<&Project>, new: &Project, has_base: bool) -> Option<Finding> {
    let opened = newly_open_to_rbac(old, new);
    let (_, place) = opened.first()?;
    let kinds = some_of(opened.iter().map(|(kind, _)| format!("{}s", kind.name())), 2);
    let mut sources: Vec<&str> = new.object.spec()["sourceRepos"].strings().collect();
    if sources.iter().any(|entry| entry.starts_with('!') || ["*", "**"].contains(entry)) {
        sources = vec!["a repository that one of its Applications uses"];
    }
    let now = if has_base { " now" } else { "" };
    let message = format!("the repositories of project {} can{now} create {kinds}", new.name());
    let finding = new.object.finding(&rules::project::CLUSTER_RBAC, "spec.clusterResourceWhitelist", message);
    let place = place.object.locate(&place.field).or(finding.location.clone());
    let writers = (!sources.is_empty())
        .then(|| format!("whoever can write to {} can become cluster administrator", some_of(&sources, 3)));
    Some(finding.at(place).details(writers).help(rules::project::CLUSTER_RBAC.fix))
}
