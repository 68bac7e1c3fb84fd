//! The resources that a cluster serves, and the names by which kubectl knows them.

use std::sync::LazyLock;

use indexmap::IndexMap;

use crate::base::value::{Str, Value};

/// One row of a cluster's discovery.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceType {
    /// `""` is the core group.
    pub group: Str,
    pub kind: Str,
    pub plural: Str,
    pub short_names: Vec<Str>,
    pub namespaced: bool,
    /// Whether it supports both `list` and `watch`.
    pub watchable: bool,
}

impl ResourceType {
    /// What a CustomResourceDefinition defines. Any other manifest gives `None`.
    pub fn from_crd(manifest: &Value) -> Option<Self> {
        let is_crd = manifest["kind"].text() == "CustomResourceDefinition"
            && manifest["apiVersion"].text().starts_with("apiextensions.k8s.io/");
        let spec = is_crd.then(|| &manifest["spec"])?;
        let (group, kind) = (spec["group"].as_str()?, spec["names"]["kind"].as_str()?);
        Some(Self {
            group: group.into(),
            kind: kind.into(),
            plural: spec["names"]["plural"].as_str().map_or_else(|| guess_plural(kind), Str::from),
            short_names: spec["names"]["shortNames"].strings().map(Str::from).collect(),
            namespaced: spec["scope"].text() != "Cluster",
            watchable: true,
        })
    }

    /// `Deployment.apps`.
    pub fn qualified_kind(&self) -> String {
        crate::base::wording::join(&self.kind, '.', &self.group)
    }

    fn from_row(row: &str) -> Option<Self> {
        let mut cells = row.split_whitespace();
        Some(Self {
            kind: cells.next()?.into(),
            group: cells.next()?.trim_matches('-').into(),
            plural: cells.next()?.into(),
            namespaced: cells.next()? == "namespaced",
            watchable: cells.next()? == "yes",
            short_names: cells.map(Str::from).collect(),
        })
    }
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

/// In kubectl's order of preference: the core group first.
#[derive(Clone, Debug, Default)]
pub struct Catalog(IndexMap<(Str, Str), ResourceType>);

static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| {
    let rows = include_str!("resources.txt").lines().filter(|row| !row.starts_with('#'));
    rows.filter_map(ResourceType::from_row).collect()
});

impl Catalog {
    /// Kubernetes 1.34 with default feature gates, and Argo CD's three kinds.
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    pub fn find(&self, group: &str, kind: &str) -> Option<&ResourceType> {
        self.0.get(&(Str::from(group), Str::from(kind)))
    }

    pub fn by_plural(&self, group: &str, plural: &str) -> Option<&ResourceType> {
        self.iter().find(|resource| resource.group == group && resource.plural == plural)
    }

    pub fn iter(&self) -> impl Iterator<Item = &ResourceType> + Clone {
        self.0.values()
    }

    /// What kubectl takes `word` for: a plural, singular or short name in any case, alone or
    /// followed by `.GROUP` or `.VERSION.GROUP`. The start of a group is enough.
    pub fn resolve(&self, word: &str) -> Option<&ResourceType> {
        let word = word.to_lowercase();
        let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
        let group = without_version(qualifier);
        let is_named = |resource: &&ResourceType| resource.plural == name || resource.kind.eq_ignore_ascii_case(name);
        let is_abbreviated = |resource: &&ResourceType| resource.short_names.iter().any(|short| short == name);
        let named = self.iter().filter(is_named).chain(self.iter().filter(is_abbreviated));
        let exact = named.clone().find(|resource| resource.group == group);
        exact.or_else(|| named.clone().find(|resource| resource.group.starts_with(group)))
    }
}

/// `apps` for `v1.apps`.
pub fn without_version(qualifier: &str) -> &str {
    let is_version = |text: &str| text.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    qualifier.split_once('.').filter(|(version, _)| is_version(version)).map_or(qualifier, |(_, group)| group)
}

/// A later resource replaces an earlier one of the same group and kind.
impl Extend<ResourceType> for Catalog {
    fn extend<I: IntoIterator<Item = ResourceType>>(&mut self, resources: I) {
        self.0.extend(resources.into_iter().map(|found| ((found.group.clone(), found.kind.clone()), found)));
    }
}

impl FromIterator<ResourceType> for Catalog {
    fn from_iter<I: IntoIterator<Item = ResourceType>>(resources: I) -> Self {
        let mut catalog = Self::default();
        catalog.extend(resources);
        catalog
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_resolve_as_for_kubectl() {
        let resolved =
            |word| Catalog::built_in().resolve(word).map(|found| format!("{}/{}", found.group, found.plural));
        for word in ["deployments", "Deployment", "deploy", "deployments.apps", "deployments.v1.apps", "deploy.app"] {
            assert_eq!(resolved(word).as_deref(), Some("apps/deployments"), "{word}");
        }
        assert_eq!(resolved("events").as_deref(), Some("/events"));
        assert_eq!(resolved("events.events.k8s.io").as_deref(), Some("events.k8s.io/events"));
        assert_eq!(resolved("pods.v1.").as_deref(), Some("/pods"));
        assert_eq!(resolved("roles.rbac").as_deref(), Some("rbac.authorization.k8s.io/roles"));
        assert_eq!(resolved("deployments.batch"), None);
    }
}
