//! One cluster on both sides of a change, and the writes that a sync sends to it.

use std::collections::HashMap;

use super::{ClusterOptions, Destination, LiveCluster, Resource, dry_run};
use crate::argocd::clusters::Endpoint;
use crate::argocd::sync_options::SyncOptions;
use crate::base::parallel;
use crate::kubernetes::server::Server;
use crate::model::Key;
use crate::plan::Basis;
use crate::targets::kube::DryRunAnswer;
use crate::workloads::{ApplicationNode, Side, WorkloadDiff};

pub struct ClusterChange<'a> {
    /// `None` if there is only one side, or if the cluster is new.
    pub before: Option<Destination<'a>>,
    pub after: Destination<'a>,
    /// The API server after the change.
    pub server: Server,
    pub live: Option<LiveCluster<'a>>,
    /// What the cluster has answered, by the position of the resource in `after`.
    pub dry_runs: HashMap<usize, DryRunAnswer>,
}

#[derive(Clone, Copy)]
pub struct ResourceWrite<'a> {
    pub position: usize,
    pub new: &'a Resource<'a>,
    /// Whichever Application has deployed it.
    pub old: Option<&'a Resource<'a>>,
}

/// What makes a destination the same one on the other side.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Cluster(&'a str),
    Template(&'a Key),
}

/// Every destination of both sides, and one for each previewed Application. It sends the dry runs that `options` ask for.
pub fn cluster_changes<'a>(
    [before, after]: [&'a Side; 2],
    diff: Option<&'a WorkloadDiff>,
    options: &'a ClusterOptions,
) -> Vec<ClusterChange<'a>> {
    let is_rendered = |node: &ApplicationNode| !node.manifests.renderings.is_empty();
    if after.repositories.is_empty() && !after.tree().nodes.iter().any(is_rendered) {
        return Vec::new();
    }
    let sides = if after.snapshot.basis == Basis::Nothing { &[after][..] } else { &[after, before] };
    // One list of catalogs for both sides, so that a new CRD does not seem to move its resources.
    let catalogs: Vec<_> = sides.iter().map(|side| &side.tree().catalog).collect();
    let mut both = parallel::map_waiting(sides, |side| Destination::all(side, &catalogs)).into_iter();
    let (new, mut old) = (both.next().unwrap_or_default(), both.next().unwrap_or_default());

    let mut pairs = Vec::new();
    for destination in new {
        let earlier = old.iter().position(|earlier| earlier.identity() == destination.identity());
        pairs.push((earlier.map(|position| old.swap_remove(position)), destination));
    }
    for earlier in old.into_iter().filter(Destination::is_known) {
        let emptied = Destination::new(earlier.endpoint.clone(), Vec::new(), after, &catalogs);
        pairs.push((Some(earlier), emptied));
    }
    for [old, new] in diff.into_iter().flat_map(|diff| &diff.previewed) {
        let alone = |node: &'a Option<_>, side| {
            let node: &ApplicationNode = node.as_deref()?;
            Some(Destination::new(Endpoint::UNKNOWN, vec![node], side, &catalogs))
        };
        pairs.extend(alone(new, after).map(|new| (alone(old, before), new)));
    }

    let connect = |(_, after): &(_, Destination<'a>)| {
        let live = options.live(after);
        (after.server(options, live.as_ref()), live)
    };
    let servers = parallel::map_waiting(&pairs, connect);
    let change = |((before, after), (server, live))| {
        let change = ClusterChange { before, after, server, live, dry_runs: HashMap::new() };
        ClusterChange { dry_runs: dry_run::send(&change), ..change }
    };
    pairs.into_iter().zip(servers).map(change).collect()
}

impl Destination<'_> {
    fn identity(&self) -> Option<Identity<'_>> {
        let cluster = self.endpoint.server.as_deref().or(self.endpoint.name.as_deref()).map(Identity::Cluster);
        cluster.or_else(|| {
            self.nodes.first().map(|node| Identity::Template(node.set().unwrap_or(&node.application).key()))
        })
    }
}

impl<'a> ClusterChange<'a> {
    /// One for each resource after the change. Of two with one key in one Application, Argo CD applies the last.
    pub fn writes(&'a self) -> Vec<ResourceWrite<'a>> {
        let is_applied = |(_, resource): &(usize, &Resource)| {
            let last = self.after.may_have_repeats().then(|| self.after.get(resource.object.key())).flatten();
            last.is_none_or(|last| std::ptr::eq(last, *resource) || !std::ptr::eq(last.node, resource.node))
        };
        let write = |(position, new)| ResourceWrite { position, new, old: self.earlier(new) };
        self.after.resources.iter().enumerate().filter(is_applied).map(write).collect()
    }

    /// The same Application's version is preferred, where several deploy a resource or where it has no name.
    fn earlier(&self, new: &Resource) -> Option<&Resource<'a>> {
        let before = self.before.as_ref()?;
        let is_own = |old: &&Resource| old.node.application.key() == new.node.application.key();
        let last = before.get(new.object.key());
        if last.as_ref().is_some_and(is_own) || (last.is_none() && !new.object.name().is_empty()) {
            return last;
        }
        let generated = |resource: &Resource| resource.object.metadata()["generateName"].clone();
        let is_it = |old: &&Resource| old.object.key() == new.object.key() && generated(old) == generated(new);
        before.resources.iter().filter(is_own).find(is_it).or(last)
    }
}

impl ResourceWrite<'_> {
    pub fn is_unchanged(&self) -> bool {
        self.old.is_some_and(|old| old.is_same_as(self.new))
    }

    pub fn options(&self) -> SyncOptions<'_> {
        self.new.options().replacing(self.old.map(|old| &old.object))
    }
}
