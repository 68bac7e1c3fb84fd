//! What a change does below the ApplicationSets that cannot be expanded offline.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::{Versions, WorkloadChange, action, compare};
use crate::argocd::application::{Application, Source};
use crate::argocd::appset::is_unresolved;
use crate::base::parallel;
use crate::base::secret::mask_urls;
use crate::base::wording::some_of;
use crate::model::{Key, Object};
use crate::plan::normal;
use crate::repos::{Obstacle, ObstacleKind, Why};
use crate::workloads::coverage::unexpanded_sets;
use crate::workloads::{ApplicationNode, Manifests, Provenance, Side, assumed, mentions};

/// One Application of a set on both sides, and the changed files that it may read.
struct Candidate {
    set: usize,
    nodes: [Option<ApplicationNode>; 2],
    files: Vec<String>,
}

#[derive(Default)]
struct SetPreview<'a> {
    previews: Vec<WorkloadChange>,
    /// The changed files of the Applications that cannot be rendered.
    files: BTreeSet<&'a String>,
    first_obstacle: Option<Obstacle>,
}

/// A change for each such set that is edited, or whose Applications may read a changed file, and the
/// Applications that were previewed.
pub(super) fn of_sets(before: &Side, after: &Side, deleted: &BTreeSet<Key>) -> (Vec<WorkloadChange>, Vec<Versions>) {
    let gone = unexpanded_sets(before).into_iter().filter(|(set, _)| deleted.contains(set.key()));
    let sets: Vec<(&Object, Obstacle)> = unexpanded_sets(after).into_iter().chain(gone).collect();
    let versions = |set: &Object| [before, after].map(|side| side.configuration().get(set.key()));
    let is_edited = |set: &Object| match versions(set) {
        [Some(old), Some(new)] => !normal::same_spec(old, new, after.platform()),
        _ => true,
    };
    let positions: Vec<usize> = (0..sets.len()).filter(|_| after.repositories.has_base()).collect();
    let candidates =
        parallel::flat_map(&positions, |position| touched(*position, versions(sets[*position].0), before, after));
    let previews = after.repositories.render_all(&candidates, |candidate| preview(candidate, before, after));

    let (mut found, mut previewed) = (HashMap::<usize, SetPreview>::new(), Vec::new());
    for (candidate, preview) in candidates.iter().zip(previews) {
        let SetPreview { previews, files, first_obstacle } = found.entry(candidate.set).or_default();
        match preview {
            Preview::Change(change, versions) => {
                previews.push(*change);
                previewed.push(versions);
            }
            Preview::Unknown(obstacle) => {
                files.extend(&candidate.files);
                first_obstacle.get_or_insert(obstacle);
            }
            Preview::Nothing => {}
        }
    }
    let change = |(position, (set, obstacle)): (usize, &(&Object, Obstacle))| {
        let SetPreview { previews, files, first_obstacle } = found.remove(&position).unwrap_or_default();
        let [old, new] = versions(set);
        let side = if new.is_some() { after } else { before };
        let parent = side.tree().deployed.iter().find(|one| one.object.key() == set.key());
        let root = parent.map_or(*set, |one| side.tree().root_of(&side.tree().nodes[one.parent]));
        let remark = match first_obstacle.filter(|obstacle| obstacle.kind != ObstacleKind::Unseen(Why::Unexpanded)) {
            Some(obstacle) if obstacle.kind == ObstacleKind::Unseen(Why::NotFetched) => {
                Some("a preview needs --fetch".to_owned())
            }
            Some(obstacle) => Some(format!("there is no preview, because {}", mask_urls(&obstacle.message))),
            None => (!files.is_empty()).then(|| format!("its Applications may read {}", some_of(&files, 2))),
        };
        (is_edited(set) || !previews.is_empty() || !files.is_empty()).then(|| WorkloadChange {
            obstacle: Some(obstacle.clone()),
            remarks: Vec::from_iter(remark),
            previews,
            ..WorkloadChange::new(set, action(old.is_some(), new.is_some()), root)
        })
    };
    (sets.iter().enumerate().filter_map(change).collect(), previewed)
}

/// The Applications that the set would generate, and whose spec or files differ between the sides.
fn touched(position: usize, versions: [Option<&Object>; 2], before: &Side, after: &Side) -> Vec<Candidate> {
    let mut by_name: BTreeMap<String, [Option<ApplicationNode>; 2]> = BTreeMap::new();
    for (index, (set, side)) in versions.into_iter().zip([before, after]).enumerate() {
        for (set, application) in
            set.into_iter().flat_map(|set| assumed::applications(set, side).into_iter().map(move |one| (set, one)))
        {
            // An Application that the set generates for certain is in the tree.
            if side
                .expansions()
                .iter()
                .any(|all| all.generated.iter().any(|one| one.application.key() == application.key()))
            {
                continue;
            }
            let (provenance, manifests) = (Provenance::Template { set: set.clone() }, Manifests::default());
            let name = application.name().to_owned();
            by_name.entry(name).or_default()[index] =
                Some(ApplicationNode { application, provenance, parent: None, manifests });
        }
    }
    let candidate = |nodes: [Option<ApplicationNode>; 2]| {
        let [old, new] = nodes.each_ref().map(|node| node.as_ref().map(|node| &node.application));
        let changed = mentions::changed_files(Application::of(new.or(old)?), &before.repositories, &after.repositories);
        let follows_change = |source: &Source| {
            let revision = source.revision().unwrap_or_default();
            let local = source.repo_url().and_then(|url| after.repositories.checkouts.local(url));
            is_unresolved(revision) || local.is_none_or(|local| local.stands_for(revision))
        };
        let files: Vec<String> =
            changed.into_iter().filter(|(source, _)| follows_change(source)).flat_map(|(_, files)| files).collect();
        (old.map(Object::spec) != new.map(Object::spec) || !files.is_empty()).then_some(Candidate {
            set: position,
            nodes,
            files,
        })
    };
    by_name.into_values().filter_map(candidate).collect()
}

enum Preview {
    Change(Box<WorkloadChange>, Versions),
    Nothing,
    Unknown(Obstacle),
}

fn preview(candidate: &Candidate, before: &Side, after: &Side) -> Preview {
    let rendered = |index: usize, side: &Side| Some(candidate.nodes[index].as_ref()?.rendered_on(side));
    // Lists often name the clusters of every environment, so a directory that is missing means no such cluster.
    let lacks_directory = |node: &ApplicationNode| {
        let obstacle = node.manifests.obstacle();
        obstacle.is_some_and(|obstacle| obstacle.kind == ObstacleKind::Unreadable && obstacle.location.is_none())
    };
    let (old, new) = (rendered(0, before).filter(|node| !lacks_directory(node)), rendered(1, after));
    let new = new.filter(|node| old.is_some() || !lacks_directory(node));
    let unseen = new.as_ref().and_then(|node| node.manifests.obstacle()).filter(|obstacle| !obstacle.is_failure());
    if let Some(obstacle) = unseen.or(old.as_ref().and_then(|node| node.manifests.obstacle())) {
        return Preview::Unknown(obstacle.clone());
    }
    let change = compare(old.as_ref().map(|node| (node, before)), new.as_ref().map(|node| (node, after)));
    let shows_something = |change: &WorkloadChange| !change.resources.is_empty() || change.obstacle.is_some();
    let versions = [old, new].map(|node| node.map(Arc::new));
    change.filter(shows_something).map_or(Preview::Nothing, |change| Preview::Change(Box::new(change), versions))
}
