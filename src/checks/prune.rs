//! The guards on deletes.

use super::Review;
use crate::diagnostic::rules::input::DEAD_LINK;
use crate::diagnostic::rules::plan::{
    PRUNE_CASCADE, PRUNE_CLUSTER_IN_USE, PRUNE_EMPTY_INPUT, PRUNE_INCOMPLETE_INPUT, PRUNE_PROJECT_IN_USE, PRUNE_UNSEEN,
};
use crate::diagnostic::{Finding, Rule, Severity};
use crate::model::{Category, Kind, Object, State};
use crate::plan::{Owner, owner};
use crate::value::Value;
use crate::wording::{count, some_of};

const RESOURCES_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const NAMES_SHOWN: usize = 5;

pub fn of_change(review: &Review) -> Vec<Finding> {
    let mut findings = Vec::from_iter(empty_input(review));
    for object in review.plan.deletes() {
        findings.extend(match object.category() {
            Category::Applications => application_cascade(object),
            Category::ApplicationSets => set_cascade(object, &review.snapshot.state),
            Category::Projects => project_in_use(object, review),
            Category::Clusters => cluster_in_use(object, review),
            _ => None,
        });
    }
    findings.extend(unseen(review));
    findings.extend(gaps(review));
    findings
}

fn empty_input(review: &Review) -> Option<Finding> {
    let is_blind = review.input.state.is_empty() && review.prune.is_requested() && !review.prune.is_exact();
    let message = "the input declares nothing, so --prune would delete everything";
    is_blind.then(|| Finding::new(&PRUNE_EMPTY_INPUT, message).help(PRUNE_EMPTY_INPUT.fix))
}

/// Signs that the input lacks objects by accident.
fn gaps(review: &Review) -> Vec<Finding> {
    let (input, plan) = (review.input, review.plan);
    let mut findings = Vec::new();
    for fixture in input.fixtures.iter().filter(|fixture| !input.state.contains(fixture.key())) {
        if review.snapshot.state.contains(fixture.key()) {
            let message = format!("{fixture} is on the target, but its file is skipped as a test's fixture");
            let severity = if plan.after.contains(fixture.key()) { Severity::Warning } else { Severity::Error };
            let finding = fixture.finding(&PRUNE_INCOMPLETE_INPUT, "", message).severity(severity);
            findings.push(finding.help("give the test a copy of its own, under another name"));
        }
    }
    if !review.prune.is_requested() || plan.pruned.is_empty() || input.state.is_empty() {
        return findings;
    }
    findings.extend(input.empty_sources.iter().map(|name| {
        let message = format!("{name} declares nothing, so --prune may delete what it should have declared");
        Finding::new(&PRUNE_EMPTY_INPUT, message).help(PRUNE_EMPTY_INPUT.fix)
    }));
    findings.extend(input.findings.iter().filter(|finding| *finding.rule == DEAD_LINK).map(|link| {
        let finding = Finding::new(&PRUNE_INCOMPLETE_INPUT, "--prune may delete what this dead link led to");
        finding.at(link.location.clone()).help(DEAD_LINK.fix)
    }));
    findings
}

/// Whether an Application with this metadata deletes what it deployed when it is deleted.
pub fn cascades(metadata: &Value) -> bool {
    metadata["finalizers"].strings().any(|finalizer| finalizer.split('/').next() == Some(RESOURCES_FINALIZER))
}

fn application_cascade(application: &Object) -> Option<Finding> {
    cascades(application.metadata()).then(|| {
        let message = format!("pruning {application} also deletes everything that it deployed");
        application.finding(&PRUNE_CASCADE, "metadata.finalizers", message).help(format!(
            "to keep the workloads, first apply it without the finalizer {RESOURCES_FINALIZER}; \
             to delete them, pass --allow prune/cascade"
        ))
    })
}

fn children<'a>(set: &'a Object, live: &'a State) -> impl Iterator<Item = &'a Object> + Clone {
    live.of_kind(Kind::Application).filter(move |application| is_child(application, set))
}

fn is_child(application: &Object, set: &Object) -> bool {
    application.namespace() == set.namespace()
        && owner(application, &State::default())
            == Some(Owner::Controller { kind: set.kind().name(), name: set.name() })
}

