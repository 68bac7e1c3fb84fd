//! Whether a kind is namespaced: from the built-in list, from CRDs, or from a cluster.

use std::collections::{BTreeMap, HashMap};

use crate::argocd::project::lint::Kinds;
use crate::base::value::Str;
use crate::model::catalog::{Catalog, ResourceType};
use crate::model::{GroupKind, Kind, Object};

#[derive(Debug)]
pub struct Scopes(HashMap<GroupKind, bool>);

impl Scopes {
    /// A CRD among `objects` beats what the cluster has now.
    pub fn new<'a>(discovered: &BTreeMap<(Str, Str), bool>, objects: impl Iterator<Item = &'a Object>) -> Self {
        let discovered =
            discovered.iter().map(|((group, kind), namespaced)| (GroupKind::new(group, kind), *namespaced));
        let defined = objects.filter_map(|object| ResourceType::from_crd(object.value()));
        Self(discovered.chain(defined.map(|crd| (GroupKind::new(&crd.group, &crd.kind), crd.namespaced))).collect())
    }
}

impl Kinds for Scopes {
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        let built_in = || Catalog::built_in().find(&kind.group, &kind.kind).map(|resource| resource.namespaced);
        self.0.get(kind).copied().or_else(built_in)
    }

    fn meant(&self, kind: &GroupKind) -> Option<GroupKind> {
        let built_in = || Catalog::built_in().iter().filter(|resource| resource.group != Kind::Application.group());
        let is_named = |resource: &&ResourceType| {
            [&resource.kind, &resource.plural].iter().any(|name| name.eq_ignore_ascii_case(&kind.kind))
        };
        // No CRD can add a kind to one of Kubernetes' own groups.
        built_in().find(|resource| resource.group == kind.group || kind.group == "core")?;
        let meant = built_in().filter(is_named).min_by_key(|resource| resource.group != kind.group)?;
        Some(GroupKind::new(&meant.group, &meant.kind))
    }
}
