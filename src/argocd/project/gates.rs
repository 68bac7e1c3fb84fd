//! The gates of one project. A gate is one restriction that Argo CD enforces: on sources, on destinations, on kinds,
//! or on the namespace of the Application itself.

use super::index::PrefixIndex;
use super::pattern::{NamespacePattern, Pattern, and, not, or};
use super::view::{AppProject, ResourceList};
use crate::argocd::clusters::{Endpoint, IN_CLUSTER_NAME};
use crate::argocd::repo_url::normalize;
use crate::argocd::view::View;
use crate::base::value::{FieldPath, Str, Value, value};
use crate::lang::go::glob::path_match;
use crate::model::{GroupKind, Object};

/// Where an entry is written: in the project, in a global project, or as a whole Secret that is scoped to the project.
#[derive(Clone, Debug)]
pub struct EntryLocation {
    pub object: Object,
    pub field: FieldPath,
}

#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    Permitted,
    /// No entry permits it.
    Unlisted,
    /// This entry refuses it, whatever the others say.
    Denied(&'a EntryLocation),
    /// It depends on a cluster that is not declared, or on a pattern that argoplan cannot evaluate.
    Unknown,
}

impl Verdict<'_> {
    pub fn is_permitted(self) -> bool {
        matches!(self, Self::Permitted)
    }

    pub fn is_refused(self) -> bool {
        matches!(self, Self::Unlisted | Self::Denied(_))
    }

    fn of(listed: Option<bool>) -> Self {
        listed.map_or(Self::Unknown, |listed| if listed { Self::Permitted } else { Self::Unlisted })
    }
}

#[derive(Debug)]
struct DestinationRule {
    server: Pattern,
    name: Pattern,
    namespace: Pattern,
    location: EntryLocation,
}

#[derive(Debug)]
pub struct ResourceRule {
    kind: GroupKind,
    /// Empty for any.
    pub name: Str,
    pub location: EntryLocation,
}

/// An entry of `destinationServiceAccounts`.
#[derive(Debug)]
pub struct ServiceAccountRule {
    pub server: Str,
    pub namespace: Str,
    /// `NAME` or `NAMESPACE:NAME`.
    pub account: Str,
    pub location: EntryLocation,
}

/// A project with everything that it inherits, compiled once.
#[derive(Debug)]
pub struct Project {
    pub object: Object,
    /// The AppProject, then the global projects that it inherits from.
    manifests: Vec<Object>,
    /// In the order in which Argo CD tries them.
    pub service_accounts: Vec<ServiceAccountRule>,
    sources: Vec<(Pattern, EntryLocation)>,
    sources_by_url: PrefixIndex,
    destinations: Vec<DestinationRule>,
    destinations_by_server: PrefixIndex,
    destinations_by_name: PrefixIndex,
    destinations_by_namespace: PrefixIndex,
    cluster_whitelist: Vec<ResourceRule>,
    cluster_blacklist: Vec<ResourceRule>,
    /// Absent permits every kind; empty permits none.
    namespace_whitelist: Option<Vec<ResourceRule>>,
    namespace_blacklist: Vec<ResourceRule>,
    source_namespaces: Vec<NamespacePattern>,
    /// With `permitOnlyProjectScopedClusters`: that field, and the clusters.
    scoped_clusters: Option<(EntryLocation, Vec<Endpoint>)>,
}

impl Project {
    pub fn new(object: &Object) -> Self {
        let view = AppProject::of(object);
        let location = EntryLocation { object: object.clone(), field: view.only_scoped_clusters_field() };
        let mut project = Self {
            object: object.clone(),
            manifests: Vec::new(),
            service_accounts: Vec::new(),
            sources: Vec::new(),
            sources_by_url: PrefixIndex::default(),
            destinations: Vec::new(),
            destinations_by_server: PrefixIndex::default(),
            destinations_by_name: PrefixIndex::default(),
            destinations_by_namespace: PrefixIndex::default(),
            cluster_whitelist: Vec::new(),
            cluster_blacklist: Vec::new(),
            namespace_whitelist: view.namespace_whitelist().value().as_list().map(|_| Vec::new()),
            namespace_blacklist: Vec::new(),
            source_namespaces: view.source_namespaces().strings().map(NamespacePattern::new).collect(),
            scoped_clusters: view.only_scoped_clusters().then(|| (location, Vec::new())),
        };
        project.inherit(object);
        project
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// The AppProject as it is written, without what it inherits.
    pub fn view(&self) -> AppProject<'_> {
        AppProject::of(&self.object)
    }

