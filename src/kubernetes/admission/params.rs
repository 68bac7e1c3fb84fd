//! A binding's `paramRef`: which stored objects a policy gets as `params`.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use super::printable::without_secrets;
use super::stored::{Storage, stored};
use crate::base::value::{Str, Value};
use crate::kubernetes::apis::{Api, Apis};
use crate::lang::kube_version::KubeVersion;
use crate::model::{GroupKind, Object, Selector, split_api_version};

/// What is known of the cluster that policies run on.
pub struct ClusterView<'a> {
    apis: &'a Apis,
    /// A later object replaces an earlier one.
    objects: Vec<Object>,
    coverage: Coverage,
    apis_with_crds: OnceLock<Apis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Coverage {
    /// Every `params` is unknown, also that of a binding without a `paramRef`.
    NoParams,
    /// The cluster may hold more objects.
    Partial,
    Complete,
}

impl<'a> ClusterView<'a> {
    /// A cluster that holds these objects, and perhaps others.
    pub fn new(apis: &'a Apis, objects: impl IntoIterator<Item = Object>) -> Self {
        let objects = objects.into_iter().collect();
        Self { apis, objects, coverage: Coverage::Partial, apis_with_crds: OnceLock::new() }
    }

    /// For judging a policy whatever its parameters are.
    pub fn without_params(apis: &'a Apis) -> Self {
        Self { coverage: Coverage::NoParams, ..Self::new(apis, []) }
    }

    /// The same cluster, holding nothing else.
    pub fn complete(self) -> Self {
        Self { coverage: Coverage::Complete, ..self }
    }

    pub fn version(&self) -> KubeVersion {
        self.apis.version
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The APIs, with those of the CRDs among the objects.
    pub fn apis(&self) -> &Apis {
        self.apis_with_crds.get_or_init(|| self.apis.clone().with_crds(self.objects.iter().map(Object::value)))
    }
}

/// The value of `params` in one run of a policy.
#[derive(Clone, Debug)]
pub enum Param {
    /// The policy has no `paramKind`, or the binding has no `paramRef`.
    None,
    Unknown,
    Known {
        object: Object,
        value: Value,
        printable: Value,
    },
}

impl Param {
    /// `api` is that of the `paramKind`, if it is known.
    fn new(object: &Object, api_version: &str, api: Option<Api>, apis: &Apis) -> Self {
        let decode = || {
            let manifest = object.reveal().ok()?;
            let decoded = apis.of(&manifest).ok().map(|own| (own, own.decode(&manifest).value));
            match decoded {
                Some((_, value)) if value["apiVersion"].text() == api_version => Some(value),
                Some((own, value)) => own.convert(&value, api_version),
                None => (manifest["apiVersion"].text() == api_version).then_some(manifest),
            }
        };
        let Some(value) = decode() else { return Self::Unknown };
        let mut key = object.key().clone();
        if api.is_some_and(|api| !api.resource_type().namespaced) {
            key.namespace = Str::default();
        }
        let value = stored(&key, api.map_or(Storage::CUSTOM, Storage::of_api), value);
        Self::Known { object: object.clone(), printable: without_secrets(&value), value }
    }

    /// The object that the parameters come from.
    pub fn object(&self) -> Option<&Object> {
        if let Self::Known { object, .. } = self { Some(object) } else { None }
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known { object: left, .. }, Self::Known { object: right, .. }) => left.is(right),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub(super) fn has_secret(&self) -> bool {
        matches!(self, Self::Known { value, printable, .. } if value != printable)
    }

