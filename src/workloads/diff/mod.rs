//! What a change does to each Application and its resources. It is no plan: argoplan writes none of this.

mod images;
mod preview;
mod resources;

use std::collections::{BTreeSet, HashMap};

pub use images::ImageChange;
pub use resources::{ResourceChange, repeated_secrets};

use super::{ApplicationNode, Manifests, Provenance, Side, mentions};
use crate::argocd::application::Source;
use crate::base::parallel;
use crate::base::secret::mask_urls;
use crate::base::value::Str;
use crate::model::{Key, Object};
use crate::plan::{Action, normal};
use crate::repos::Obstacle;

#[derive(Clone)]
pub struct WorkloadChange {
    /// The Application, or an ApplicationSet that cannot be expanded. It is the earlier version only for a delete.
    pub application: Object,
    pub action: Action,
    /// The object of the state that it descends from.
    pub root: Key,
    /// Why it is not known what happens to its resources.
    pub obstacle: Option<Obstacle>,
    /// Whether the repo server would fail on it on both sides.
    pub keeps_failing: bool,
    /// The change to a generated Application itself, which no parent's resources show.
    pub generated: Option<ResourceChange>,
    pub resources: Vec<ResourceChange>,
    /// What the resources do not show, such as that they stay behind.
    pub remarks: Vec<String>,
    /// For a set that cannot be expanded: the changes for the clusters that it describes.
    pub previews: Vec<WorkloadChange>,
    pub instance: Option<Str>,
}

/// An Application that reads a changed file at a revision that the change does not reach.
#[derive(Clone)]
pub struct Pinned {
    pub application: Str,
    pub revision: Str,
}

#[derive(Clone, Default)]
pub struct WorkloadDiff {
    pub changes: Vec<WorkloadChange>,
    pub pinned: Vec<Pinned>,
}

/// One Application on one side.
type Version<'a> = Option<(&'a ApplicationNode, &'a Side<'a>)>;

impl WorkloadDiff {
    /// `deleted` holds the objects that the change deletes, also through Argo CD.
    pub fn new(before: &Side, after: &Side, deleted: &BTreeSet<Key>) -> Self {
        let [old, new] = [before, after].map(by_key);
        let is_comparable = |node: &&ApplicationNode| {
            // What lies below an Application that could not be rendered before may well have been there.
            let mut ancestors = ApplicationNode::ancestors(node.parent, &after.tree().nodes);
            let was_unseen = |position: usize| {
                let earlier = old.get(after.tree().nodes[position].application.key());
                earlier.is_some_and(|earlier| !earlier.manifests.is_complete)
            };
            old.contains_key(node.application.key()) || !ancestors.any(was_unseen)
        };
        let staying = after.tree().applications().filter(is_comparable);
        let mut pairs: Vec<(Version, Version)> = staying
            .map(|node| (old.get(node.application.key()).map(|old| (*old, before)), Some((node, after))))
            .collect();
        let is_gone = |node: &&ApplicationNode| {
            deleted.contains(node.application.key()) && !new.contains_key(node.application.key())
        };
        pairs.extend(before.tree().applications().filter(is_gone).map(|node| (Some((node, before)), None)));

        let mut changes = parallel::flat_map(&pairs, |(old, new)| Vec::from_iter(compare(*old, *new)));
        changes.extend(preview::of_sets(before, after, deleted));
        changes.sort_by(|left, right| left.application.key().cmp(right.application.key()));
        Self { changes, pinned: pinned(before, after) }
    }

    /// Adds the changes of one instance.
    pub fn extend(&mut self, other: Self, instance: &Option<Str>) {
        self.changes
            .extend(other.changes.into_iter().map(|change| WorkloadChange { instance: instance.clone(), ..change }));
        self.pinned.extend(other.pinned);
    }
}

fn by_key<'a>(side: &'a Side) -> HashMap<&'a Key, &'a ApplicationNode> {
    side.tree().applications().map(|node| (node.application.key(), node)).collect()
}

impl WorkloadChange {
    fn new(application: &Object, action: Action, root: &Object) -> Self {
        let (obstacle, generated, resources, remarks, previews, instance) = Default::default();
        let (application, root) = (application.clone(), root.key().clone());
        Self {
            application,
            action,
            root,
            keeps_failing: false,
            obstacle,
            generated,
            resources,
            remarks,
            previews,
            instance,
        }
    }
}

fn action(existed: bool, exists: bool) -> Action {
    match (existed, exists) {
        (false, _) => Action::Create,
        (true, true) => Action::Update,
        (true, false) => Action::Delete,
    }
}

