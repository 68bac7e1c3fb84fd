//! ApplicationSets, and the Applications that they generate.

mod change;
mod departures;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};

pub use change::{Powers, live_children, of_change, review_sets};

use super::Side;
use super::project::ApplicationTree;
use crate::argocd::appset::{self, Budget, Problem, Surroundings, Trouble, is_unresolved};
use crate::argocd::clusters::{Cluster, Clusters};
use crate::argocd::project::settings;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::parallel;
use crate::base::rules;
use crate::base::secret::Scrubber;
use crate::base::value::{FieldPath, Str, Value, value};
use crate::base::wording::some_of;
use crate::model::{Key, Kind, Object};

const NAMES_SHOWN: usize = 10;

pub struct Generated {
    pub set: Object,
    pub application: Object,
}

#[derive(Default)]
pub struct Expansion {
    /// In the order of the sets.
    pub generated: Vec<Generated>,
    /// What went wrong or was left undetermined. `render --expand` prints these, and stops on an error.
    pub findings: Vec<Finding>,
    /// For what could not be generated, the Application with its tags still in it.
    pub templates: Vec<Generated>,
    /// The sets that generate nothing else.
    pub complete: HashSet<Key>,
    /// What is left for the sets that Applications deploy.
    pub(super) budget: Budget,
    /// What all of this leads to; see [`Side::tree`].
    pub(super) tree: OnceLock<ApplicationTree>,
}

/// Call it through [`Side::expansion`], which remembers the result.
pub fn expand(side: &Side) -> Expansion {
    let mut expansion = expand_sets(side, side.state.of_kind(Kind::ApplicationSet), &Budget::default());
    // A checkout shows the repository after the change. What it gave before is what a set has live.
    if side.is_before() && side.aids.deployments.has_checkouts() {
        let live = live_children(side.state);
        expansion.generated.retain(|Generated { set, application }| {
            let children = live.get(set.key()).filter(|_| !leaves(set, "git").is_empty());
            children.is_none_or(|children| children.contains_key(application.name()))
        });
    }
    expansion
}

/// A set's generators of one kind, at any depth.
pub fn leaves<'a>(set: &'a Object, kind: &str) -> Vec<&'a Value> {
    fn collect<'a>(parent: &'a Value, kind: &str, found: &mut Vec<&'a Value>) {
        for entry in parent["generators"].items() {
            found.extend(entry.get(kind).filter(|generator| !generator.is_null()));
            ["matrix", "merge"].iter().for_each(|nested| collect(&entry[*nested], kind, found));
        }
    }
    let mut found = Vec::new();
    collect(set.spec(), kind, &mut found);
    found
}

pub(super) fn expand_sets<'a>(side: &Side, sets: impl IntoIterator<Item = &'a Object>, budget: &Budget) -> Expansion {
    let mut all = Expansion { budget: budget.clone(), ..Expansion::default() };
    let mut instance = None;
    for set in sets {
        let expansion = appset::expand(set, instance.get_or_insert_with(|| Instance::new(side)), budget);
        let generated =
            |manifest| Generated { set: set.clone(), application: Object::new(manifest, side.scope(), None) };
        all.complete.extend(expansion.is_complete().then(|| set.key().clone()));
        all.generated.extend(expansion.applications.into_iter().map(generated));
        all.templates.extend(expansion.templates.into_iter().map(generated));
        all.findings.extend(expansion.problems.into_iter().map(|problem| finding(set, problem)));
    }
    all.findings = fold_repeated_notes(std::mem::take(&mut all.findings));
    all
}

