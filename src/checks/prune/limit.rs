//! Everything that a plan deletes, also through Argo CD, and `--max-deletes`.

use std::collections::{BTreeSet, HashMap};

use super::{NAMES_SHOWN, cascades};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::rules;
use crate::base::wording::{count, some_of};
use crate::checks::project::Role;
use crate::checks::{Review, appset};
use crate::model::{Key, Kind, Object};
use crate::plan::{Basis, Owner, owner};

/// What each Application and ApplicationSet owns, by the owner's kind and name.
type Children<'a> = HashMap<(Kind, &'a str), Vec<&'a Object>>;

/// The objects that go, children and generated Applications included, and words for those that cannot be listed.
pub fn all_deletes(review: &Review) -> (BTreeSet<Key>, Vec<String>) {
    let (children, sets) = (children(review), appset::review_sets(review));
    let mut uncounted: Vec<String> =
        sets.may_delete_more.iter().map(|set| format!("the Applications of {set}")).collect();
    let unseen = review.plan.pruned.iter().filter(|category| review.prunes_unseen(**category));
    uncounted.extend(unseen.map(|category| category.noun().to_owned()));

    let mut gone: BTreeSet<Key> = BTreeSet::new();
    let mut pending: Vec<&Object> = review.plan.deletes().chain(&sets.deleted).collect();
    while let Some(object) = pending.pop() {
        let is_set = object.kind() == Kind::ApplicationSet;
        if !gone.insert(object.key().clone()) || !(is_set || cascades(object.metadata())) {
            continue;
        }
        let own = children.get(&(object.kind(), object.name()));
        if is_set
            && own.is_none()
            && !review.before.expansion().complete.contains(object.key())
            && !shows_children(review)
        {
            uncounted.push(format!("the Applications of {object}"));
        }
        pending.extend(own.into_iter().flatten().filter(|child| !is_set || child.namespace() == object.namespace()));
    }
    (gone, uncounted)
}

pub fn check(review: &Review) -> Vec<Finding> {
    let Some(limit) = review.prune.max_deletes else { return Vec::new() };
    let (gone, uncounted) = all_deletes(review);
    let deletes = count(gone.len(), "object");
    if gone.len() > limit {
        let indirect = gone.len() - review.plan.deletes().count();
        let indirect = (indirect > 0)
            .then(|| format!("Argo CD deletes {indirect} of them, as children or generated Applications"));
        let finding = Finding::new(
            &rules::prune::TOO_MANY,
            format!("{deletes} would be deleted, and --max-deletes allows {limit}"),
        );
        return vec![
            finding.detail(some_of(&gone, 4 * NAMES_SHOWN)).details(indirect).help(rules::prune::TOO_MANY.fix),
        ];
    }
    let message =
        format!("--max-deletes {limit} may be exceeded: {} cannot be counted", some_of(&uncounted, NAMES_SHOWN));
    let finding = Finding::new(&rules::prune::TOO_MANY, message).severity(Severity::Warning);
    let finding = finding
        .detail(format!("{deletes} would be deleted besides"))
        .help("count them on the instance before you apply");
    Vec::from_iter((!uncounted.is_empty()).then_some(finding))
}

/// A cluster lists every generated Application. Akuity may not, and files and the store have none.
fn shows_children(review: &Review) -> bool {
    review.snapshot.basis == Basis::Server && !review.snapshot.hides_credentials()
}

fn children<'a>(review: &'a Review) -> Children<'a> {
    let (mut children, live) = (Children::new(), review.before.state);
    for object in live.iter() {
        let owner = match owner(object, live) {
            Some(Owner::Parent(name)) => (Kind::Application, name),
            Some(Owner::Controller { kind: "ApplicationSet", name }) => (Kind::ApplicationSet, name),
            _ => continue,
        };
        children.entry(owner).or_default().push(object);
    }
    let sites = &review.before.survey().sites;
    for site in sites.iter().filter(|_| !shows_children(review)) {
        if let Some(parent) = site.parent {
            let child = site.set().unwrap_or(&site.application);
            children.entry((Kind::Application, sites[parent].application.name())).or_default().push(child);
        }
        if let Role::Generated { set } = &site.role {
            children.entry((Kind::ApplicationSet, set.name())).or_default().push(&site.application);
        }
    }
    children
}
