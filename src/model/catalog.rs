//! The resource types of a cluster: built into Kubernetes, listed by its discovery, or defined by CRDs.

use indexmap::IndexMap;

use super::{ApiRow, GroupKind, Kind, Object, PerVersion, ResourceType};
use crate::lang::kube_version::KubeVersion;

type Types = IndexMap<GroupKind, ResourceType>;

/// Looks up a type's versions, plural and scope. The default catalog is empty.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// From discovery and CRDs. Each replaces the built-in type of the same group and kind.
    added: Types,
    /// The Kubernetes version whose own types fill the gaps in `added`.
    built_in: Option<KubeVersion>,
}

/// The types that a Kubernetes version serves by default, listed by the first lookup that needs them.
fn built_in_types(version: KubeVersion) -> &'static Types {
    static TYPES: PerVersion<Types> = PerVersion::new();
    TYPES.get_or_init(version, |version| {
        let served = ApiRow::all().iter().filter(|row| row.is_default && row.versions.contains(version));
        let mut types = Types::new();
        for row in served {
            let known = types.entry(GroupKind::new(row.group, row.kind));
            known
                .and_modify(|known| known.api_versions.to_mut().push(row.api_version()))
                .or_insert_with(|| row.resource_type());
        }
        types
    })
}

fn entry(resource_type: ResourceType) -> (GroupKind, ResourceType) {
    (resource_type.group_kind.clone(), resource_type)
}

impl Catalog {
    /// A Kubernetes version with default feature gates, and Argo CD's three kinds.
    pub fn built_in(version: KubeVersion) -> Self {
        Self::default().or_built_in(version)
    }

    /// Exactly what a cluster serves. Discovery lists a type once for each version; the last is taken as preferred.
    pub fn from_discovery(listed: impl IntoIterator<Item = ResourceType>) -> Self {
        let mut added = Types::new();
        for mut resource_type in listed {
            if let Some(earlier) = added.get(&resource_type.group_kind) {
                resource_type.api_versions.to_mut().extend_from_slice(&earlier.api_versions);
            }
            added.extend([entry(resource_type)]);
        }
        Self { added, built_in: None }
    }

    /// Falls back to [`Self::built_in`] for the types that this catalog lacks.
    pub fn or_built_in(self, version: KubeVersion) -> Self {
        Self { built_in: Some(version), ..self }
    }

    /// Adds the types that the CRDs among `objects` define. Each replaces an earlier type of its group and kind.
    pub fn with_crds<'a>(mut self, objects: impl IntoIterator<Item = &'a Object>) -> Self {
        self.added.extend(objects.into_iter().filter_map(|object| ResourceType::from_crd(object.value())).map(entry));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.built_in.is_none() && self.added.is_empty()
    }

    pub fn get(&self, group_kind: &GroupKind) -> Option<&ResourceType> {
        self.added.get(group_kind).or_else(|| self.fallback()?.get(group_kind))
    }

    pub fn find(&self, group: &str, kind: &str) -> Option<&ResourceType> {
        self.get(&GroupKind::new(group, kind))
    }

    /// `None` for an unknown type.
    pub fn is_namespaced(&self, group_kind: &GroupKind) -> Option<bool> {
        self.get(group_kind).map(|resource_type| resource_type.namespaced)
    }

    pub fn by_plural(&self, group: &str, plural: &str) -> Option<&ResourceType> {
        self.iter().find(|resource| resource.group() == group && resource.plural == plural)
    }

    /// In kubectl's order of preference: the core group first.
    pub fn iter(&self) -> impl Iterator<Item = &ResourceType> + Clone {
        let fallback = self.fallback();
        let built_in = fallback.into_iter().flatten().map(|(key, built_in)| self.added.get(key).unwrap_or(built_in));
        let is_new = move |added: &&ResourceType| fallback.is_none_or(|types| !types.contains_key(&added.group_kind));
        built_in.chain(self.added.values().filter(is_new))
    }

    /// The type that kubectl would take `word` for: a plural, singular or short name in any case, alone or
    /// followed by `.GROUP` or `.VERSION.GROUP`. The start of a group is enough.
    pub fn resolve(&self, word: &str) -> Option<&ResourceType> {
        let word = word.to_lowercase();
        let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
        let group = without_version(qualifier);
        let is_named = |resource: &&ResourceType| resource.plural == name || resource.kind().eq_ignore_ascii_case(name);
        let is_abbreviated = |resource: &&ResourceType| resource.short_names.iter().any(|short| short == name);
        let named = self.iter().filter(is_named).chain(self.iter().filter(is_abbreviated));
        let exact = named.clone().find(|resource| resource.group() == group);
        exact.or_else(|| named.clone().find(|resource| resource.group().starts_with(group)))
    }

    /// The built-in type that an unknown group and kind was probably meant to be. Only Kubernetes' own groups get a
    /// suggestion, since no CRD can add a kind to them.
    pub fn suggest_built_in(&self, unknown: &GroupKind) -> Option<&GroupKind> {
        let built_in = self.fallback()?.values().filter(|resource| resource.group() != Kind::Application.group());
        built_in.clone().find(|resource| resource.group() == unknown.group || unknown.group == "core")?;
        let is_named = |resource: &&ResourceType| {
            [resource.kind(), resource.plural.as_str()].iter().any(|name| name.eq_ignore_ascii_case(&unknown.kind))
        };
        Some(&built_in.filter(is_named).min_by_key(|resource| resource.group() != unknown.group)?.group_kind)
    }

    fn fallback(&self) -> Option<&Types> {
        self.built_in.map(built_in_types)
    }
}

