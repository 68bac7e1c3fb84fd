//! An object's identity: its type, namespace and name.

use std::fmt;
use std::sync::Arc;

use super::{GroupKind, InstanceScope, Kind, Platform, split_api_version};
use crate::base::diagnostic::Subject;
use crate::base::value::{Str, Value};

/// Ordered by [`Kind`], then by group and kind, namespace and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    /// Set for [`Kind::Other`] only, so that the keys of managed kinds need no allocation or string comparison for it.
    other_type: Option<Arc<GroupKind>>,
    /// Empty for a cluster-scoped kind.
    pub namespace: Str,
    pub name: Str,
}

impl Key {
    /// The key of an object of a managed kind.
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, other_type: None, namespace: namespace.into(), name: name.into() }
    }

    pub(super) fn other(group_kind: GroupKind, namespace: &str, name: &str) -> Self {
        Self { other_type: Some(Arc::new(group_kind)), ..Self::new(Kind::Other, namespace, name) }
    }

    pub(super) fn of(manifest: &Value, scope: &InstanceScope) -> Self {
        let kind = Kind::of(manifest);
        let metadata = &manifest["metadata"];
        let name = metadata["name"].text();
        let namespace = match (kind, metadata["namespace"].text()) {
            // Only a catalog knows the scope of such a kind, so the namespace stays as written.
            (Kind::Other, given) => {
                let (group, _) = split_api_version(manifest["apiVersion"].text());
                return Self::other(GroupKind::new(group, manifest["kind"].text()), given, name);
            }
            _ if !kind.is_namespaced() => "",
            // Akuity identifies its settings by name, whatever namespace they state.
            (Kind::ConfigMap | Kind::Secret, _) if scope.platform == Platform::Akuity && is_setting(kind, manifest) => {
                &scope.namespace
            }
            (_, "") => &scope.namespace,
            (_, given) => given,
        };
        Self::new(kind, namespace, name)
    }

    /// For a managed kind that is accepted in two groups, this has the preferred group.
    pub fn group_kind(&self) -> &GroupKind {
        self.other_type.as_deref().unwrap_or(self.kind.group_kind())
    }

    pub fn subject(&self) -> Subject {
        Subject { kind: self.group_kind().kind.clone(), namespace: self.namespace.clone(), name: self.name.clone() }
    }
}

fn is_setting(kind: Kind, manifest: &Value) -> bool {
    let name = manifest["metadata"]["name"].text();
    match kind {
        Kind::ConfigMap => Platform::Akuity.config_maps().contains(&name),
        _ => super::category::is_argo_secret(manifest),
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.subject().fmt(formatter)
    }
}
