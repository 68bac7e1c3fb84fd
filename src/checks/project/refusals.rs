//! Puts one Application through every gate of its project.

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::argocd::cache::filter::Filter;
use crate::argocd::clusters::Endpoint;
use crate::argocd::project::lint::Kinds;
use crate::argocd::project::{Place, Project, Verdict};
use crate::argocd::settings;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules::{self, Rule};
use crate::base::value::{Str, Value, value};
use crate::base::wording::{closest, count};
use crate::lang::go::glob::escape;
use crate::model::{GroupKind, Kind, Object};
use crate::plan::Basis;
use crate::workloads::{self, ApplicationNode, ApplicationTree, Side, kind_of, stated_namespace};

/// In the order in which Argo CD meets them: the first three at a refresh, the rest at a sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gate {
    SourceNamespace,
    Source,
    Destination,
    ClusterKind,
    NamespacedKind,
    ResourceNamespace,
}

impl Gate {
    /// The list that permits.
    pub fn list(self) -> &'static str {
        match self {
            Self::SourceNamespace => "sourceNamespaces",
            Self::Source => "sourceRepos",
            Self::Destination | Self::ResourceNamespace => "destinations",
            Self::ClusterKind => "clusterResourceWhitelist",
            Self::NamespacedKind => "namespaceResourceWhitelist",
        }
    }

    pub fn layer(self) -> Layer {
        match self {
            Self::SourceNamespace => Layer::SourceNamespace,
            Self::Source => Layer::Source,
            Self::Destination => Layer::Destination,
            Self::ClusterKind => Layer::ClusterKind,
            Self::NamespacedKind => Layer::NamespacedKind,
            Self::ResourceNamespace => Layer::ResourceNamespace,
        }
    }

    pub fn is_met_at_sync(self) -> bool {
        self >= Self::ClusterKind
    }
}

pub struct Refusal<'a> {
    pub gate: Gate,
    pub finding: Finding,
    pub project: &'a Project,
    /// The entry that overrules the others, if there is one.
    pub denial: Option<&'a Place>,
    /// The smallest entry that would permit it, if an entry would help.
    pub entry: Option<Value>,
}

/// A question that cannot be answered offline. Equal ones are reported once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Doubt {
    pub severity: Severity,
    pub question: String,
    pub field: &'static str,
    pub help: &'static str,
}

#[derive(Default)]
pub struct GateResults<'a> {
    pub refusals: Vec<Refusal<'a>>,
    pub doubts: Vec<Doubt>,
    pub missing_project: Option<Finding>,
}

pub fn judge<'a>(node: &ApplicationNode, side: &'a Side) -> GateResults<'a> {
    let tree = side.tree();
    let Some(project) = tree.project_of(node) else {
        return GateResults { missing_project: missing_project(node, side), ..GateResults::default() };
    };
    let mut judge = Judge { node, project, tree, side, gate_results: GateResults::default() };
    judge.source_namespace();
    judge.sources();
    if let Some(cluster) = tree.cluster_of(node) {
        judge.destination(&cluster);
        judge.resources(&cluster);
    }
    judge.gate_results
}

fn missing_project(node: &ApplicationNode, side: &Side) -> Option<Finding> {
    let name = Some(&node.application.spec()["project"]).filter(|name| node.is_settled(name))?.text();
    let (state, help) = if side.snapshot.shows_all(Kind::AppProject) {
        ("does not exist", "declare the AppProject, or correct the name")
    } else {
        ("is not in the input, so its gates were not checked", "add the AppProject to the input, or correct the name")
    };
    let finding = node.finding(&rules::project::MISSING, "spec.project", format!("project {name} {state}"));
    Some(finding.help(help).cause(Layer::Object, format!("AppProject {name} {state}")))
}

/// What a missing project's name may have been meant to be.
pub fn suggestion(node: &ApplicationNode, tree: &ApplicationTree) -> Option<String> {
    closest(node.application.spec()["project"].text(), tree.projects.names())
        .map(|name| format!("did you mean `{name}`?"))
}

struct Judge<'a, 'b> {
    node: &'b ApplicationNode,
    project: &'a Project,
    tree: &'a ApplicationTree,
    side: &'a Side<'a>,
    gate_results: GateResults<'a>,
}

