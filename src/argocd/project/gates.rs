//! The gates of one project: sources, destinations, resources and source namespaces.

use super::index::PrefixIndex;
use super::item_path;
use super::pattern::{NamespacePattern, Pattern, and, not, or};
use crate::argocd::clusters::{Endpoint, IN_CLUSTER_NAME};
use crate::argocd::repo_url::normalize;
use crate::base::value::{FieldPath, Str, Value};
use crate::lang::go::glob::path_match;
use crate::model::{GroupKind, Object};

/// Where an entry is written, which may be in a global project.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Object,
    pub field: FieldPath,
}

#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    Permitted,
    /// No entry permits it.
    Unlisted,
    /// This entry refuses it, whatever the others say.
    Denied(&'a Place),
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
struct Destination {
    server: Pattern,
    name: Pattern,
    namespace: Pattern,
    place: Place,
}

#[derive(Debug)]
struct Resource {
    kind: GroupKind,
    /// Empty for any.
    name: Str,
    place: Place,
}

/// A project with everything that it inherits, compiled once.
#[derive(Debug)]
pub struct Project {
    pub object: Object,
    /// `destinationServiceAccounts`, in the order in which they are tried.
    pub service_accounts: Vec<(Value, Place)>,
    sources: Vec<(Pattern, Place)>,
    sources_by_url: PrefixIndex,
    destinations: Vec<Destination>,
    destinations_by_server: PrefixIndex,
    destinations_by_name: PrefixIndex,
    destinations_by_namespace: PrefixIndex,
    cluster_whitelist: Vec<Resource>,
    cluster_blacklist: Vec<Resource>,
    /// Absent permits every kind; empty permits none.
    namespace_whitelist: Option<Vec<Resource>>,
    namespace_blacklist: Vec<Resource>,
    source_namespaces: Vec<NamespacePattern>,
    /// With `permitOnlyProjectScopedClusters`: that field, and the clusters.
    own_clusters: Option<(Place, Vec<Endpoint>)>,
}

impl Project {
    pub fn new(object: &Object) -> Self {
        let spec = object.spec();
        let place = Place { object: object.clone(), field: "spec.permitOnlyProjectScopedClusters".into() };
        let is_confined = spec["permitOnlyProjectScopedClusters"].as_bool() == Some(true);
        let mut project = Self {
            object: object.clone(),
            service_accounts: Vec::new(),
            sources: Vec::new(),
            sources_by_url: PrefixIndex::default(),
            destinations: Vec::new(),
            destinations_by_server: PrefixIndex::default(),
            destinations_by_name: PrefixIndex::default(),
            destinations_by_namespace: PrefixIndex::default(),
            cluster_whitelist: Vec::new(),
            cluster_blacklist: Vec::new(),
            namespace_whitelist: spec["namespaceResourceWhitelist"].as_list().map(|_| Vec::new()),
            namespace_blacklist: Vec::new(),
            source_namespaces: spec["sourceNamespaces"].strings().map(NamespacePattern::new).collect(),
            own_clusters: is_confined.then(|| (place, Vec::new())),
        };
        project.inherit(object);
        project
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// Appends the lists of an AppProject.
    pub(super) fn inherit(&mut self, object: &Object) {
        let manifest = object.reveal_known();
        let entries = |list: &'static str| {
            let place = move |index| Place { object: object.clone(), field: item_path(list, index) };
            manifest["spec"][list].items().iter().enumerate().map(move |(index, entry)| (entry, place(index)))
        };
        let resources = |list: &'static str| {
            entries(list).map(move |(entry, place)| Resource {
                kind: GroupKind::new(entry["group"].text(), entry["kind"].text()),
                name: if list.starts_with("cluster") { entry["name"].text().into() } else { Str::default() },
                place,
            })
        };
        for (entry, place) in entries("sourceRepos") {
            self.add_source(entry.text(), place);
        }
        for (entry, place) in entries("destinations") {
            self.add_destination(entry, place);
        }
        let accounts = entries("destinationServiceAccounts");
        self.service_accounts.extend(accounts.map(|(entry, place)| (entry.clone(), place)));
        self.cluster_whitelist.extend(resources("clusterResourceWhitelist"));
        self.cluster_blacklist.extend(resources("clusterResourceBlacklist"));
        self.namespace_blacklist.extend(resources("namespaceResourceBlacklist"));
        for resource in resources("namespaceResourceWhitelist") {
            self.namespace_whitelist.get_or_insert_default().push(resource);
        }
    }

    pub(super) fn add_source(&mut self, entry: &str, place: Place) {
        let pattern = Pattern::repository(entry);
        self.sources_by_url.insert(&pattern, pattern.is_denial, self.sources.len());
        self.sources.push((pattern, place));
    }

    pub(super) fn add_destination(&mut self, entry: &Value, place: Place) {
        let [server, name, namespace] = ["server", "name", "namespace"].map(|key| Pattern::new(entry[key].text()));
        let (denies, position) = (server.is_denial || name.is_denial || namespace.is_denial, self.destinations.len());
        self.destinations_by_namespace.insert(&namespace, denies, position);
        for (pattern, index) in [(&server, &mut self.destinations_by_server), (&name, &mut self.destinations_by_name)] {
            if denies || !pattern.text.is_empty() {
                index.insert(pattern, denies, position);
            }
        }
        self.destinations.push(Destination { server, name, namespace, place });
    }

    pub(super) fn add_own_cluster(&mut self, cluster: Endpoint) {
        if let Some((_, clusters)) = &mut self.own_clusters {
            clusters.push(cluster);
        }
    }

    /// Where every entry of the lists is written.
    pub(super) fn places(&self) -> impl Iterator<Item = &Place> {
        let whitelists = self.cluster_whitelist.iter().chain(self.namespace_whitelist.iter().flatten());
        let resources = whitelists.chain(&self.cluster_blacklist).chain(&self.namespace_blacklist);
        let sources = self.sources.iter().map(|(_, place)| place);
        sources.chain(self.destinations.iter().map(|entry| &entry.place)).chain(resources.map(|entry| &entry.place))
    }

    pub(super) fn has_namespace_whitelist(&self) -> bool {
        self.namespace_whitelist.is_some()
    }

    pub fn source(&self, url: &str) -> Verdict<'_> {
        let url = normalize(url);
        decide(self.sources_by_url.candidates(Some(&url)).positions().into_iter().map(|position| {
            let (pattern, place) = &self.sources[position];
            let holds = pattern.holds(&url);
            (holds, and(Some(pattern.is_denial), not(holds)), place)
        }))
    }

    /// The entries that may permit or deny a destination: by its namespace or by its cluster, whichever are fewer.
    fn destinations_for(&self, cluster: &Endpoint, namespace: &str) -> impl Iterator<Item = &Destination> {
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
            let by_server = cluster.server.as_ref().map_or(entry.server.holds_of_unknown(), |s| entry.server.holds(s));
            let by_name = match cluster.name.as_deref() {
                Some("") => Some(false),
                Some(name) => entry.name.holds(name),
                None if cluster.server.is_some() && entry.name.text == IN_CLUSTER_NAME => Some(entry.name.is_denial),
                None => entry.name.holds_of_unknown(),
            };
            let by_namespace = entry.namespace.holds(namespace);
            let denies = |pattern: &Pattern, holds| and(Some(pattern.is_denial), not(holds));
            let server_veto = and(denies(&entry.server, by_server), by_namespace);
            let namespace_veto = and(denies(&entry.namespace, by_namespace), by_server);
            let matched = and(or(by_server, by_name), by_namespace);
            let veto = or(denies(&entry.name, by_name), or(server_veto, namespace_veto));
            (matched, and(not(matched), veto), &entry.place)
        }));
        let Some((place, own)) = self.own_clusters.as_ref().filter(|_| !matches!(verdict, Verdict::Denied(_))) else {
            return verdict;
        };
        if own.iter().any(|own| own.name == cluster.name || own.server == cluster.server) {
            verdict
        } else if cluster.is_declared() {
            Verdict::Denied(place)
        } else if verdict.is_refused() {
            verdict
        } else {
            Verdict::Unknown
        }
    }

    pub fn resource(&self, kind: &GroupKind, name: &str, namespaced: bool) -> Verdict<'_> {
        let blacklist = if namespaced { &self.namespace_blacklist } else { &self.cluster_blacklist };
        match blacklist.iter().find(|entry| entry.covers(kind, name)) {
            Some(entry) => Verdict::Denied(&entry.place),
            None => Verdict::of(Some(self.whitelists(kind, name, namespaced))),
        }
    }

    pub fn whitelists(&self, kind: &GroupKind, name: &str, namespaced: bool) -> bool {
        let whitelist = if namespaced { self.namespace_whitelist.as_ref() } else { Some(&self.cluster_whitelist) };
        whitelist.is_none_or(|entries| entries.iter().any(|entry| entry.covers(kind, name)))
    }

    /// The whitelist entry that lets some object of a cluster-scoped kind through.
    pub fn opening_for(&self, kind: &GroupKind) -> Option<&Place> {
        let open = |entry: &&Resource| {
            let shuts = |other: &Resource| {
                other.covers_kind(kind) && (matches!(other.name.as_str(), "" | "*") || other.name == entry.name)
            };
            entry.covers_kind(kind) && !self.cluster_blacklist.iter().any(shuts)
        };
        self.cluster_whitelist.iter().find(open).map(|entry| &entry.place)
    }

    /// Whether nothing that an Application deploys to this cluster can be refused.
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

impl Resource {
    fn covers_kind(&self, kind: &GroupKind) -> bool {
        path_match(&self.kind.kind, &kind.kind) && path_match(&self.kind.group, &kind.group)
    }

    fn covers(&self, kind: &GroupKind, name: &str) -> bool {
        self.covers_kind(kind) && (self.name.is_empty() || path_match(&self.name, name))
    }
}

/// Each entry says whether it matches and whether it vetoes. It takes one match and no veto.
fn decide<'a>(entries: impl Iterator<Item = (Option<bool>, Option<bool>, &'a Place)>) -> Verdict<'a> {
    let (mut any_match, mut any_veto) = (Some(false), Some(false));
    for (matched, veto, place) in entries {
        if veto == Some(true) {
            return Verdict::Denied(place);
        }
        (any_match, any_veto) = (or(any_match, matched), or(any_veto, veto));
    }
    Verdict::of(and(any_match, not(any_veto)))
}
