//! Groups the refusals of all Applications by the change to a project that would end them.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;

use super::blocked;
use super::refusals::{self, Gate, GateResults, OpenQuestion, Refusal};
use crate::argocd::application::Application;
use crate::argocd::clusters::Clusters;
use crate::argocd::project::{AppProject, EntryLocation, Projects, patch_adding};
use crate::argocd::repo_url::normalize;
use crate::argocd::view::View;
use crate::base::diagnostic::{Cause, Finding, Severity};
use crate::base::parallel;
use crate::base::rules;
use crate::base::secret::mask_urls;
use crate::base::value::Value;
use crate::base::wording::some_of;
use crate::checks::wave::Waves;
use crate::model::Kind;
use crate::workloads::{ApplicationNode, Side};

const NAMES_SHOWN: usize = 5;
/// A patch is repeated in the finding of each refused Application, so a huge one is cut into parts.
const ENTRIES_PER_PATCH: usize = 25;

pub fn findings(side: &Side) -> Vec<Finding> {
    let nodes = &side.tree().nodes;
    let mut all_results: Vec<GateResults> = parallel::map(nodes, |node| refusals::check(node, side));
    let mut findings = open_questions(nodes, &all_results);
    findings.extend(missing_projects(side, &mut all_results));
    if all_results.iter().all(|results| results.refusals.is_empty()) {
        return findings;
    }
    allow_for_hidden_secrets(side, &mut all_results);
    assign_causes(&mut all_results);
    let waves = Waves::new(side);
    let mut first_causes: Vec<Option<Cause>> = Vec::with_capacity(nodes.len());
    for (position, results) in all_results.into_iter().enumerate() {
        let first = results.refusals.iter().min_by_key(|refusal| refusal.gate);
        let stops_at_refresh = first.is_some_and(|first| !first.gate.is_checked_at_sync());
        first_causes.push(first.filter(|first| first.finding.is_error()).and_then(|first| first.finding.cause.clone()));
        let later_waves = first.and_then(|_| waves.starting_anyway(position));
        for Refusal { gate, finding, project, denial, .. } in results.refusals {
            let is_hidden = stops_at_refresh && gate.is_checked_at_sync();
            let finding = finding
                .details(is_hidden.then_some("Argo CD will show this only once the earlier cause is fixed"))
                .details(later_waves.iter().filter(|_| !is_hidden));
            // A live Application has no file, so its finding points at the project.
            let at_project = || match denial {
                Some(denial) => denial.object.locate(&denial.field),
                None => project.object.locate(&gate.list().field()),
            };
            findings.push(Finding { location: finding.location.or_else(at_project), ..finding });
        }
    }
    findings.extend(blocked::findings(side, first_causes));
    findings
}

fn missing_projects(side: &Side, all_results: &mut [GateResults]) -> Vec<Finding> {
    let tree = side.tree();
    let mut suggestions = BTreeMap::new();
    let missing = tree.nodes.iter().zip(all_results).filter_map(|(node, results)| {
        let finding = results.missing_project.take()?;
        let suggestion = suggestions.entry(finding.cause.clone()).or_insert_with(|| refusals::suggestion(node, tree));
        Some(Finding { help: suggestion.clone().or(finding.help), ..finding })
    });
    missing.collect()
}

fn open_questions(nodes: &[ApplicationNode], all_results: &[GateResults]) -> Vec<Finding> {
    let mut affected: BTreeMap<&OpenQuestion, Vec<&ApplicationNode>> = BTreeMap::new();
    for (node, results) in nodes.iter().zip(all_results) {
        results.open_questions.iter().for_each(|open| affected.entry(open).or_default().push(node));
    }
    let finding = |(open, nodes): (&OpenQuestion, Vec<&ApplicationNode>)| {
        let names = some_of(nodes.iter().map(|node| node.label()), NAMES_SHOWN);
        let finding = nodes.first()?.finding(
            &rules::project::UNDETERMINED,
            &open.field,
            format!("cannot tell whether {}", open.question),
        );
        Some(
            finding
                .severity(open.severity)
                .details((nodes.len() > 1).then(|| format!("this affects {names}")))
                .help(open.help),
        )
    };
    affected.into_iter().filter_map(finding).collect()
}

/// A repository Secret with `project` permits its URL, but the target may hide its Secrets. If a live Application uses a
/// repository that the live project does not list, such a Secret probably exists, so the refusal is only a warning.
fn allow_for_hidden_secrets(side: &Side, all_results: &mut [GateResults]) {
    let (snapshot, scope) = (side.snapshot, side.scope());
    if !snapshot.hides_credentials() && snapshot.unread.iter().all(|unread| unread.kind != Kind::Secret) {
        return;
    }
    let live = Projects::new(
        &snapshot.state,
        &Clusters::new(&snapshot.state, &[], scope),
        scope,
        &side.tree().argocd_namespaces,
    );
    let mut in_use = HashSet::new();
    for application in snapshot.state.of_kind(Kind::Application).map(Application::of) {
        let Some(project) = live.get(application.project().unwrap_or_default()) else { continue };
        let urls = application.sources().map(|source| source.repo_url().unwrap_or_default());
        in_use.extend(urls.filter(|url| project.source(url).is_refused()).map(|url| (project.name(), normalize(url))));
    }
    for refusal in
        all_results.iter_mut().flat_map(|results| &mut results.refusals).filter(|refusal| refusal.gate == Gate::Source)
    {
        let Some(url) = &refusal.entry else { continue };
        let detail = if in_use.contains(&(refusal.project.name(), normalize(url.text()))) {
            refusal.finding.severity = Severity::Warning;
            "cannot tell: a live Application uses this repository already, and the target hides the repository Secrets that could permit it"
        } else {
            "the target hides its Secrets; if a repository Secret is scoped to this project, add it to the input"
        };
        refusal.finding.details.push(detail.into());
    }
}