    /// Appends the lists of an AppProject.
    pub(super) fn inherit(&mut self, object: &Object) {
        self.manifests.push(object.clone());
        let manifest = object.reveal_known();
        let view = AppProject::new(&manifest);
        let at = |field| EntryLocation { object: object.clone(), field };
        for entry in view.source_repos().iter() {
            self.add_source(entry.text(), at(entry.field()));
        }
        for entry in view.destinations().iter() {
            self.add_destination(entry.patterns().map(|pattern| pattern.text()), at(entry.field()));
        }
        self.service_accounts.extend(view.service_accounts().iter().map(|entry| ServiceAccountRule {
            server: entry.server().text().into(),
            namespace: entry.namespace().text().into(),
            account: entry.account().text().into(),
            location: at(entry.field()),
        }));
        let resources = |list: ResourceList| {
            view.resources(list).iter().map(move |entry| ResourceRule {
                kind: entry.group_kind(),
                name: if list.is_namespaced() { Str::default() } else { entry.name().text().into() },
                location: at(entry.field()),
            })
        };
        self.cluster_whitelist.extend(resources(ResourceList::ClusterWhitelist));
        self.cluster_blacklist.extend(resources(ResourceList::ClusterBlacklist));
        self.namespace_blacklist.extend(resources(ResourceList::NamespaceBlacklist));
        for resource in resources(ResourceList::NamespaceWhitelist) {
            self.namespace_whitelist.get_or_insert_default().push(resource);
        }
    }

    pub(super) fn add_source(&mut self, entry: &str, location: EntryLocation) {
        let pattern = Pattern::repository(entry);
        self.sources_by_url.insert(&pattern, pattern.is_denial, self.sources.len());
        self.sources.push((pattern, location));
    }

    /// `patterns` are the server, the name and the namespace.
    pub(super) fn add_destination(&mut self, patterns: [&str; 3], location: EntryLocation) {
        let [server, name, namespace] = patterns.map(Pattern::new);
        let (denies, position) = (server.is_denial || name.is_denial || namespace.is_denial, self.destinations.len());
        self.destinations_by_namespace.insert(&namespace, denies, position);
        for (pattern, index) in [(&server, &mut self.destinations_by_server), (&name, &mut self.destinations_by_name)] {
            if denies || !pattern.text.is_empty() {
                index.insert(pattern, denies, position);
            }
        }
        self.destinations.push(DestinationRule { server, name, namespace, location });
    }

    pub(super) fn add_scoped_cluster(&mut self, cluster: Endpoint) {
        if let Some((_, clusters)) = &mut self.scoped_clusters {
            clusters.push(cluster);
        }
    }

    pub(super) fn manifests(&self) -> &[Object] {
        &self.manifests
    }

    /// The repository Secrets and the clusters that are scoped to the project.
    pub(super) fn scoped_objects(&self) -> impl Iterator<Item = &Object> {
        let sources = self.sources.iter().map(|(_, location)| location);
        let locations = sources.chain(self.destinations.iter().map(|entry| &entry.location));
        locations.filter(|location| location.field.is_root()).map(|location| &location.object)
    }

    pub(super) fn has_namespace_whitelist(&self) -> bool {
        self.namespace_whitelist.is_some()
    }