/// One note for all the sets that lack the same thing.
fn fold_repeated_notes(findings: Vec<Finding>) -> Vec<Finding> {
    let (notes, mut findings): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|finding| [&rules::appset::UNDETERMINED, &rules::appset::EMPTY].contains(&finding.rule));
    let mut by_message: IndexMap<String, (Finding, IndexSet<Str>)> = IndexMap::new();
    for note in notes {
        let set = note.subject.as_ref().map(|set| set.name.clone());
        by_message.entry(note.message.clone()).or_insert((note, IndexSet::new())).1.extend(set);
    }
    findings.extend(by_message.into_values().map(|(note, sets)| match sets.len() {
        1 => note,
        number => {
            let names = some_of(&sets, NAMES_SHOWN);
            let message = match *note.rule == rules::appset::EMPTY {
                true => format!("{}; that is so in {number} ApplicationSets: {names}", note.message),
                false => format!("{}, which {number} ApplicationSets depend on: {names}", note.message),
            };
            Finding { message, ..note }
        }
    }));
    findings
}

fn finding(set: &Object, Problem { trouble, field, message, help }: Problem) -> Finding {
    // The template engine quotes the text and the values on which it fails.
    let message = Scrubber::new(set.hidden_values()).scrub(&message);
    let finding = |rule| set.finding(rule, &field, &message).help(&help);
    match trouble {
        Trouble::Invalid | Trouble::Failed => finding(&rules::appset::INVALID),
        Trouble::TooLarge => finding(&rules::appset::TOO_LARGE),
        Trouble::Unresolved => finding(&rules::appset::UNRESOLVED),
        Trouble::Suspect => finding(&rules::appset::UNRESOLVED).severity(Severity::Warning),
        Trouble::Empty => finding(&rules::appset::EMPTY),
        Trouble::Duplicate => finding(&rules::appset::DUPLICATE_NAME),
        Trouble::Undetermined => {
            finding(&rules::appset::UNDETERMINED).detail("only what the template fixes was checked")
        }
    }
}

/// Makes a finding about a generated Application one about its set, at the template's field.
/// Without a name it is about all that the template stands for.
pub fn against_set(set: &Object, application: Option<&str>, finding: Finding) -> Finding {
    let own = finding.field.as_ref().map_or_else(|| "metadata.name".into(), FieldPath::clone);
    // An Application lands in its set's namespace, whatever the template says.
    let field = if own == "metadata.namespace".into() { own } else { FieldPath::from("spec.template").join(&own) };
    let message = match application {
        Some(name) => format!("generated Application {name}: {}", finding.message),
        None => finding.message.clone(),
    };
    Finding { subject: Some(set.subject()), location: set.locate(&field), field: Some(field), message, ..finding }
}

pub fn of_state(side: &Side) -> Vec<Finding> {
    let expansions = || [side.expansion()].into_iter().chain(&side.tree().deployed_sets);
    let mut findings: Vec<Finding> = expansions().flat_map(|expansion| expansion.findings.clone()).collect();
    let generated: Vec<&Generated> = expansions().flat_map(|expansion| &expansion.generated).collect();
    findings.extend(schema_findings(&generated, side));
    findings.extend(name_clashes(&generated, side));
    findings
}