/// `apps` for `v1.apps`.
pub fn without_version(qualifier: &str) -> &str {
    let is_version = |text: &str| text.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    qualifier.split_once('.').filter(|(version, _)| is_version(version)).map_or(qualifier, |(_, group)| group)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::value;
    use crate::model::InstanceScope;

    fn crd(group: &str, kind: &str, scope: &str) -> Object {
        let versions = value!([
            {"name": "v1alpha1", "served": false},
            {"name": "v1beta1", "served": true},
            {"name": "v1", "served": true, "storage": true},
        ]);
        let spec = value!({"group": group, "names": {"kind": kind}, "scope": scope, "versions": versions});
        let manifest =
            value!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec});
        Object::new(manifest, &InstanceScope::kube("argocd"), None)
    }

    fn versions(resource_type: &ResourceType) -> String {
        resource_type.api_versions.join(" ")
    }

    #[test]
    fn names_resolve_as_for_kubectl() {
        let catalog = Catalog::built_in(KubeVersion::default());
        let resolved = |word| catalog.resolve(word).map(|found| format!("{}/{}", found.group(), found.plural));
        for word in ["deployments", "Deployment", "deploy", "deployments.apps", "deployments.v1.apps", "deploy.app"] {
            assert_eq!(resolved(word).as_deref(), Some("apps/deployments"), "{word}");
        }
        assert_eq!(resolved("events").as_deref(), Some("/events"));
        assert_eq!(resolved("events.events.k8s.io").as_deref(), Some("events.k8s.io/events"));
        assert_eq!(resolved("pods.v1.").as_deref(), Some("/pods"));
        assert_eq!(resolved("roles.rbac").as_deref(), Some("rbac.authorization.k8s.io/roles"));
        assert_eq!(resolved("deployments.batch"), None);
    }

    #[test]
    fn managed_kinds_agree_with_the_recorded_discovery() {
        let catalog = Catalog::built_in(KubeVersion::default());
        let facts = |of: &ResourceType| (versions(of), of.plural.clone(), of.namespaced);
        let pairs: Vec<_> = Kind::known().filter_map(|kind| Some((kind, catalog.get(kind.group_kind())?))).collect();
        assert_eq!(pairs.len(), 12);
        for (kind, recorded) in pairs {
            assert_eq!(facts(kind.resource_type()), facts(recorded));
        }
    }

    #[test]
    fn a_crd_adds_a_type_or_replaces_one_in_its_place() {
        let crds = [crd("example.com", "Deployment", "Cluster"), crd("argoproj.io", "AppProject", "Cluster")];
        let (plain, extended) =
            (Catalog::built_in(KubeVersion::default()), Catalog::built_in(KubeVersion::default()).with_crds(&crds));
        let added = extended.find("example.com", "Deployment").unwrap();
        assert_eq!(versions(added), "example.com/v1 example.com/v1beta1");
        assert_eq!((added.plural.as_str(), added.namespaced), ("deployments", false));
        assert_eq!(extended.is_namespaced(&GroupKind::new("apps", "Deployment")), Some(true));
        assert_eq!(extended.is_namespaced(Kind::AppProject.group_kind()), Some(false));
        let expected = plain.iter().chain([added]).map(ResourceType::qualified_kind);
        assert!(extended.iter().map(ResourceType::qualified_kind).eq(expected));
    }

    #[test]
    fn discovery_has_only_what_the_cluster_serves() {
        let widget = ResourceType::from_crd(crd("example.com", "Widget", "Namespaced").value()).unwrap();
        let listed = |version: &str| ResourceType { api_versions: vec![version.into()].into(), ..widget.clone() };
        let catalog = Catalog::from_discovery(["example.com/v1beta1", "example.com/v1"].map(listed));
        assert_eq!(catalog.iter().map(versions).collect::<Vec<_>>(), ["example.com/v1 example.com/v1beta1"]);
        assert_eq!(catalog.is_namespaced(GroupKind::NAMESPACE), None);
        assert_eq!(catalog.or_built_in(KubeVersion::default()).is_namespaced(GroupKind::NAMESPACE), Some(false));
    }
}
