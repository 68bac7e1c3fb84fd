//! Finds the roots of a repository: the Applications and ApplicationSets that nothing else in it deploys, with the
//! projects and settings that nothing deploys either.

mod candidates;
mod instances;
mod reach;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use self::candidates::{Candidate, Problem};
pub use self::instances::Instance;
use self::reach::Survey;
use super::{Repositories, Unseen};
use crate::base::diagnostic::{Finding, Location, Subject};
use crate::base::rules;
use crate::input::Exclude;
use crate::model::{Key, Platform};
use crate::repos::Obstacle;

pub struct Roots {
    pub instances: Vec<Instance>,
    /// The roots that cannot be read on one of the sides. They are left out on both, so that they cause no delete.
    pub unread: Vec<Unseen>,
    pub findings: Vec<Finding>,
}

/// What the user has chosen. The rest is inferred from the manifests.
#[derive(Clone, Copy)]
pub struct ScopeChoice<'a> {
    pub platform: Option<Platform>,
    pub namespace: Option<&'a str>,
}

pub fn find(repositories: &Repositories, exclude: &Exclude, choice: ScopeChoice) -> Roots {
    let survey = |repositories: &Repositories| Survey::new(candidates::find(repositories, exclude), repositories);
    let (after, before) = std::thread::scope(|threads| {
        let builder = std::thread::Builder::new().stack_size(crate::base::parallel::STACK_BYTES);
        let base = repositories.base.as_deref();
        let thread = base.and_then(|base| builder.spawn_scoped(threads, || survey(base)).ok());
        (survey(repositories), thread.and_then(|thread| thread.join().ok()).or_else(|| base.map(survey)))
    });
    let mut paths = root_paths(&after, before.as_ref());
    let (mut unread, mut findings) = (Vec::new(), unlisted(&after, before.as_ref()));
    paths.retain(|path| {
        let [new, old] = [Some(&after), before.as_ref()].map(|survey| survey?.candidates.get(*path));
        let Some((candidate, problem)) =
            [new, old].into_iter().flatten().find_map(|one| Some((one, one.problem.as_ref()?)))
        else {
            return true;
        };
        let is_touched = before.is_some() && old.map(|old| old.inputs) != new.map(|new| new.inputs);
        let is_new = before.is_none() || old.is_none_or(|old| old.problem.is_none());
        let is_current = new.is_some_and(|new| new.problem.is_some());
        let obstacle = if is_current { problem.obstacle() } else { problem.obstacle().in_base() };
        if is_current {
            findings.extend(
                problem
                    .findings(candidate)
                    .into_iter()
                    .map(|finding| if is_new { finding } else { finding.into_old() }),
            );
        }
        let subject = Subject { kind: "root".into(), namespace: "".into(), name: candidate.shown.as_str().into() };
        unread.push(Unseen { subject, object: None, obstacle, is_touched, instance: None });
        false
    });
    Roots { instances: instances::group(&paths, &after, before.as_ref(), choice), unread, findings }
}

/// The same roots count on both sides. What the base deploys does not become a root by losing its parent: it goes.
fn root_paths<'a>(after: &'a Survey, before: Option<&'a Survey>) -> BTreeSet<&'a str> {
    let Some(before) = before else { return after.roots.iter().map(String::as_str).collect() };
    let deployed = |survey: &'a Survey| -> HashSet<&Key> {
        let reached = survey.candidates.iter().filter(|(path, _)| survey.reached.contains(*path));
        reached.flat_map(|(_, candidate)| candidate.applications()).map(|object| object.key()).collect()
    };
    let (old, new) = (deployed(before), deployed(after));
    let is_moved_out = |candidate: &Candidate| {
        let mut keys = candidate.applications().map(|object| object.key()).peekable();
        keys.peek().is_some() && keys.all(|key| old.contains(key) && !new.contains(key))
    };
    let is_root = |path: &&String| !before.reached.contains(*path) && !is_moved_out(&after.candidates[*path]);
    after.roots.iter().filter(is_root).chain(&before.roots).map(String::as_str).collect()
}

/// A new file that its kustomization does not list is easily taken for a change that happens.
fn unlisted(after: &Survey, before: Option<&Survey>) -> Vec<Finding> {
    let is_new = |path: &&String| before.is_some_and(|before| !before.candidates.contains_key(*path));
    let finding = |path: &String| {
        let object = after.candidates[path].applications().next()?;
        let message = format!("{object} is not deployed, because the kustomization beside it does not list its file");
        Some(
            object
                .finding(&rules::input::UNLISTED, "", message)
                .help("add the file to the kustomization's `resources`"),
        )
    };
    after.unlisted.iter().filter(is_new).filter_map(finding).collect()
}

impl Problem {
    fn obstacle(&self) -> Obstacle {
        match self {
            Self::Unreadable(_) => Obstacle::failed("the file cannot be read as manifests"),
            Self::NotRendered(obstacle) => obstacle.clone(),
        }
    }

    fn findings(&self, candidate: &Candidate) -> Vec<Finding> {
        match self {
            Self::Unreadable(findings) => findings.clone(),
            Self::NotRendered(obstacle) if obstacle.is_failure() => {
                let finding =
                    Finding::new(&rules::render::FAILED, format!("{}: {}", candidate.shown, obstacle.message));
                let location =
                    obstacle.location.clone().unwrap_or_else(|| Location::file(candidate.shown_entry.as_str()));
                let help = "correct it; if it is no root of an Argo CD instance, leave it out with `--exclude`";
                vec![finding.at(location).details(&obstacle.details).help(help)]
            }
            Self::NotRendered(_) => Vec::new(),
        }
    }
}

type Candidates = BTreeMap<String, Candidate>;
