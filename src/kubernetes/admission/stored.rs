//! The changes that the API server makes to an object before a policy sees it.

use std::sync::LazyLock;

use crate::base::value::{Map, Str, Value, value};
use crate::kubernetes::apis::Api;
use crate::kubernetes::builtin::{GENERATED_UID, generated_name};
use crate::model::{Key, Kind};

pub(super) static NOW: LazyLock<Value> =
    LazyLock::new(|| jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into());

/// The built-in kinds that have a `metadata.generation`.
const WITH_GENERATION: [&str; 19] = [
    "CronJob",
    "CustomResourceDefinition",
    "DaemonSet",
    "Deployment",
    "EndpointSlice",
    "FlowSchema",
    "Ingress",
    "IngressClass",
    "Job",
    "MutatingWebhookConfiguration",
    "NetworkPolicy",
    "Pod",
    "PodDisruptionBudget",
    "PodTemplate",
    "PriorityClass",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
    "ValidatingWebhookConfiguration",
];

/// How the server stores the objects of one kind.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    has_generation: bool,
    /// With a status subresource, a write to the object cannot change its status.
    has_status_subresource: bool,
}

impl Storage {
    pub const CUSTOM: Self = Self { has_generation: true, has_status_subresource: false };

    pub fn of_kind(kind: Kind) -> Self {
        let has_generation = kind.group().ends_with("argoproj.io");
        let has_status_subresource = matches!(kind, Kind::ApplicationSet | Kind::OperatorInstance | Kind::ImageUpdater);
        Self { has_generation, has_status_subresource }
    }

    pub fn of_api(api: Api) -> Self {
        match api {
            Api::Custom(_) => Self::CUSTOM,
            Api::BuiltIn(api) => Self {
                has_generation: WITH_GENERATION.contains(&api.resource_type().kind()),
                has_status_subresource: false,
            },
        }
    }
}

/// What the server stores after a client has created `manifest`, and deleted it if it has a `deletionTimestamp`.
pub fn as_created(kind: Kind, manifest: Value) -> Value {
    without_server_fields(Storage::of_kind(kind), manifest)
}

fn without_server_fields(storage: Storage, mut manifest: Value) -> Value {
    if storage.has_status_subresource {
        manifest.remove(&["status"]);
    }
    for field in ["generation", "selfLink", "deletionGracePeriodSeconds"] {
        manifest.remove(&["metadata", field]);
    }
    manifest
}

pub(super) fn creating(key: &Key, storage: Storage, object: Value) -> Value {
    edit_metadata(key, without_server_fields(storage, object), |metadata| {
        for field in ["deletionTimestamp", "uid", "creationTimestamp"] {
            metadata.shift_remove(field);
        }
        fill_identity(storage, metadata, 1);
    })
}

/// The old object of a request. Exports and files lack the server's own fields, so stand-in values are added.
pub(super) fn stored(key: &Key, storage: Storage, object: Value) -> Value {
    let object = with_whole_numbers(&object).unwrap_or(object);
    edit_metadata(key, object, |metadata| {
        let is_terminating = metadata.contains_key("deletionTimestamp");
        if is_terminating {
            metadata.entry("deletionGracePeriodSeconds".into()).or_insert(0.into());
        }
        metadata.entry("resourceVersion".into()).or_insert("1".into());
        fill_identity(storage, metadata, 1 + i64::from(is_terminating));
    })
}

