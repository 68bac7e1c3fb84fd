//! API discovery, and the user that the credentials authenticate as.

use http::Method;

use super::client::{ApiRequest, Client, JSON};
use super::concurrent::concurrently;
use super::error::ApiError;
use crate::base::value::{Str, Value, value};
use crate::model::{Catalog, GroupKind, ResourceType, api_version, split_api_version};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const CONCURRENCY: usize = 8;

impl Client {
    /// Every resource, the core group first. A group whose aggregated API server is down is left out.
    pub fn discover(&self) -> Result<Catalog, ApiError> {
        let mut resources = Vec::new();
        for root in ["/api", "/apis"] {
            let listed = self.send(&ApiRequest { accept: AGGREGATED, ..ApiRequest::get(root) })?.value()?;
            match listed["kind"].text() {
                "APIGroupDiscoveryList" => resources.extend(listed["items"].items().iter().flat_map(of_group)),
                _ => resources.extend(self.discover_one_by_one(root, &listed)),
            }
        }
        Ok(Catalog::from_discovery(resources))
    }

    /// Servers before Kubernetes 1.30 have no aggregated discovery, and need one request for each group version.
    fn discover_one_by_one(&self, root: &str, listed: &Value) -> Vec<ResourceType> {
        let of_groups = listed["groups"].items().iter().flat_map(|group| group["versions"].items().iter().rev());
        let versions: Vec<&str> =
            listed["versions"].strings().chain(of_groups.map(|version| version["groupVersion"].text())).collect();
        let of_version = |version: &&str| {
            let listed = self.get(format!("{root}/{version}")).ok().flatten().unwrap_or_default();
            let rows = listed["resources"].items().iter().filter(|row| !row["name"].text().contains('/'));
            let namespaced = |row: &Value| row["namespaced"].as_bool() == Some(true);
            rows.map(|row| resource(version, &row["kind"], &row["name"], namespaced(row), row)).collect::<Vec<_>>()
        };
        concurrently(&versions, CONCURRENCY, of_version).into_iter().flatten().collect()
    }

    /// Such as `v1.34.3-eks-1`.
    pub fn version(&self) -> Option<String> {
        self.get("/version".to_owned()).ok()??["gitVersion"].as_str().map(str::to_owned)
    }

    /// The `userInfo` that admission sees. Servers before Kubernetes 1.28 have no SelfSubjectReview.
    pub fn user(&self) -> Option<Value> {
        let review = value!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let path = "/apis/authentication.k8s.io/v1/selfsubjectreviews?dryRun=All".to_owned();
        let response = self.send(&ApiRequest::with_body(Method::POST, path, JSON, &review)).ok()?.value().ok()?;
        response["status"].get("userInfo").cloned()
    }
}

/// The preferred version comes last, so that it replaces the others in the catalog.
fn of_group(group: &Value) -> impl Iterator<Item = ResourceType> {
    let rows = group["versions"]
        .items()
        .iter()
        .rev()
        .flat_map(|version| version["resources"].items().iter().map(move |row| (version, row)));
    rows.filter(|(_, row)| !row["responseKind"]["kind"].text().is_empty()).map(|(version, row)| {
        let api_version = api_version(group["metadata"]["name"].text(), version["version"].text());
        let namespaced = row["scope"].text() == "Namespaced";
        resource(&api_version, &row["responseKind"]["kind"], &row["resource"], namespaced, row)
    })
}

fn resource(api_version: &str, kind: &Value, plural: &Value, namespaced: bool, row: &Value) -> ResourceType {
    ResourceType {
        group_kind: GroupKind::new(split_api_version(api_version).0, kind.text()),
        api_versions: vec![api_version.into()].into(),
        plural: plural.text().into(),
        short_names: row["shortNames"].strings().map(Str::from).collect(),
        namespaced,
        watchable: ["list", "watch"].iter().all(|verb| row["verbs"].strings().any(|served| served == *verb)),
    }
}