    /// `None` if the value is unknown.
    pub(super) fn value(&self, is_printed: bool) -> Option<&Value> {
        match self {
            Self::None => Some(&Value::Null),
            Self::Unknown => None,
            Self::Known { value, printable, .. } => Some(if is_printed { printable } else { value }),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum ParamRef {
    /// The same for every request.
    Fixed(Param),
    Lookup(Lookup),
}

#[derive(Clone, Debug)]
pub(super) struct Lookup {
    /// The objects that the name or the selector picks. Cluster-scoped ones are under `""`.
    by_namespace: HashMap<Str, Vec<Param>>,
    namespace: Str,
    /// `None` if nothing known defines the kind.
    is_namespaced: Option<bool>,
    denies_if_missing: bool,
    is_complete: bool,
}

/// What a binding finds for one request.
pub(super) enum Params<'a> {
    Found(&'a [Param]),
    /// None is known, and the cluster may hold some. If it does not, the binding denies or is skipped.
    Unseen {
        denies: bool,
    },
    /// There is none, so the binding is skipped.
    Absent,
    /// An error in the server's words, which falls under the policy's `failurePolicy`.
    Misconfigured(&'static str),
}

impl ParamRef {
    pub fn new(param_kind: &Value, param_ref: &Value, cluster: &ClusterView) -> Self {
        if !param_kind.is_null() && cluster.coverage == Coverage::NoParams {
            return Self::Fixed(Param::Unknown);
        }
        if param_kind.is_null() || param_ref.is_null() {
            return Self::Fixed(Param::None);
        }
        let (api_version, kind) = (param_kind["apiVersion"].text(), param_kind["kind"].text());
        let group_kind = GroupKind::new(split_api_version(api_version).0, kind);
        let api = cluster.apis().find(api_version, kind).ok();
        let is_namespaced = api.map(|api| api.resource_type().namespaced);
        let of_kind = cluster.objects.iter().filter(|object| *object.key().group_kind() == group_kind);
        let namespace_of = |object: &Object| if is_namespaced == Some(false) { "" } else { object.namespace() }.into();
        let latest: BTreeMap<(Str, &str), &Object> =
            of_kind.map(|object| ((namespace_of(object), object.name()), object)).collect();

        let (name, selector) = (param_ref["name"].text(), Selector::new(&param_ref["selector"]));
        let mut by_namespace: HashMap<Str, Vec<Param>> = HashMap::new();
        for ((namespace, _), object) in latest {
            if (name.is_empty() || name == object.name()) && selector.matches(object.labels()) {
                by_namespace.entry(namespace).or_default().push(Param::new(object, api_version, api, cluster.apis()));
            }
        }
        Self::Lookup(Lookup {
            by_namespace,
            namespace: param_ref["namespace"].text().into(),
            is_namespaced,
            denies_if_missing: param_ref["parameterNotFoundAction"].text() == "Deny",
            is_complete: cluster.coverage == Coverage::Complete,
        })
    }

    /// `namespace` is that of the request.
    pub fn collect(&self, namespace: &str) -> Params<'_> {
        match self {
            Self::Fixed(param) => Params::Found(std::slice::from_ref(param)),
            Self::Lookup(lookup) => lookup.collect(namespace),
        }
    }

    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Lookup(lookup) if lookup.by_namespace.values().flatten().any(Param::has_secret))
    }
}

impl Lookup {
    fn collect(&self, of_request: &str) -> Params<'_> {
        let namespace = if self.namespace.is_empty() { of_request } else { &self.namespace };
        let found = match self.is_namespaced {
            Some(true) if namespace.is_empty() => {
                return Params::Misconfigured(
                    "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
                );
            }
            Some(false) if !self.namespace.is_empty() => {
                return Params::Misconfigured(
                    "paramRef.namespace must not be provided for a cluster-scoped `paramKind`",
                );
            }
            Some(true) => self.by_namespace.get(namespace),
            Some(false) | None => self.by_namespace.get(namespace).or_else(|| self.by_namespace.get("")),
        };
        match found {
            Some(params) => Params::Found(params),
            None if !self.is_complete => Params::Unseen { denies: self.denies_if_missing },
            None if self.denies_if_missing => {
                Params::Misconfigured("no params found for policy binding with `Deny` parameterNotFoundAction")
            }
            None => Params::Absent,
        }
    }
}
