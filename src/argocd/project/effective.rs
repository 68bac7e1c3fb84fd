//! The projects of an instance as Argo CD uses them: with scoped repositories and clusters, and global projects.

use std::collections::HashMap;

use super::gates::{EntryLocation, Project};
use super::pattern::NamespacePattern;
use crate::argocd::clusters::{Clusters, Endpoint};
use crate::argocd::settings;
use crate::base::secret::decode_base64;
use crate::base::value::{FieldPath, Str, value};
use crate::lang::yaml;
use crate::model::{InstanceScope, Kind, Object, Selector, State};

#[derive(Debug)]
pub struct Projects {
    by_name: HashMap<Str, Project>,
    /// `application.namespaces`, if `argocd-cmd-params-cm` is known and sets it.
    watched_namespaces: Option<Vec<NamespacePattern>>,
}

impl Projects {
    /// Reads only the projects and Secrets that are in one of `argocd_namespaces`.
    pub fn new(state: &State, clusters: &Clusters, scope: &InstanceScope, argocd_namespaces: &[Str]) -> Self {
        let in_argocd_namespace =
            |kind| state.of_kind(kind).filter(|object| argocd_namespaces.contains(&object.key().namespace));
        let mut by_name: HashMap<Str, Project> =
            in_argocd_namespace(Kind::AppProject).map(|object| (object.name().into(), Project::new(object))).collect();
        by_name.entry("default".into()).or_insert_with(|| Project::new(&built_in_default(scope)));

        for secret in in_argocd_namespace(Kind::Secret).filter(|secret| secret.secret_type() == "repository") {
            if let Some(project) = secret.secret_entry("project").and_then(|name| by_name.get_mut(name.as_str())) {
                let url = decode_base64(secret.reveal_known()["data"]["url"].text()).unwrap_or_default();
                project.add_source(&String::from_utf8_lossy(&url), whole_object(secret));
            }
        }
        for cluster in clusters.declared() {
            let Some(project) = by_name.get_mut(&cluster.project) else { continue };
            let all = cluster.namespaces.is_empty().then_some("*");
            for namespace in cluster.namespaces.iter().map(Str::as_str).chain(all) {
                project.add_destination([&cluster.server, "", namespace], whole_object(&cluster.object));
            }
            project.add_scoped_cluster(Endpoint {
                name: Some(cluster.name.clone()),
                server: Some(cluster.server.clone()),
            });
        }
        inherit_global_projects(&mut by_name, state, scope);

        let watched = settings::cmd_params(state, scope)["application.namespaces"].as_str();
        let watched_namespaces =
            watched.map(|list| list.split(',').map(str::trim).map(NamespacePattern::new).collect());
        Self { by_name, watched_namespaces }
    }

    /// An empty name means `default`.
    pub fn get(&self, name: &str) -> Option<&Project> {
        self.by_name.get(if name.is_empty() { "default" } else { name })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let mut names: Vec<&str> = self.by_name.keys().map(Str::as_str).collect();
        names.sort_unstable();
        names.into_iter()
    }

    /// Whether `application.namespaces` is known, and leaves out this namespace. Do not ask about Argo CD's own.
    pub fn ignores_namespace(&self, namespace: &str) -> bool {
        let watched = self.watched_namespaces.as_ref();
        watched.is_some_and(|patterns| NamespacePattern::any_matches(patterns, namespace) == Some(false))
    }
}

fn inherit_global_projects(projects: &mut HashMap<Str, Project>, state: &State, scope: &InstanceScope) {
    let globals = yaml::parse(settings::argocd_cm(state, scope)["globalProjects"].text()).unwrap_or_default();
    let globals: Vec<(&str, Selector)> = globals
        .items()
        .iter()
        .map(|item| (item["projectName"].text(), Selector::new(&item["labelSelector"])))
        .collect();
    let objects: HashMap<&str, Object> =
        globals.iter().filter_map(|(name, _)| Some((*name, projects.get(*name)?.object.clone()))).collect();
    for (name, project) in projects {
        for (global, selector) in &globals {
            if global == name || !selector.matches(project.object.labels()) {
                continue;
            }
            // Argo CD stops at the first global project that does not exist.
            let Some(global) = objects.get(*global) else { break };
            project.inherit(global);
        }
    }
}

fn whole_object(object: &Object) -> EntryLocation {
    EntryLocation { object: object.clone(), field: FieldPath::root() }
}

/// What argocd-server creates when it finds no project `default`.
fn built_in_default(scope: &InstanceScope) -> Object {
    let manifest = value!({
        "apiVersion": Kind::AppProject.api_version(),
        "kind": Kind::AppProject.name(),
        "metadata": {"name": "default"},
        "spec": {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        },
    });
    Object::new(manifest, scope, None)
}
