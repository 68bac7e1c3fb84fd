//! Every Application that a state leads to: declared, generated, or deployed by another.

use std::collections::{HashMap, HashSet};

use super::expansion::expand_sets;
use super::{ApplicationNode, Expansion, Manifests, Provenance, Side};
use crate::argocd::clusters::{Clusters, Endpoint, IN_CLUSTER_SERVER};
use crate::argocd::project::{Project, Projects};
use crate::argocd::settings;
use crate::base::value::Str;
use crate::model::{Catalog, Category, InstanceScope, Key, Kind, Object, State};
use crate::plan::{Basis, Owner, normal, owner};

pub struct ApplicationTree {
    pub nodes: Vec<ApplicationNode>,
    pub projects: Projects,
    pub clusters: Clusters,
    pub catalog: Catalog,
    /// The namespaces that count as Argo CD's: its own, and one that the manifests suggest.
    pub argocd_namespaces: Vec<Str>,
    /// The state, and the projects, clusters and settings that its Applications deploy, if they deploy any.
    pub(super) configuration: Option<State>,
    /// The expansions of the ApplicationSets that Applications deploy.
    pub deployed_sets: Vec<Expansion>,
}

impl ApplicationTree {
    pub(super) fn new(side: &Side) -> Self {
        let scope = side.scope();
        let clusters = Clusters::new(side.state, side.others, scope);
        let mut walk = Walk {
            side,
            nodes: Vec::new(),
            positions: HashMap::new(),
            seen: HashSet::new(),
            variants: HashSet::new(),
            settings: Vec::new(),
            sets: Vec::new(),
        };
        walk.add_generated(side.expansion(), None);
        for application in side.state.of_kind(Kind::Application).filter(|application| !is_superseded(application, side))
        {
            walk.add(application.clone(), Provenance::Stated, None);
        }
        let mut next = 0;
        while next < walk.nodes.len() {
            walk.follow(next, &clusters);
            next += 1;
        }
        let Walk { nodes, settings, sets, .. } = walk;

        let configuration = (!settings.is_empty()).then(|| {
            let declared = side.state.iter().filter(|object| object.origin().is_some());
            side.state.iter().chain(&settings).chain(declared).cloned().collect::<State>()
        });
        let state = configuration.as_ref().unwrap_or(side.state);
        let clusters = if configuration.is_some() { Clusters::new(state, side.others, scope) } else { clusters };
        let is_offline = matches!(side.snapshot.basis, Basis::Nothing | Basis::Manifests);
        let suggested = is_offline.then(|| settings::namespace_of_projects(state, scope)).flatten();
        let argocd_namespaces: Vec<Str> =
            [scope.namespace.as_str()].into_iter().chain(suggested).map(Str::from).collect();
        let deployed = nodes.iter().flat_map(|node| &node.manifests.objects);
        let objects = side.snapshot.context.iter().chain(side.others).chain(deployed);
        let catalog = side.snapshot.discovery.clone().or_built_in().with_crds(objects);
        let projects = Projects::new(state, &clusters, scope, &argocd_namespaces);
        Self { nodes, projects, clusters, catalog, argocd_namespaces, configuration, deployed_sets: sets }
    }

    pub fn deploys_settings(&self) -> bool {
        self.configuration.is_some()
    }

    /// `None` if the project does not exist, or if its name is still a `{{parameter}}`.
    pub fn project_of(&self, node: &ApplicationNode) -> Option<&Project> {
        self.projects.get(node.view().project().unwrap_or_default())
    }

    /// `None` if Argo CD finds no cluster. Nothing is known of a cluster that is still a `{{parameter}}`.
    pub fn cluster_of(&self, node: &ApplicationNode) -> Option<Endpoint> {
        if !node.names_its_cluster() {
            return Some(Endpoint { name: None, server: None });
        }
        self.clusters.resolve(node.view().destination()).ok()
    }
}

/// A live Application of a set is judged as the set will make it, where that is known.
fn is_superseded(application: &Object, side: &Side) -> bool {
    let is_owned = !application.metadata()["ownerReferences"].is_empty();
    is_owned
        && matches!(owner(application, side.state), Some(Owner::Controller { kind: "ApplicationSet", name })
            if side.expansion().complete.contains(&Key::new(Kind::ApplicationSet, application.namespace(), name)))
}

