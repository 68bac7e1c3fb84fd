//! One type of resource: its group and kind, and what an API server's discovery says about it.

use std::borrow::Cow;
use std::fmt;

use crate::base::value::{Str, Value};
use crate::base::wording::join;

/// Identifies a resource type in all its versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKind {
    /// `""` is the core group.
    pub group: Str,
    pub kind: Str,
}

impl GroupKind {
    pub const NAMESPACE: &Self = &Self::new_static("", "Namespace");
    pub const CRD: &Self = &Self::new_static("apiextensions.k8s.io", "CustomResourceDefinition");

    pub fn new(group: &str, kind: &str) -> Self {
        Self { group: group.into(), kind: kind.into() }
    }

    pub const fn new_static(group: &'static str, kind: &'static str) -> Self {
        Self { group: Str::new_static(group), kind: Str::new_static(kind) }
    }
}

/// As Argo CD writes it: `apps:Deployment`, `:Namespace`.
impl fmt::Display for GroupKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.group, self.kind)
    }
}

/// The group and the version: `("apps", "v1")` for `apps/v1`, and `("", "v1")` for `v1`.
pub const fn split_api_version(api_version: &str) -> (&str, &str) {
    // `split_once` is not `const`, and the table of kinds is built at compile time.
    let mut index = 0;
    while index < api_version.len() {
        if api_version.as_bytes()[index] == b'/' {
            return (api_version.split_at(index).0, api_version.split_at(index + 1).1);
        }
        index += 1;
    }
    ("", api_version)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceType {
    pub group_kind: GroupKind,
    /// Each served `apiVersion`, the preferred one first.
    pub api_versions: Cow<'static, [Str]>,
    pub plural: Str,
    pub short_names: Vec<Str>,
    pub namespaced: bool,
    /// Whether the type supports both `list` and `watch`.
    pub watchable: bool,
}

impl ResourceType {
    /// The type that a CustomResourceDefinition defines, with its storage version as the preferred one.
    /// Any other manifest gives `None`.
    pub fn from_crd(manifest: &Value) -> Option<Self> {
        let is_crd = manifest["kind"].text() == "CustomResourceDefinition"
            && manifest["apiVersion"].text().starts_with("apiextensions.k8s.io/");
        let spec = is_crd.then(|| &manifest["spec"])?;
        let (group, kind) = (spec["group"].as_str()?, spec["names"]["kind"].as_str()?);
        let mut versions: Vec<&Value> =
            spec["versions"].items().iter().filter(|version| version["served"].as_bool() != Some(false)).collect();
        versions.sort_by_key(|version| version["storage"].as_bool() != Some(true));
        Some(Self {
            group_kind: GroupKind::new(group, kind),
            api_versions: versions.iter().map(|version| api_version(group, version["name"].text())).collect(),
            plural: spec["names"]["plural"].as_str().map_or_else(|| guess_plural(kind), Str::from),
            short_names: spec["names"]["shortNames"].strings().map(Str::from).collect(),
            namespaced: spec["scope"].text() != "Cluster",
            watchable: true,
        })
    }

    /// `""` is the core group.
    pub fn group(&self) -> &str {
        &self.group_kind.group
    }

    pub fn kind(&self) -> &str {
        &self.group_kind.kind
    }

    /// `Deployment.apps`.
    pub fn qualified_kind(&self) -> String {
        join(self.kind(), '.', self.group())
    }

    /// `deployments.apps`.
    pub fn qualified_plural(&self) -> String {
        join(&self.plural, '.', self.group())
    }
}

/// The reverse of [`split_api_version`].
pub fn api_version(group: &str, version: &str) -> Str {
    if group.is_empty() { version.into() } else { format!("{group}/{version}").into() }
}

/// The plural that Kubernetes assumes for a kind that it cannot look up.
pub fn guess_plural(kind: &str) -> Str {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if singular.ends_with('s') => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
    .into()
}