impl<'a> Judge<'a, '_> {
    fn refusal(&self, gate: Gate, verdict: Verdict<'a>, finding: Finding, entry: Option<Value>) -> Refusal<'a> {
        let denial = if let Verdict::Denied(place) = verdict { Some(place) } else { None };
        Refusal { gate, finding, project: self.project, denial, entry }
    }

    fn refuse(&mut self, gate: Gate, verdict: Verdict<'a>, finding: Finding, entry: Option<Value>) {
        self.gate_results.refusals.push(self.refusal(gate, verdict, finding, entry));
    }

    fn doubt(&mut self, severity: Severity, field: &'static str, question: String, help: &'static str) {
        let doubt = Doubt { severity, question, field, help };
        if !self.gate_results.doubts.contains(&doubt) {
            self.gate_results.doubts.push(doubt);
        }
    }

    fn source_namespace(&mut self) {
        let (application, project) = (&self.node.application, self.project);
        let namespace = &application.key().namespace;
        if self.tree.argocd_namespaces.contains(namespace) {
            return;
        }
        let verdict = project.source_namespace(namespace);
        let is_offline = matches!(self.side.snapshot.basis, Basis::Nothing | Basis::Manifests);
        let is_placed =
            !stated_namespace(&project.object).is_empty() || !project.object.spec()["sourceNamespaces"].is_null();
        if verdict.is_refused() && is_offline && !is_placed {
            let question = format!(
                "Argo CD runs in namespace {namespace}, or project {} accepts Applications from it",
                project.name()
            );
            let help = "name Argo CD's namespace with `--target kube -n NAMESPACE`, or add the AppProject with its `sourceNamespaces`";
            self.doubt(Severity::Note, "metadata.namespace", question, help);
        } else if verdict.is_refused() {
            let message = format!(
                "an Application in namespace '{namespace}' is not permitted to use project '{}'",
                project.name()
            );
            let finding = self.node.finding(&rules::project::SOURCE_NAMESPACE, "metadata.namespace", message);
            self.refuse(Gate::SourceNamespace, verdict, finding, Some(namespace.clone().into()));
        } else if !verdict.is_permitted() {
            let question = format!("project {} accepts Applications from namespace {namespace}", project.name());
            self.doubt(Severity::Warning, "metadata.namespace", question, SIMPLER_PATTERN);
        }
    }

    fn sources(&mut self) {
        let (node, project) = (self.node, self.project);
        let revealed = node.application.reveal_known();
        for (slot, source) in node.sources(&revealed["spec"]) {
            let url = source["repoURL"].text();
            match project.source(url) {
                Verdict::Permitted => {}
                Verdict::Unknown => {
                    let question = format!("project {} permits {url}", project.name());
                    self.doubt(Severity::Warning, "spec.project", question, SIMPLER_PATTERN);
                }
                verdict => {
                    let message = format!("application repo {url} is not permitted in project '{}'", project.name());
                    let finding = node.finding(&rules::project::SOURCE, slot.field().key("repoURL"), message);
                    let entry = matches!(verdict, Verdict::Unlisted).then(|| url.into());
                    self.refuse(Gate::Source, verdict, finding, entry);
                }
            }
        }
    }

    fn destination(&mut self, cluster: &Endpoint) {
        let destination = &self.node.application.spec()["destination"];
        if !self.node.is_settled(&destination["namespace"]) || self.node.may_be_patched("destination") {
            return;
        }
        let namespace = destination["namespace"].text();
        let verdict = self.namespace_verdict(cluster, namespace);
        if verdict.is_refused() {
            let given = destination["name"].as_str().filter(|name| !name.is_empty());
            let given = given.or(cluster.server.as_deref()).unwrap_or(destination["server"].text());
            let message = format!(
                "application destination server '{given}' and namespace '{namespace}' do not match any of the \
                 allowed destinations in project '{}'",
                self.project.name()
            );
            let finding = self.node.finding(&rules::project::DESTINATION, "spec.destination", message);
            self.refuse(Gate::Destination, verdict, finding, self.destination_entry(verdict, cluster, namespace));
        }
    }

    fn namespace_verdict(&mut self, cluster: &Endpoint, namespace: &str) -> Verdict<'a> {
        let verdict = self.project.destination(cluster, namespace);
        // For a template's cluster, the set's own finding says that it is not known.
        if let (Verdict::Unknown, Some(known)) = (verdict, cluster.name.as_ref().or(cluster.server.as_ref())) {
            let question = format!("project {} permits cluster {known}", self.project.name());
            let help =
                "Argo CD matches a cluster's name and its server; add the cluster's Secret or Cluster to the input";
            self.doubt(
                Severity::Warning,
                "spec.destination",
                question,
                if cluster.is_declared() { SIMPLER_PATTERN } else { help },
            );
        }
        verdict
    }

    fn destination_entry(&self, verdict: Verdict, cluster: &Endpoint, namespace: &str) -> Option<Value> {
        let by_name = !self.node.application.spec()["destination"]["name"].text().is_empty();
        let (key, text) = if by_name { ("name", &cluster.name) } else { ("server", &cluster.server) };
        let text = text.as_ref().filter(|_| matches!(verdict, Verdict::Unlisted))?;
        Some(value!({key: escape(text), "namespace": namespace}))
    }

    fn resources(&mut self, cluster: &Endpoint) {
        let node = self.node;
        let spec = node.application.spec();
        let default =
            Some(&spec["destination"]["namespace"]).filter(|namespace| node.is_settled(namespace)).map(Value::text);
        if let Some(namespace) =
            default.filter(|_| creates_namespace(node) && !spec["syncPolicy"]["managedNamespaceMetadata"].is_null())
        {
            let field = "spec.syncPolicy.managedNamespaceMetadata";
            let kind = GroupKind::new("", "Namespace");
            let verdict = self.project.resource(&kind, namespace, false);
            if verdict.is_refused() {
                let finding = node.finding(&rules::project::RESOURCE, field, self.kind_message(&kind));
                self.refuse(Gate::ClusterKind, verdict, finding, self.kind_entry(&kind, namespace, false));
            }
        }
        let live = self.side.snapshot.state.get(node.application.key()).filter(|live| {
            node.manifests.objects.is_empty()
                && !node.manifests.is_complete
                && !live.value()["status"]["resources"].is_empty()
                && ["source", "sources", "destination"].iter().all(|key| live.spec()[*key] == spec[*key])
                && !self.project.permits_every_resource(cluster)
        });
        let stand_ins = live.map(|live| workloads::from_status(live, self.side.scope()));
        let objects = stand_ins.as_ref().unwrap_or(&node.manifests.objects);
        if objects.is_empty() {
            return;
        }
        let settings = settings::argocd_cm(self.side.configuration(), self.side.scope());
        let filter = Filter::new(settings, cluster.server.as_deref().unwrap_or_default()).unwrap_or_default();
        // One finding for each kind or namespace, at the first resource that it holds up.
        let mut stops: IndexMap<(Gate, String), (Refusal, usize)> = IndexMap::new();
        for object in objects.iter().filter(|object| filter.excludes(object.group(), object.kind_name()).is_none()) {
            let namespace = Some(stated_namespace(object)).filter(|namespace| !namespace.is_empty()).or(default);
            for (identity, refusal) in self.resource(object, cluster, namespace) {
                match stops.entry((refusal.gate, identity)) {
                    Entry::Vacant(stop) => drop(stop.insert((refusal, 1))),
                    Entry::Occupied(mut stop) => {
                        let (first, number) = stop.get_mut();
                        *number += 1;
                        if refusal.finding.severity > first.finding.severity {
                            *first = refusal;
                        }
                    }
                }
            }
        }
        for (mut refusal, number) in stops.into_values() {
            refusal.finding = refusal
                .finding
                .details((number > 1).then(|| format!("it is one of {}", count(number, "such resource"))));
            self.gate_results.refusals.push(refusal);
        }
    }

    /// A kind of unknown scope is refused only if it is refused in both. Its name then decides the fix.
    fn scope_of(&mut self, object: &Object, cluster: &Endpoint, namespace: Option<&str>) -> Option<bool> {
        let (kind, project) = (kind_of(object), self.project);
        let namespaced = self.tree.scopes.is_namespaced(&kind).or_else(|| {
            let as_cluster = project.resource(&kind, object.name(), false).is_refused();
            let as_namespaced = project.resource(&kind, object.name(), true).is_refused()
                || namespace.is_some_and(|namespace| project.destination(cluster, namespace).is_refused());
            (as_cluster == as_namespaced).then_some(!kind.kind.starts_with("Cluster"))
        });
        if namespaced.is_none() {
            let question =
                format!("project {} permits {kind}, which depends on whether that kind is namespaced", project.name());
            let help = "add the kind's CustomResourceDefinition to the input";
            self.doubt(Severity::Note, "spec.project", question, help);
        }
        namespaced
    }

    /// Each refusal of one resource, with what it has in common with those of other resources.
    fn resource(&mut self, object: &Object, cluster: &Endpoint, namespace: Option<&str>) -> Vec<(String, Refusal<'a>)> {
        let Some(namespaced) = self.scope_of(object, cluster, namespace) else { return Vec::new() };
        let (kind, project) = (kind_of(object), self.project);
        let mut refusals = Vec::new();
        let verdict = project.resource(&kind, object.name(), namespaced);
        if verdict.is_refused() {
            let gate = if namespaced { Gate::NamespacedKind } else { Gate::ClusterKind };
            let entry = self.kind_entry(&kind, object.name(), namespaced);
            let identity = entry.as_ref().map_or(kind.to_string(), Value::to_json);
            let finding = self.at_resource(&rules::project::RESOURCE, object, "kind", self.kind_message(&kind));
            refusals.push((identity, self.refusal(gate, verdict, finding, entry)));
        }
        let Some(namespace) = namespace.filter(|_| namespaced) else { return refusals };
        // The destination's own namespace has the destination's cause.
        let is_inherited = namespace == self.node.application.spec()["destination"]["namespace"].text();
        let verdict = self.namespace_verdict(cluster, namespace);
        if verdict.is_refused() && (refusals.is_empty() || !is_inherited) {
            let message = format!("namespace {namespace} is not permitted in project '{}'", project.name());
            let mut finding =
                self.at_resource(&rules::project::RESOURCE_NAMESPACE, object, "metadata.namespace", message);
            if !refusals.is_empty() {
                finding =
                    finding.severity(Severity::Warning).detail("it is refused for this once its kind is permitted");
            }
            let gate = if is_inherited { Gate::Destination } else { Gate::ResourceNamespace };
            let entry = self.destination_entry(verdict, cluster, namespace);
            refusals.push((namespace.to_owned(), self.refusal(gate, verdict, finding, entry)));
        }
        refusals
    }

    fn kind_message(&self, kind: &GroupKind) -> String {
        format!("resource {kind} is not permitted in project {}", self.project.name())
    }

    /// A project that lists this kind by name gets one more name.
    fn kind_entry(&self, kind: &GroupKind, name: &str, namespaced: bool) -> Option<Value> {
        let mut entry = value!({"group": kind.group, "kind": kind.kind});
        if !namespaced && !name.is_empty() && self.project.opening_for(kind).is_some() {
            entry.set(&["name"], Str::from(name));
        }
        (!self.project.whitelists(kind, name, namespaced)).then_some(entry)
    }

    /// About the Application, at the place of one of its resources.
    fn at_resource(&self, rule: &'static Rule, resource: &Object, field: &str, message: String) -> Finding {
        let finding = Finding { field: None, ..self.node.finding(rule, "", message) };
        let place = resource.locate(&field.into()).or(finding.location.clone());
        finding.at(place).detail(format!("{} deploys {} {}", self.node.label(), resource.kind_name(), resource.name()))
    }
}

const SIMPLER_PATTERN: &str = "one of the project's patterns is beyond argoplan; write a simpler one";

pub fn creates_namespace(node: &ApplicationNode) -> bool {
    let spec = node.application.spec();
    !spec["destination"]["namespace"].text().is_empty()
        && spec["syncPolicy"]["syncOptions"].strings().any(|option| option == "CreateNamespace=true")
}