pub(super) fn updating(key: &Key, storage: Storage, mut object: Value, old: &Value) -> Value {
    if storage.has_status_subresource {
        object.remove(&["status"]);
        if let Some(status) = old.get("status") {
            object.set(&["status"], status.clone());
        }
    }
    let differs = |(field, _): (&Str, _)| field != "metadata" && object.get(field) != old.get(field);
    // To the server `2.0` is not the stored `2`.
    let is_changed = object.entries().chain(old.entries()).any(differs) || with_whole_numbers(&object).is_some()
        // A Deployment passes its annotations on to its ReplicaSets.
        || (object["apiVersion"].text() == "apps/v1" && object["kind"].text() == "Deployment"
            && object["metadata"]["annotations"] != old["metadata"]["annotations"]);
    edit_metadata(key, object, |metadata| {
        let kept = ["uid", "creationTimestamp", "deletionTimestamp", "resourceVersion", "managedFields"];
        metadata.extend(kept.into_iter().filter_map(|field| Some((field.into(), old["metadata"].get(field)?.clone()))));
        if let Some(period) = old["metadata"].get("deletionGracePeriodSeconds") {
            metadata.entry("deletionGracePeriodSeconds".into()).or_insert(period.clone());
        }
        if let Some(generation) = old["metadata"]["generation"].as_i64() {
            metadata.insert("generation".into(), generation.saturating_add(is_changed.into()).into());
        }
    })
}

/// Drops the nulls in the owner references, and then duplicate references. Returns the uids of the duplicates.
pub(super) fn tidy_owners(object: &mut Value) -> Vec<String> {
    let given = &object["metadata"]["ownerReferences"];
    let (mut owners, mut repeated) = (Vec::new(), Vec::new());
    for owner in given.items() {
        let fields = owner.entries().filter(|(_, value)| !value.is_null());
        let owner: Value = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        if owners.contains(&owner) {
            repeated.push(owner["uid"].text().to_owned());
        } else {
            owners.push(owner);
        }
    }
    if owners != given.items() {
        object.set(&["metadata", "ownerReferences"], owners);
    }
    repeated
}

fn edit_metadata(key: &Key, mut object: Value, edit: impl FnOnce(&mut Map)) -> Value {
    if key.kind == Kind::Secret && object["type"].is_null() {
        object.set(&["type"], "Opaque");
    }
    let given = object["metadata"].entries().map(|(field, value)| (field.clone(), value.clone()));
    let mut metadata = Map::with_capacity_and_hasher(12, Default::default());
    metadata.extend(given);
    let name = match object["metadata"]["generateName"].text() {
        prefix if prefix.is_empty() || !object["metadata"]["name"].text().is_empty() => key.name.clone(),
        prefix => generated_name(prefix).into(),
    };
    metadata.insert("name".into(), name.into());
    match key.namespace.as_str() {
        "" => metadata.shift_remove("namespace"),
        _ => metadata.insert("namespace".into(), key.namespace.clone().into()),
    };
    edit(&mut metadata);
    object.set(&["metadata"], metadata);
    object
}

fn fill_identity(storage: Storage, metadata: &mut Map, generation: i64) {
    static MANAGERS: LazyLock<Value> = LazyLock::new(|| {
        value!([{
            "manager": "argoplan",
            "operation": "Update",
            "apiVersion": Kind::Application.api_version(),
            "time": *NOW,
            "fieldsType": "FieldsV1",
            "fieldsV1": {},
        }])
    });
    let mut fill = |field: &'static str, value: Value| {
        metadata.entry(Str::new_static(field)).or_insert(value);
    };
    fill("uid", Str::new_static(GENERATED_UID).into());
    fill("creationTimestamp", NOW.clone());
    fill("managedFields", MANAGERS.clone());
    if storage.has_generation {
        fill("generation", generation.into());
    }
}

/// The value with `2.0` as `2`, as storing it leaves it; `None` if that changes nothing.
fn with_whole_numbers(value: &Value) -> Option<Value> {
    fn has_whole_float(value: &Value) -> bool {
        match value {
            Value::Float(_) => value.as_i64().is_some(),
            Value::List(items) => items.iter().any(has_whole_float),
            Value::Map(map) => map.values().any(has_whole_float),
            _ => false,
        }
    }
    fn convert(value: &Value) -> Value {
        match value {
            Value::List(items) => items.iter().map(convert).collect(),
            Value::Map(map) => map.iter().map(|(key, item)| (key.clone(), convert(item))).collect(),
            _ => value.as_i64().map_or_else(|| value.clone(), Value::Int),
        }
    }
    has_whole_float(value).then(|| convert(value))
}
