//! The typed view of one AppProject as it is written. [`Project`](super::Project) adds what it inherits.

use crate::argocd::view::{Cursor, List, Text, view};
use crate::base::value::Value;
use crate::model::Object;

view! {
    pub struct AppProject {
        source_repos: List<'a, Text<'a>> = "spec"."sourceRepos";
        source_namespaces: List<'a, Text<'a>> = "spec"."sourceNamespaces";
        destinations: List<'a, DestinationEntry<'a>> = "spec"."destinations";
        service_accounts: List<'a, ServiceAccountEntry<'a>> = "spec"."destinationServiceAccounts";
        cluster_whitelist: List<'a, ClusterResourceEntry<'a>> = "spec"."clusterResourceWhitelist";
        cluster_blacklist: List<'a, ClusterResourceEntry<'a>> = "spec"."clusterResourceBlacklist";
        namespace_whitelist: List<'a, NamespacedResourceEntry<'a>> = "spec"."namespaceResourceWhitelist";
        namespace_blacklist: List<'a, NamespacedResourceEntry<'a>> = "spec"."namespaceResourceBlacklist";
        only_scoped_clusters, only_scoped_clusters_field: bool = "spec"."permitOnlyProjectScopedClusters";
        roles: List<'a, Role<'a>> = "spec"."roles";
        sync_windows: List<'a, SyncWindow<'a>> = "spec"."syncWindows";
    }

    /// Each field is a glob, which a leading `!` turns into a denial.
    pub struct DestinationEntry {
        server: Text<'a> = "server";
        name: Text<'a> = "name";
        namespace: Text<'a> = "namespace";
    }

    pub struct ServiceAccountEntry {
        server: Text<'a> = "server";
        namespace: Text<'a> = "namespace";
        account: Text<'a> = "defaultServiceAccount";
    }

    pub struct ClusterResourceEntry {
        group: Text<'a> = "group";
        kind: Text<'a> = "kind";
        name: Text<'a> = "name";
    }

    pub struct NamespacedResourceEntry {
        group: Text<'a> = "group";
        kind: Text<'a> = "kind";
    }

    pub struct Role {
        name: Text<'a> = "name";
        policies: List<'a, Text<'a>> = "policies";
        groups: List<'a, Text<'a>> = "groups";
    }

    pub struct SyncWindow {
        kind, kind_field: &'a str = "kind";
        schedule, schedule_field: &'a str = "schedule";
        duration, duration_field: &'a str = "duration";
        time_zone: &'a str = "timeZone";
        description, description_field: &'a str = "description";
        applications: List<'a, Text<'a>> = "applications";
        namespaces: List<'a, Text<'a>> = "namespaces";
        clusters: List<'a, Text<'a>> = "clusters";
        and_operator: bool = "andOperator";
    }
}

impl<'a> AppProject<'a> {
    pub fn new(manifest: &'a Value) -> Self {
        Self(Cursor::root(manifest))
    }

    pub fn of(object: &'a Object) -> Self {
        Self::new(object.value())
    }
}