fn schema_findings(generated: &[&Generated], side: &Side) -> Vec<Finding> {
    let schemas = &side.aids.schemas;
    let faults = parallel::map(generated, |generated| schemas.check(&generated.application));
    let (mut findings, mut is_sound, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
    for (Generated { set, application }, faults) in generated.iter().copied().zip(faults) {
        for fault in faults.into_iter().filter(Finding::is_error) {
            let value = fault.field.as_ref().and_then(|field| application.value().at(field));
            // A fault of the template, and a tag that is left, have been reported. The set has no uid before it is stored.
            let is_new =
                !fault.field.as_ref().is_some_and(|field| field.to_string().starts_with("metadata.ownerReferences"))
                    && *is_sound.entry(set.key()).or_insert_with(|| schemas.check(set).is_empty())
                    && !value.is_some_and(|value| value.any_string(&is_unresolved))
                    && seen.insert((set.key(), fault.field.clone(), fault.message.clone()));
            if is_new {
                let finding = Finding { rule: &rules::appset::INVALID_APPLICATION, ..fault };
                findings.push(
                    against_set(set, Some(application.name()), finding)
                        .cause(Layer::Object, format!("{set} generates invalid Applications")),
                );
            }
        }
    }
    findings
}

/// A name that two sets generate, or that a file declares as well.
fn name_clashes(generated: &[&Generated], side: &Side) -> Vec<Finding> {
    let mut makers: HashMap<&Key, &Object> = HashMap::new();
    let mut findings = Vec::new();
    for Generated { set, application } in generated.iter().copied().filter(|one| !is_unresolved(one.application.name()))
    {
        let is_declared = |other: &&Object| other.origin().is_some() && other.metadata()["ownerReferences"].is_empty();
        let declared = side.state.get(application.key()).filter(is_declared);
        let rival = makers.insert(application.key(), set).map(|other| format!("{other} generates too"));
        if let Some(rival) = rival.or(declared.map(|_| "is declared as well".to_owned())) {
            let message = format!("it generates Application {}, which {rival}", application.name());
            let finding = set.finding(&rules::appset::DUPLICATE_NAME, "spec.template.metadata.name", message);
            let place = declared.and_then(|other| other.locate(&"metadata.name".into()));
            findings.push(
                finding.details(place.map(|place| format!("it is declared at {place}"))).help("rename one of the two"),
            );
        }
    }
    findings
}

pub(super) struct GeneratorClusters {
    parameters: Vec<Value>,
    /// False if there are none only because none could be seen.
    are_known: bool,
}

/// What generators see of a world.
struct Instance<'a> {
    side: &'a Side<'a>,
    clusters: &'a [Value],
    knows_clusters: bool,
}

impl<'a> Instance<'a> {
    fn new(side: &'a Side) -> Self {
        let clusters = side.generator_clusters.get_or_init(|| {
            let clusters = Clusters::new(side.state, side.others, side.scope());
            let had_some = || !Clusters::new(&side.snapshot.state, &[], side.scope()).declared().is_empty();
            let are_known = !clusters.declared().is_empty() || side.shows_clusters() || had_some();
            GeneratorClusters { parameters: clusters.declared().iter().map(cluster_parameters).collect(), are_known }
        });
        Self { side, clusters: &clusters.parameters, knows_clusters: clusters.are_known }
    }
}

fn cluster_parameters(cluster: &Cluster) -> Value {
    let mut parameters = value!({"name": cluster.name, "server": cluster.server, "project": cluster.project});
    for key in ["labels", "annotations"] {
        let entries = cluster.object.metadata()[key].entries();
        parameters.set(&["metadata", key], entries.map(|(key, text)| (key.clone(), text.clone())).collect::<Value>());
    }
    // Akuity makes a cluster Secret of each Cluster.
    parameters.set(&["metadata", "labels", "argocd.argoproj.io/secret-type"], "cluster");
    parameters
}

impl Surroundings for Instance<'_> {
    fn clusters(&self) -> &[Value] {
        self.clusters
    }

    fn knows_clusters(&self) -> bool {
        self.knows_clusters
    }

    fn files(&self, repository: &str) -> Option<Result<&[String], String>> {
        self.side.aids.deployments.checkout(repository).map(|checkout| checkout.files())
    }

    fn read(&self, repository: &str, path: &str) -> Result<String, String> {
        let checkout = self.side.aids.deployments.checkout(repository).ok_or("there is no checkout")?;
        checkout.read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn has_new_file_globbing(&self) -> bool {
        let parameters = settings(self.side.state, self.side.scope(), "argocd-cmd-params-cm");
        parameters["applicationsetcontroller.enable.new.git.file.globbing"].text() == "true"
            || instance_setting(self.side, "appsetNewGitFileGlobbingEnabled").as_bool() == Some(true)
    }
}

/// A field of Akuity's `instanceSpec`.
fn instance_setting(side: &Side, key: &str) -> Value {
    side.state
        .of_kind(Kind::Instance)
        .next()
        .map(|instance| instance.spec()["instanceSpec"][key].clone())
        .unwrap_or_default()
}