fn set_cascade(set: &Object, live: &State) -> Option<Finding> {
    let template = &set.spec()["template"]["metadata"];
    let preserves = set.spec()["syncPolicy"]["preserveResourcesOnDeletion"].as_bool() == Some(true);
    let by_template = if template["finalizers"].is_empty() { !preserves } else { cascades(template) };
    let victims: Vec<_> = children(set, live).filter(|child| cascades(child.metadata())).map(Object::name).collect();
    (by_template || !victims.is_empty()).then(|| {
        let message = format!("pruning {set} also deletes its Applications and everything that they deployed");
        let victims = (!victims.is_empty())
            .then(|| format!("{}: {}", count(victims.len(), "Application"), some_of(&victims, NAMES_SHOWN)));
        set.finding(&PRUNE_CASCADE, "", message).details(victims).help(
            "to keep the workloads, first apply it with spec.syncPolicy.preserveResourcesOnDeletion: true; \
             to delete them, pass --allow prune/cascade",
        )
    })
}

/// The Applications and ApplicationSets that outlive the change and whose Application spec satisfies `uses`.
fn users(review: &Review, uses: impl Fn(&Value) -> bool) -> Vec<String> {
    let after = &review.plan.after;
    let deleted_sets: Vec<&Object> =
        review.plan.deletes().filter(|object| object.kind() == Kind::ApplicationSet).collect();
    let applications = (after.of_kind(Kind::Application))
        .filter(|application| uses(application.spec()) && !deleted_sets.iter().any(|set| is_child(application, set)));
    let by_template = after.of_kind(Kind::ApplicationSet).filter(|set| uses(&set.spec()["template"]["spec"]));
    // Before the change too: a set stops generating for a cluster the moment that the cluster goes.
    let generated = [&review.before, &review.after].into_iter().flat_map(|world| &world.expansion().generated);
    let by_expansion = generated
        .filter(|generated| uses(generated.application.spec()))
        .map(|generated| &generated.set)
        .filter(|set| after.get(set.key()).is_some_and(|kept| kept.spec() == set.spec()));
    let mut names: Vec<String> = applications.chain(by_template).chain(by_expansion).map(Object::to_string).collect();
    names.sort();
    names.dedup();
    names
}

fn in_use(rule: &'static Rule, object: &Object, users: &[String]) -> Option<Finding> {
    let message = format!("{object} would be deleted, but is still used by {}", some_of(users, NAMES_SHOWN));
    (!users.is_empty()).then(|| object.finding(rule, "", message).help(rule.fix))
}

fn project_in_use(project: &Object, review: &Review) -> Option<Finding> {
    in_use(&PRUNE_PROJECT_IN_USE, project, &users(review, |spec| spec["project"].text() == project.name()))
}

fn cluster_in_use(cluster: &Object, review: &Review) -> Option<Finding> {
    let (name, server) = address(cluster);
    // Renaming a cluster's Secret deletes one object, and no cluster.
    let remaining: Vec<_> =
        review.plan.after.iter().filter(|object| object.category() == Category::Clusters).map(address).collect();
    let name_goes = !name.is_empty() && remaining.iter().all(|(other, _)| *other != name);
    let server_goes = !server.is_empty() && remaining.iter().all(|(_, other)| *other != server);
    let uses = |spec: &Value| {
        let destination = &spec["destination"];
        (name_goes && destination["name"].text() == name)
            || (server_goes && destination["server"].text().trim_end_matches('/') == server)
    };
    in_use(&PRUNE_CLUSTER_IN_USE, cluster, &users(review, uses))
}

/// The name and the server by which a destination can mean a cluster.
fn address(cluster: &Object) -> (String, String) {
    if cluster.kind() == Kind::Cluster {
        // Argo CD reaches an Akuity agent through a proxy of this name.
        return (cluster.name().to_owned(), format!("http://cluster-{}:8001", cluster.name()));
    }
    let server = cluster.secret_entry("server").unwrap_or_default();
    (cluster.secret_entry("name").unwrap_or_default(), server.trim_end_matches('/').to_owned())
}

fn unseen(review: &Review) -> Vec<Finding> {
    let snapshot = review.snapshot;
    if !snapshot.hides_credentials() || !snapshot.exists {
        return Vec::new();
    }
    let message = |category: &Category| match category {
        Category::Applications => {
            let live = &snapshot.state;
            let childless = live.of_kind(Kind::ApplicationSet).filter(|set| children(set, live).next().is_none());
            let names: Vec<_> = childless.map(Object::name).collect();
            (!names.is_empty()).then(|| {
                format!(
                    "pruning Applications may delete generated ones: the export shows no child of ApplicationSet {}",
                    some_of(&names, NAMES_SHOWN)
                )
            })
        }
        _ => snapshot.why_unlisted(*category).map(|reason| {
            format!("pruning {} deletes all that the input lacks, and they cannot be listed: {reason}", category.noun())
        }),
    };
    let finding = |message| Finding::new(&PRUNE_UNSEEN, message).help(PRUNE_UNSEEN.fix);
    review.plan.pruned.iter().filter_map(message).map(finding).collect()
}