struct Walk<'a> {
    side: &'a Side<'a>,
    nodes: Vec<ApplicationNode>,
    positions: HashMap<Key, usize>,
    /// The ApplicationSets among deployed manifests that have been expanded.
    seen: HashSet<Key>,
    /// The specs of the children that differ from another Application of the same name.
    variants: HashSet<(Key, String)>,
    settings: Vec<Object>,
    sets: Vec<Expansion>,
}

impl Walk<'_> {
    /// Each Application is added once, which also ends a cycle of parents.
    fn add(&mut self, application: Object, provenance: Provenance, parent: Option<usize>) {
        let position = match provenance {
            Provenance::Template { .. } => self.nodes.len(),
            _ => *self.positions.entry(application.key().clone()).or_insert(self.nodes.len()),
        };
        let is_file = application.origin().is_some();
        match self.nodes.get_mut(position) {
            None => {
                self.nodes.push(ApplicationNode { application, provenance, parent, manifests: Manifests::default() })
            }
            // A parent's version replaces a live one. Beside a declared one, both are checked.
            Some(node) if matches!(provenance, Provenance::Child) => {
                node.parent = node.parent.or(parent.filter(|parent| *parent != position));
                if node.application.origin().is_none() && node.set().is_none() {
                    node.application = application;
                } else if !normal::same_spec(&node.application, &application, self.side.platform())
                    && self.variants.insert((application.key().clone(), application.spec().to_json()))
                {
                    self.nodes.push(ApplicationNode {
                        application,
                        provenance,
                        parent,
                        manifests: Manifests::default(),
                    });
                }
            }
            Some(_) if is_file => {
                self.nodes.push(ApplicationNode { application, provenance, parent, manifests: Manifests::default() })
            }
            Some(_) => {}
        }
    }

    fn add_generated(&mut self, expansion: &Expansion, parent: Option<usize>) {
        for generated in &expansion.generated {
            self.add(generated.application.clone(), Provenance::Generated { set: generated.set.clone() }, parent);
        }
        for template in &expansion.templates {
            self.add(template.application.clone(), Provenance::Template { set: template.set.clone() }, parent);
        }
    }

    /// Renders one Application, and adds the Argo CD objects among its manifests.
    fn follow(&mut self, position: usize, clusters: &Clusters) {
        let (side, node) = (self.side, &mut self.nodes[position]);
        let settings =
            crate::render::RenderSettings::new(side.state, side.scope(), &side.repositories.capabilities, false);
        node.manifests = Manifests::render(&node.application, &side.repositories, &settings);
        // Objects that go to another cluster configure another Argo CD.
        let is_local = || {
            let cluster = clusters.resolve(node.view().destination());
            cluster.is_ok_and(|cluster| cluster.server.as_deref() == Some(IN_CLUSTER_SERVER))
        };
        // A server lists the children that exist before the change, and these manifests are from after it.
        let has_live_children = side.snapshot.basis == Basis::Server && side.repositories.is_stand_in();
        if node.manifests.objects.is_empty() || has_live_children || !is_local() {
            return;
        }
        let is_configuration = |object: &&Object| !matches!(object.category(), Category::Other | Category::Rbac);
        let placed = |object: &Object| {
            let scope = InstanceScope::kube(node.namespace_of(object).unwrap_or(&side.scope().namespace));
            Object::new(object.reveal_known(), &scope, object.origin().cloned())
        };
        let objects: Vec<Object> = node.manifests.objects.iter().filter(is_configuration).map(placed).collect();
        objects.into_iter().for_each(|object| self.adopt(object, position));
    }

    fn adopt(&mut self, object: Object, parent: usize) {
        match object.category() {
            Category::Applications => self.add(object, Provenance::Child, Some(parent)),
            Category::ApplicationSets
                if !self.side.state.contains(object.key()) && self.seen.insert(object.key().clone()) =>
            {
                let expansion = expand_sets(self.side, [&object], &self.side.expansion().budget);
                self.add_generated(&expansion, Some(parent));
                self.sets.push(expansion);
            }
            Category::Projects | Category::Clusters | Category::RepoCredentials | Category::Instance => {
                self.settings.push(object)
            }
            Category::ConfigMaps if object.name().starts_with("argocd-") => self.settings.push(object),
            _ => {}
        }
    }
}
