//! Deletes of projects, clusters, credentials and plugins that Applications still need.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::NAMES_SHOWN;
use super::credentials::{self, Credentials, Repository};
use crate::argocd::application::spec;
use crate::base::diagnostic::Finding;
use crate::base::rules::{self, Rule};
use crate::base::value::Value;
use crate::base::wording::some_of;
use crate::checks::ChangeContext;
use crate::model::{Category, Key, Kind, Object};
use crate::workloads::{Provenance, generators_of_type, live_children};

/// How an Application's spec refers to another object.
#[derive(PartialEq, Eq, Hash)]
enum Reference {
    Project(String),
    ClusterName(String),
    ClusterServer(String),
    /// Without a name, Argo CD asks each plugin that has `discover`.
    Plugin(String),
    Credential(Key),
}

pub fn check(context: &ChangeContext) -> Vec<Finding> {
    let rule = |object: &Object| match object.category() {
        Category::Projects => Some(&rules::prune::PROJECT_IN_USE),
        Category::Clusters => Some(&rules::prune::CLUSTER_IN_USE),
        Category::Plugins => Some(&rules::prune::PLUGIN_IN_USE),
        Category::RepoCredentials => Some(&rules::prune::CREDENTIAL_IN_USE),
        _ => None,
    };
    let deletes: Vec<_> = context.plan.deletes().filter_map(|object| Some((object, rule(object)?))).collect();
    if deletes.is_empty() {
        return Vec::new();
    }
    let users = users(context);
    // Renaming a cluster's Secret deletes one object, and no cluster.
    let remaining = context.plan.after.iter().filter(|object| object.kind() != Kind::AppProject);
    let remaining: HashSet<Reference> = remaining.flat_map(references_to).collect();
    let finding = |(object, rule): (&Object, &'static Rule)| {
        let lost = references_to(object).into_iter().filter(|reference| !remaining.contains(reference));
        let users: BTreeSet<&Key> = lost.filter_map(|reference| users.get(&reference)).flatten().copied().collect();
        let message = format!("{object} would be deleted, but is still used by {}", some_of(&users, NAMES_SHOWN));
        (!users.is_empty()).then(|| object.finding(rule, "", message).help(rule.fix))
    };
    deletes.into_iter().filter_map(finding).collect()
}

fn references_to(object: &Object) -> Vec<Reference> {
    let name = || object.name().to_owned();
    match object.category() {
        Category::Projects => vec![Reference::Project(name())],
        Category::RepoCredentials => vec![Reference::Credential(object.key().clone())],
        // Argo CD reaches an Akuity agent through a proxy of this name.
        Category::Clusters if object.kind() == Kind::Cluster => {
            vec![Reference::ClusterName(name()), Reference::ClusterServer(format!("http://cluster-{}:8001", name()))]
        }
        Category::Clusters => {
            let entry = |key| object.secret_entry(key).filter(|text| !text.is_empty());
            let server = entry("server").map(|server| Reference::ClusterServer(server.trim_end_matches('/').into()));
            entry("name").map(Reference::ClusterName).into_iter().chain(server).collect()
        }
        Category::Plugins => {
            let versioned = object.spec()["version"].as_str().map(|version| format!("{}-{version}", name()));
            let discovered = (!object.spec()["discover"].is_empty()).then(String::new);
            [name()].into_iter().chain(versioned).chain(discovered).map(Reference::Plugin).collect()
        }
        _ => Vec::new(),
    }
}

/// For each reference, the Applications and ApplicationSets that have it and outlive the change.
fn users<'a>(context: &'a ChangeContext) -> HashMap<Reference, BTreeSet<&'a Key>> {
    let loses_credentials = context.plan.deletes().any(|object| object.category() == Category::RepoCredentials);
    let credentials = loses_credentials.then(|| [context.before.state, context.after.state].map(Credentials::new));
    let mut users: HashMap<Reference, BTreeSet<&Key>> = HashMap::new();
    for (user, spec) in remaining_specs(context) {
        let destination = &spec["destination"];
        let mut references = vec![
            Reference::Project(spec["project"].text().into()),
            Reference::ClusterName(destination["name"].text().into()),
            Reference::ClusterServer(destination["server"].text().trim_end_matches('/').into()),
        ];
        let plugins = spec::sources(spec).into_iter().filter_map(|(_, source)| source.get("plugin"));
        references.extend(
            plugins.filter(|plugin| !plugin.is_null()).map(|plugin| Reference::Plugin(plugin["name"].text().into())),
        );
        if let Some([before, after]) = &credentials {
            let is_template = std::ptr::eq(spec, &user.spec()["template"]["spec"]);
            let generators = if is_template { generators_of_type(user, "git") } else { Vec::new() };
            let read_by_generators = generators.into_iter().map(|generator| Repository::read(generator, spec));
            for repository in credentials::repositories(spec).into_iter().chain(read_by_generators) {
                let lost = before.lost_in(after, &repository);
                references.extend(lost.map(|secret| Reference::Credential(secret.key().clone())));
            }
        }
        references.into_iter().for_each(|reference| _ = users.entry(reference).or_default().insert(user.key()));
    }
    users
}

/// Each Application spec that outlives the change, with the Application or the set that it belongs to.
fn remaining_specs<'a>(context: &'a ChangeContext) -> Vec<(&'a Object, &'a Value)> {
    let after = &context.plan.after;
    let families = live_children(after);
    let orphans: HashSet<&Key> = (context.plan.deletes().filter_map(|set| families.get(set.key())))
        .flat_map(|children| children.values().map(|child| child.key()))
        .collect();
    let children = context.after.tree().nodes.iter().filter(|node| matches!(node.provenance, Provenance::Child));
    let applications = after.of_kind(Kind::Application).filter(|application| !orphans.contains(application.key()));
    let mut specs: Vec<(&Object, &Value)> = applications
        .chain(children.map(|node| &node.application))
        .map(|application| (application, application.spec()))
        .collect();
    specs.extend(after.of_kind(Kind::ApplicationSet).map(|set| (set, &set.spec()["template"]["spec"])));
    // Before the change too: a set stops generating for a cluster the moment that the cluster goes.
    for side in [&context.before, &context.after] {
        for family in side.expansion().generated.chunk_by(|left, right| left.set.key() == right.set.key()) {
            let set = &family[0].set;
            if after.get(set.key()).is_some_and(|kept| kept.spec() == set.spec()) {
                specs.extend(family.iter().map(|generated| (set, generated.application.spec())));
            }
        }
    }
    specs
}