    pub fn source(&self, url: &str) -> Verdict<'_> {
        let url = normalize(url);
        decide(self.sources_by_url.candidates(Some(&url)).positions().into_iter().map(|position| {
            let (pattern, location) = &self.sources[position];
            let accepts = pattern.accepts(&url);
            (accepts, and(Some(pattern.is_denial), not(accepts)), location)
        }))
    }

    /// The entries that may permit or deny a destination, from whichever index gives fewer: namespaces or clusters.
    fn destinations_for(&self, cluster: &Endpoint, namespace: &str) -> impl Iterator<Item = &DestinationRule> {
        let by_namespace = self.destinations_by_namespace.candidates(Some(namespace));
        // An entry without a server matches a cluster without one, and is not in the index of servers.
        let is_worthwhile = by_namespace.count() > 8 && cluster.server.as_deref() != Some("");
        let by_cluster = is_worthwhile.then(|| {
            let by_name = self.destinations_by_name.candidates(cluster.name.as_deref());
            self.destinations_by_server.candidates(cluster.server.as_deref()).and(by_name)
        });
        let fewest = by_cluster.filter(|found| found.count() < by_namespace.count()).unwrap_or(by_namespace);
        fewest.positions().into_iter().map(|position| &self.destinations[position])
    }

    pub fn destination(&self, cluster: &Endpoint, namespace: &str) -> Verdict<'_> {
        let verdict = decide(self.destinations_for(cluster, namespace).map(|entry| {
            let by_server = cluster.server.as_ref().map_or(entry.server.accepts_unknown(), |s| entry.server.accepts(s));
            let by_name = match cluster.name.as_deref() {
                Some("") => Some(false),
                Some(name) => entry.name.accepts(name),
                None if cluster.server.is_some() && entry.name.text == IN_CLUSTER_NAME => Some(entry.name.is_denial),
                None => entry.name.accepts_unknown(),
            };
            let by_namespace = entry.namespace.accepts(namespace);
            let denies = |pattern: &Pattern, accepts| and(Some(pattern.is_denial), not(accepts));
            let server_veto = and(denies(&entry.server, by_server), by_namespace);
            let namespace_veto = and(denies(&entry.namespace, by_namespace), by_server);
            let matched = and(or(by_server, by_name), by_namespace);
            let veto = or(denies(&entry.name, by_name), or(server_veto, namespace_veto));
            (matched, and(not(matched), veto), &entry.location)
        }));
        let Some((location, own)) = self.scoped_clusters.as_ref().filter(|_| !matches!(verdict, Verdict::Denied(_)))
        else {
            return verdict;
        };
        if own.iter().any(|own| own.name == cluster.name || own.server == cluster.server) {
            verdict
        } else if cluster.is_declared() {
            Verdict::Denied(location)
        } else if verdict.is_refused() {
            verdict
        } else {
            Verdict::Unknown
        }
    }

    pub fn resource(&self, kind: &GroupKind, name: &str, namespaced: bool) -> Verdict<'_> {
        let blacklist = if namespaced { &self.namespace_blacklist } else { &self.cluster_blacklist };
        match blacklist.iter().find(|entry| entry.covers(kind, name)) {
            Some(entry) => Verdict::Denied(&entry.location),
            None => Verdict::of(Some(self.whitelists(kind, name, namespaced))),
        }
    }

    pub fn whitelists(&self, kind: &GroupKind, name: &str, namespaced: bool) -> bool {
        let whitelist = if namespaced { self.namespace_whitelist.as_ref() } else { Some(&self.cluster_whitelist) };
        whitelist.is_none_or(|entries| entries.iter().any(|entry| entry.covers(kind, name)))
    }

    /// The whitelist entry that permits at least one object of a cluster-scoped kind, and that no blacklist entry overrules.
    pub fn entry_permitting(&self, kind: &GroupKind) -> Option<&ResourceRule> {
        let is_effective = |entry: &&ResourceRule| {
            let overrules = |other: &ResourceRule| {
                other.covers_kind(kind) && (matches!(other.name.as_str(), "" | "*") || other.name == entry.name)
            };
            entry.covers_kind(kind) && !self.cluster_blacklist.iter().any(overrules)
        };
        self.cluster_whitelist.iter().find(is_effective)
    }

    /// The whitelist entry that a kind lacks. If the project lists objects of this kind by name, it has a name too.
    pub fn missing_whitelist_entry(&self, kind: &GroupKind, name: &str, namespaced: bool) -> Option<Value> {
        let mut entry = value!({"group": kind.group, "kind": kind.kind});
        if !namespaced && !name.is_empty() && self.entry_permitting(kind).is_some() {
            entry.set(&["name"], Str::from(name));
        }
        (!self.whitelists(kind, name, namespaced)).then_some(entry)
    }

    /// Whether the project permits every kind in every namespace of this cluster.
    pub fn permits_every_resource(&self, cluster: &Endpoint) -> bool {
        let any = GroupKind::new("*", "*");
        self.cluster_blacklist.is_empty()
            && self.namespace_blacklist.is_empty()
            && [true, false].into_iter().all(|namespaced| self.whitelists(&any, "*", namespaced))
            && self.destinations.iter().all(|entry| !entry.namespace.is_denial)
            && self.destination(cluster, "*").is_permitted()
    }

    /// Whether Applications in a namespace other than Argo CD's may use the project.
    pub fn source_namespace(&self, namespace: &str) -> Verdict<'_> {
        Verdict::of(NamespacePattern::any_matches(&self.source_namespaces, namespace))
    }
}

impl ResourceRule {
    fn covers_kind(&self, kind: &GroupKind) -> bool {
        path_match(&self.kind.kind, &kind.kind) && path_match(&self.kind.group, &kind.group)
    }

    fn covers(&self, kind: &GroupKind, name: &str) -> bool {
        self.covers_kind(kind) && (self.name.is_empty() || path_match(&self.name, name))
    }
}

/// Each item is whether an entry matches, and whether it vetoes. Permission needs one match and no veto.
fn decide<'a>(entries: impl Iterator<Item = (Option<bool>, Option<bool>, &'a EntryLocation)>) -> Verdict<'a> {
    let (mut any_match, mut any_veto) = (Some(false), Some(false));
    for (matched, veto, location) in entries {
        if veto == Some(true) {
            return Verdict::Denied(location);
        }
        (any_match, any_veto) = (or(any_match, matched), or(any_veto, veto));
    }
    Verdict::of(and(any_match, not(any_veto)))
}