/// One cause for each list that lacks entries, and one for each entry that denies.
fn assign_causes(all_results: &mut [GateResults]) {
    let destination = |refusal: &Refusal| Some((refusal.project.name().to_owned(), refusal.entry.as_ref()?.to_json()));
    let refusals = all_results.iter().flat_map(|results| &results.refusals);
    let destinations: HashSet<_> =
        refusals.filter(|refusal| refusal.gate == Gate::Destination).filter_map(destination).collect();
    let mut groups: IndexMap<_, Vec<&mut Refusal>> = IndexMap::new();
    for refusal in all_results.iter_mut().flat_map(|results| &mut results.refusals) {
        let denial = refusal.denial.map(|denial| (denial.object.key(), &denial.field));
        // One entry may permit both an Application's destination and the namespace of another's resource.
        let is_shared = refusal.gate == Gate::ResourceNamespace
            && destination(refusal).is_some_and(|one| destinations.contains(&one));
        let gate = if is_shared { Gate::Destination } else { refusal.gate };
        groups.entry((refusal.project.name(), gate, denial)).or_default().push(refusal);
    }
    for ((project, gate, _), group) in groups {
        let list = gate.list().key();
        let identity = |entry: &Value| entry.as_str().map_or_else(|| entry.to_json(), normalize);
        let mut entries: IndexMap<String, Value> = IndexMap::new();
        for entry in group.iter().filter_map(|refusal| refusal.entry.as_ref()) {
            entries.entry(identity(entry)).or_insert_with(|| entry.clone());
        }
        let all: Vec<Value> = entries.values().cloned().collect();
        let patches: Vec<String> = all
            .chunks(ENTRIES_PER_PATCH)
            .map(|part| mask_urls(&patch_adding(project, list, part.to_vec())).into_owned())
            .collect();
        let (title, help) = match group.first().and_then(|refusal| refusal.denial) {
            Some(denial) => describe_denial(denial),
            None if all.is_empty() => (
                format!("no entry in {list} of AppProject {project} matches"),
                format!("add an entry to {list}, or correct the template"),
            ),
            None => {
                let missing = some_of(all.iter().map(describe_entry), NAMES_SHOWN);
                let title = format!(
                    "{missing} {} not in {list} of AppProject {project}",
                    if all.len() == 1 { "is" } else { "are" }
                );
                (title, "add the entries below, or change the Applications".to_owned())
            }
        };
        let grants_rbac = all.iter().any(|entry| {
            [Kind::ClusterRole, Kind::ClusterRoleBinding].iter().any(|kind| entry["kind"].text() == kind.name())
        });
        let help = if grants_rbac {
            help + "; the entries let every repository of the project create cluster RBAC"
        } else {
            help
        };
        let cause = Cause { layer: gate.layer(), title: mask_urls(&title).into_owned() };
        for refusal in group {
            let part = refusal.entry.as_ref().and_then(|entry| entries.get_index_of(&identity(entry)));
            refusal.finding.cause = Some(cause.clone());
            refusal.finding.help = Some(help.clone());
            refusal.finding.patch = part.and_then(|part| patches.get(part / ENTRIES_PER_PATCH)).cloned();
        }
    }
}

/// An entry of a patch, in words.
fn describe_entry(entry: &Value) -> String {
    let cluster = entry["server"].as_str().unwrap_or(entry["name"].text());
    match (entry.as_str(), entry["namespace"].as_str()) {
        (Some(text), _) => text.to_owned(),
        (_, Some("")) => format!("{cluster} without a namespace"),
        (_, Some(namespace)) => format!("namespace {namespace} on {cluster}"),
        _ => format!("{} {}", entry["kind"].text(), entry["name"].text()).trim_end().to_owned(),
    }
}

/// The title of the cause, and its help.
fn describe_denial(denial: &EntryLocation) -> (String, String) {
    let entry = denial.object.value().at(&denial.field).map(Value::to_json).unwrap_or_default();
    if denial.field == AppProject::blank().only_scoped_clusters_field() {
        let title = format!("AppProject {} permits only clusters that are scoped to it", denial.object.name());
        return (title, "set the cluster's `project`, or turn off permitOnlyProjectScopedClusters".into());
    }
    let at = denial.object.locate(&denial.field).map(|location| format!(" at {location}")).unwrap_or_default();
    let title = format!("AppProject {} has a denial in {}: {entry}", denial.object.name(), denial.field);
    (title, format!("no other entry can overrule this denial; remove or narrow it{at}, or change the Applications"))
}
