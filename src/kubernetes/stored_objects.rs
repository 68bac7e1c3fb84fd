//! The stored objects that admission reads: Namespaces, LimitRanges, ServiceAccounts and classes.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use super::apis::Apis;
use super::pods::PodContext;
use crate::base::value::{Str, Value};
use crate::model::Object;

#[derive(Default)]
pub struct StoredObjects {
    namespaces: HashMap<Str, InNamespace>,
    priority_classes: LazyList,
    runtime_classes: LazyList,
    storage_classes: LazyList,
    ingress_classes: LazyList,
}

#[derive(Default)]
struct InNamespace {
    /// The Namespace itself, if it is known.
    own: LazyList,
    limit_ranges: LazyList,
    service_accounts: LazyList,
}

/// Objects by name, decoded when a request first needs them.
#[derive(Default)]
struct LazyList {
    objects: BTreeMap<Str, Object>,
    decoded: OnceLock<Vec<Value>>,
}

impl StoredObjects {
    /// A later object replaces an earlier one.
    pub fn new(objects: &[Object]) -> Self {
        let mut stored = Self::default();
        for object in objects {
            let (key, namespaces) = (object.key(), &mut stored.namespaces);
            let list = match (key.group_kind().group.as_str(), object.kind_name()) {
                ("", "Namespace") => &mut namespaces.entry(key.name.clone()).or_default().own,
                ("", "LimitRange") => &mut namespaces.entry(key.namespace.clone()).or_default().limit_ranges,
                ("", "ServiceAccount") => &mut namespaces.entry(key.namespace.clone()).or_default().service_accounts,
                ("scheduling.k8s.io", "PriorityClass") => &mut stored.priority_classes,
                ("node.k8s.io", "RuntimeClass") => &mut stored.runtime_classes,
                ("storage.k8s.io", "StorageClass") => &mut stored.storage_classes,
                ("networking.k8s.io", "IngressClass") => &mut stored.ingress_classes,
                _ => continue,
            };
            list.objects.insert(key.name.clone(), object.clone());
        }
        stored
    }

    pub fn namespace(&self, name: &str, apis: &Apis) -> Option<&Value> {
        self.namespaces.get(name)?.own.decoded(apis).first()
    }

    /// What the Pod plugins read for an object in that namespace.
    pub fn pod_context(&self, namespace: &str, apis: &Apis) -> PodContext<'_> {
        let inside = self.namespaces.get(namespace);
        PodContext {
            version: apis.version,
            namespace: self.namespace(namespace, apis),
            limit_ranges: inside.map_or(&[], |inside| inside.limit_ranges.decoded(apis)),
            service_accounts: inside.map_or(&[], |inside| inside.service_accounts.decoded(apis)),
            priority_classes: self.priority_classes.decoded(apis),
            runtime_classes: self.runtime_classes.decoded(apis),
            storage_classes: self.storage_classes.decoded(apis),
            ingress_classes: self.ingress_classes.decoded(apis),
        }
    }
}

impl LazyList {
    fn decoded(&self, apis: &Apis) -> &[Value] {
        let decode = |object: &Object| Some(apis.of(object.value()).ok()?.decode(object.value()).value);
        self.decoded.get_or_init(|| self.objects.values().filter_map(decode).collect())
    }
}
