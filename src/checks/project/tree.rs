//! Every Application that a state leads to: declared, generated, or deployed by another.

use std::collections::{HashMap, HashSet};

use crate::argocd::application::spec;
use crate::argocd::clusters::{Clusters, Endpoint, IN_CLUSTER_SERVER};
use crate::argocd::project::{Project, Projects};
use crate::base::diagnostic::Finding;
use crate::base::rules::Rule;
use crate::base::value::{FieldPath, Str, Value};
use crate::checks::Side;
use crate::checks::appset::{self, Expansion};
use crate::model::{Category, Key, Kind, Object, Scope, State};
use crate::plan::{Basis, Owner, normal, owner};
use crate::workloads::{Contents, Scopes, stated_namespace};

/// How an Application comes to exist.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// It is in the state.
    Stated,
    /// It is only among the manifests of its parent.
    Child,
    Generated {
        set: Object,
    },
    /// It stands for what a set generates out of sight, and its tags are still in it.
    Template {
        set: Object,
    },
}

pub struct ApplicationNode {
    pub application: Object,
    pub provenance: Provenance,
    /// The position of the Application that deploys it, or its set.
    pub parent: Option<usize>,
    pub contents: Contents,
}

impl ApplicationNode {
    pub fn set(&self) -> Option<&Object> {
        match &self.provenance {
            Provenance::Generated { set } | Provenance::Template { set } => Some(set),
            Provenance::Stated | Provenance::Child => None,
        }
    }

    /// Whether this version of it is the one among a parent's manifests, and not in the state.
    pub fn is_from_parent(&self, state: &State) -> bool {
        let is_stated =
            state.get(self.application.key()).is_some_and(|stated| stated.value() == self.application.value());
        self.parent.is_some() && self.set().is_none() && !is_stated
    }

    /// `web`, or `ApplicationSet addons` for a template.
    pub fn label(&self) -> String {
        match &self.provenance {
            Provenance::Template { set } => format!("ApplicationSet {}", set.name()),
            _ => self.application.name().to_owned(),
        }
    }

    /// A finding about a field of the Application, reported against its set if it has one.
    pub fn finding(&self, rule: &'static Rule, field: impl Into<FieldPath>, message: impl AsRef<str>) -> Finding {
        let finding = self.application.finding(rule, field, message);
        match &self.provenance {
            Provenance::Generated { set } => appset::against_set(set, Some(self.application.name()), finding),
            Provenance::Template { set } => appset::against_set(set, None, finding),
            Provenance::Stated | Provenance::Child => finding,
        }
    }

    /// Whether a value of its spec is final: a set may have left a tag in it.
    pub fn is_settled(&self, value: &Value) -> bool {
        self.set().is_none() || !value.any_string(&crate::argocd::appset::is_unresolved)
    }

    /// Whether a `templatePatch` that was not rendered may replace this part of the spec.
    pub fn may_be_patched(&self, word: &str) -> bool {
        matches!(&self.provenance, Provenance::Template { set } if set.spec()["templatePatch"].text().contains(word))
    }

    /// The sources of `spec` whose repository is known.
    pub fn sources<'a>(&self, spec: &'a Value) -> Vec<(spec::Slot, &'a Value)> {
        let mut sources = spec::sources(spec);
        sources.retain(|(_, source)| {
            !source["repoURL"].text().is_empty()
                && self.is_settled(&source["repoURL"])
                && !self.may_be_patched("repoURL")
        });
        sources
    }

    /// Whether it is known which cluster the Application names.
    pub fn names_its_cluster(&self) -> bool {
        let destination = &self.application.spec()["destination"];
        self.is_settled(&destination["name"])
            && self.is_settled(&destination["server"])
            && !self.may_be_patched("destination")
    }
}

pub struct ApplicationTree {
    pub nodes: Vec<ApplicationNode>,
    pub projects: Projects,
    pub clusters: Clusters,
    pub scopes: Scopes,
    /// The namespaces that count as Argo CD's: its own, and one that the manifests suggest.
    pub argocd_namespaces: Vec<Str>,
    /// The state, and the projects, clusters and settings that its Applications deploy, if they deploy any.
    enlarged: Option<State>,
    /// What the ApplicationSets that Applications deploy come to.
    pub deployed_sets: Vec<Expansion>,
}

impl Side<'_> {
    pub fn tree(&self) -> &ApplicationTree {
        self.expansion().tree.get_or_init(|| ApplicationTree::new(self))
    }

    /// The state, with the projects, clusters and settings that its Applications are seen to deploy.
    pub fn configuration(&self) -> &State {
        self.tree().enlarged.as_ref().unwrap_or(self.state)
    }
}