/// `None` if nothing changes.
fn compare(old: Version, new: Version) -> Option<WorkloadChange> {
    let (node, side) = new.or(old)?;
    let mut change =
        WorkloadChange::new(&node.application, action(old.is_some(), new.is_some()), side.tree().root_of(node));
    let [old_object, new_object] = [old, new].map(|version| version.map(|(node, _)| &node.application));
    let form = |application: &Object| normal::form(application, side.platform());
    let is_edited = old_object.zip(new_object).is_none_or(|(old, new)| {
        old.secrets() != new.secrets() || (old.value() != new.value() && form(old) != form(new))
    });
    if is_edited && matches!(node.provenance, Provenance::Generated { .. }) {
        change.generated = ResourceChange::of_application(old_object, new_object, side.platform());
    }
    if new.is_none() && !node.view().cascades() {
        change.remarks.push("it has no resources finalizer, so its resources stay on the cluster".to_owned());
        return Some(change);
    }
    let manifests = [new, old].map(|version| version.map(|(node, _)| &node.manifests));
    if manifests.iter().flatten().all(|manifests| manifests.is_complete) {
        (change.resources, change.remarks) = resources::compare(old, new);
        return (is_edited || !change.resources.is_empty()).then_some(change);
    }
    let reads_alike = old.zip(new).is_some_and(|(old, new)| reads_alike(old, new));
    if !reads_alike {
        change.obstacle = obstacle(manifests);
        change.keeps_failing =
            manifests.iter().all(|side| side.and_then(Manifests::obstacle).is_some_and(Obstacle::is_failure));
        change.remarks.extend(old.zip(new).and_then(|(old, new)| unnamed_remote(old, new)));
    }
    (is_edited || !reads_alike).then_some(change)
}

fn obstacle([new, old]: [Option<&Manifests>; 2]) -> Option<Obstacle> {
    new.and_then(Manifests::obstacle).cloned().or_else(|| Some(old?.obstacle()?.clone().in_base()))
}

/// Whether the repo server gets the same request and the same files on both sides.
fn reads_alike((old, before): (&ApplicationNode, &Side), (new, after): (&ApplicationNode, &Side)) -> bool {
    let request = |node: &ApplicationNode| {
        let spec = &normal::form(&node.application, after.platform())["spec"];
        ["source", "sources", "sourceHydrator", "destination"].map(|field| spec[field].clone())
    };
    let fails = |node: &ApplicationNode| node.manifests.obstacle().is_some_and(Obstacle::is_failure);
    (old.application.spec() == new.application.spec() || request(old) == request(new))
        && (!after.repositories.has_base()
            || (old.manifests.inputs == new.manifests.inputs
                && fails(old) == fails(new)
                && unnamed_remote((old, before), (new, after)).is_none()))
}

/// A remark if the Application seems to read changed files of this checkout, under a URL that is none of its remotes.
fn unnamed_remote((_, before): (&ApplicationNode, &Side), (node, after): (&ApplicationNode, &Side)) -> Option<String> {
    let repositories = &after.repositories;
    let is_unnamed = |url: &str| !repositories.has_checkout_of(url) && repositories.likely_checkout(url).is_some();
    node.view().sources().filter_map(|source| source.repo_url()).find(|url| is_unnamed(url))?;
    let changed = mentions::changed_files(node.view(), &before.repositories, repositories);
    let is_specific = |source: &Source| source.path().is_none_or(|path| path != ".");
    let (source, _) =
        changed.iter().find(|(source, _)| source.repo_url().is_some_and(is_unnamed) && is_specific(source))?;
    let url = mask_urls(source.repo_url()?);
    Some(format!("the change edits its files, if this checkout is a copy of {url}; if so, pass `--repo {url}=.`"))
}

fn pinned(before: &Side, after: &Side) -> Vec<Pinned> {
    let repositories = &after.repositories;
    let is_pinned = |source: &Source| {
        let local = source.repo_url().and_then(|url| repositories.checkouts.local(url));
        local.is_some_and(|local| !local.stands_for(source.revision().unwrap_or_default()))
    };
    let nodes = after.tree().applications().filter(|_| repositories.has_base());
    let nodes: Vec<&ApplicationNode> =
        nodes.filter(|node| node.view().sources().any(|source| is_pinned(&source))).collect();
    parallel::flat_map(&nodes, |node| {
        let changed = mentions::changed_files(node.view(), &before.repositories, repositories);
        let sources = changed.into_iter().map(|(source, _)| source).filter(is_pinned);
        let application = || node.application.name().into();
        sources
            .map(|source| Pinned { application: application(), revision: source.revision().unwrap_or_default().into() })
            .collect()
    })
}