impl ApplicationTree {
    fn new(side: &Side) -> Self {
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

        let enlarged = (!settings.is_empty()).then(|| {
            let declared = side.state.iter().filter(|object| object.origin().is_some());
            side.state.iter().chain(&settings).chain(declared).cloned().collect::<State>()
        });
        let state = enlarged.as_ref().unwrap_or(side.state);
        let clusters = if enlarged.is_some() { Clusters::new(state, side.others, scope) } else { clusters };
        let argocd_namespaces: Vec<Str> =
            [scope.namespace.clone()].into_iter().chain(suggested_home(state, side)).collect();
        let deployed = nodes.iter().flat_map(|node| &node.contents.objects);
        let scopes =
            Scopes::new(&side.snapshot.namespaced, side.snapshot.context.iter().chain(side.others).chain(deployed));
        let projects = Projects::new(state, &clusters, scope, &argocd_namespaces);
        Self { nodes, projects, clusters, scopes, argocd_namespaces, enlarged, deployed_sets: sets }
    }

    pub fn deploys_settings(&self) -> bool {
        self.enlarged.is_some()
    }

    /// `None` if it does not exist, or if a tag stands for its name.
    pub fn project_of(&self, node: &ApplicationNode) -> Option<&Project> {
        self.projects.get(node.application.spec()["project"].text())
    }

    /// `None` if Argo CD finds no cluster. Where a tag stands for the cluster, nothing is known of it.
    pub fn cluster_of(&self, node: &ApplicationNode) -> Option<Endpoint> {
        if !node.names_its_cluster() {
            return Some(Endpoint { name: None, server: None });
        }
        self.clusters.resolve(&node.application.spec()["destination"]).ok()
    }
}

/// A live Application of a set is judged as the set will make it, where that is known.
fn is_superseded(application: &Object, side: &Side) -> bool {
    let is_owned = !application.metadata()["ownerReferences"].is_empty();
    is_owned
        && matches!(owner(application, side.state), Some(Owner::Controller { kind: "ApplicationSet", name })
            if side.expansion().complete.contains(&Key::new(Kind::ApplicationSet, application.namespace(), name)))
}

/// Offline, projects that all stand in another namespace, with nothing in Argo CD's, say where it runs.
fn suggested_home(state: &State, side: &Side) -> Option<Str> {
    let mut stated = state.of_kind(Kind::AppProject).map(stated_namespace).filter(|namespace| !namespace.is_empty());
    let first =
        stated.next().filter(|first| *first != side.scope().namespace && stated.all(|other| other == *first))?;
    let mut users = state.of_kind(Kind::Application).chain(state.of_kind(Kind::ApplicationSet));
    let is_offline = matches!(side.snapshot.basis, Basis::Nothing | Basis::Manifests);
    (is_offline && users.all(|object| stated_namespace(object) != side.scope().namespace)).then(|| first.into())
}

struct Walk<'a> {
    side: &'a Side<'a>,
    nodes: Vec<ApplicationNode>,
    positions: HashMap<Key, usize>,
    /// The ApplicationSets among deployed manifests that have been expanded.
    seen: HashSet<Key>,
    /// The specs of the children that differ from a namesake.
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
            None => self.nodes.push(ApplicationNode { application, provenance, parent, contents: Contents::default() }),
            // What a parent's manifests say replaces what is live, and a declared namesake is judged too.
            Some(node) if matches!(provenance, Provenance::Child) => {
                node.parent = node.parent.or(parent.filter(|parent| *parent != position));
                if node.application.origin().is_none() && node.set().is_none() {
                    node.application = application;
                } else if !normal::same_spec(&node.application, &application, self.side.platform())
                    && self.variants.insert((application.key().clone(), application.spec().to_json()))
                {
                    self.nodes.push(ApplicationNode { application, provenance, parent, contents: Contents::default() });
                }
            }
            Some(_) if is_file => {
                self.nodes.push(ApplicationNode { application, provenance, parent, contents: Contents::default() })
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

    fn follow(&mut self, position: usize, clusters: &Clusters) {
        let (side, application) = (self.side, self.nodes[position].application.clone());
        let contents = side.aids.deployments.contents(&application, side.scope());
        let destination = &application.spec()["destination"];
        // What lands on another cluster is for another Argo CD.
        let is_local =
            || clusters.resolve(destination).is_ok_and(|cluster| cluster.server.as_deref() == Some(IN_CLUSTER_SERVER));
        // A server shows the children that exist, so those of the manifests belong to the change.
        let is_live = side.snapshot.basis == Basis::Server && side.is_before();
        if !contents.objects.is_empty() && !is_live && is_local() {
            let namespace = destination["namespace"].as_str().filter(|namespace| !namespace.is_empty());
            let landing = Scope::kube(namespace.unwrap_or(&side.scope().namespace));
            for object in
                contents.objects.iter().filter(|object| !matches!(object.category(), Category::Other | Category::Rbac))
            {
                self.adopt(Object::new(object.reveal_known(), &landing, object.origin().cloned()), position);
            }
        }
        self.nodes[position].contents = contents;
    }

    fn adopt(&mut self, object: Object, parent: usize) {
        match object.category() {
            Category::Applications => self.add(object, Provenance::Child, Some(parent)),
            Category::ApplicationSets
                if !self.side.state.contains(object.key()) && self.seen.insert(object.key().clone()) =>
            {
                let expansion = appset::expand_sets(self.side, [&object], &self.side.expansion().budget);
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
