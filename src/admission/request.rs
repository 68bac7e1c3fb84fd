//! A request as policies see it, after all that the API server does to an object first.

use std::sync::LazyLock;

use crate::model::{Key, Kind};
use crate::policy::{Matcher, Operation, Resource};
use crate::value::{Map, Str, Value, value};

const AUTHENTICATED: &str = "system:authenticated";
const UID: &str = "00000000-0000-4000-8000-000000000000";

static NOW: LazyLock<Value> =
    LazyLock::new(|| jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into());

/// `request.userInfo`.
#[derive(Clone, Debug)]
pub struct User(Value);

impl User {
    /// Adds the groups that authentication gives every such user, and leaves out empty fields.
    pub fn new(info: &Value) -> Self {
        let username = info["username"].as_str().filter(|name| !name.is_empty()).unwrap_or("argoplan");
        let mut groups: Vec<String> = info["groups"].strings().map(str::to_owned).collect();
        let account = username.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        if let Some((namespace, _)) = account.filter(|_| groups.is_empty()) {
            groups = vec!["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
        }
        let standing = if username == "system:anonymous" { "system:unauthenticated" } else { AUTHENTICATED };
        if !groups.iter().any(|group| group == standing || group == "system:unauthenticated") {
            groups.push(standing.to_owned());
        }
        let mut user = value!({"username": username, "groups": groups});
        for key in ["uid", "extra"] {
            if !info[key].is_empty() && info[key].as_str() != Some("") {
                user.set(&[key], info[key].clone());
            }
        }
        Self(user)
    }

    /// Who sends the requests of a test that names nobody, and those to the embedded control plane.
    pub fn ordinary() -> Self {
        Self::new(&Value::Null)
    }

    /// The account of the controller that looks after a kind, in a default installation.
    pub fn controller(kind: Kind, namespace: &str) -> Self {
        Self::named(&format!("system:serviceaccount:{namespace}:argocd-{}-controller", kind.name().to_lowercase()))
    }

    pub fn named(username: &str) -> Self {
        Self::new(&value!({"username": username}))
    }
}

/// What a manifest does not say about a request. What is `None` is not known.
#[derive(Clone, Debug, Default)]
pub struct Sender {
    pub user: Option<User>,
    /// The `metadata` of the object's namespace. The label with its name is always there.
    pub namespace: Option<Value>,
}

impl Sender {
    /// This user, in a namespace without labels of its own.
    pub fn known(user: User) -> Self {
        Self { user: Some(user), namespace: Some(Value::Null) }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub operation: Operation,
    pub resource: Resource,
    pub key: Key,
    /// Null on DELETE.
    pub object: Value,
    /// Null on CREATE.
    pub old_object: Value,
    pub sender: Sender,
}

impl Request {
    /// `object` is what the client sends and `old_object` what is stored, both without the nulls that the schema drops.
    /// Which of the two is null decides the operation.
    pub fn new(key: &Key, object: Value, old_object: Value, sender: &Sender) -> Self {
        let either = if object.is_null() { &old_object } else { &object };
        let resource = Resource::in_version(key.kind, either["apiVersion"].text());
        let (operation, object, old_object) = match (object, old_object) {
            (object, Value::Null) => (Operation::Create, creating(key, object), Value::Null),
            (Value::Null, old) => (Operation::Delete, Value::Null, stored(key, old)),
            (object, old) => {
                let old = stored(key, old);
                (Operation::Update, updating(key, object, &old), old)
            }
        };
        Self { operation, resource, key: key.clone(), object, old_object, sender: sender.clone() }
    }

    /// The variable `request`.
    pub(super) fn attributes(&self) -> Value {
        let Resource { kind, version, subresource } = &self.resource;
        let typed = |key: &str, name: &str| {
            Value::from_iter([
                ("group", Value::from(kind.group())),
                ("version", version.clone().into()),
                (key, name.into()),
            ])
        };
        let (kind_of, resource) = (typed("kind", kind.name()), typed("resource", kind.plural()));
        let options = match self.operation {
            Operation::Create => "CreateOptions",
            Operation::Update => "UpdateOptions",
            Operation::Delete => "DeleteOptions",
        };
        let fields = [
            ("kind", kind_of.clone()),
            ("resource", resource.clone()),
            ("subResource", Value::from(*subresource)),
            ("requestKind", kind_of),
            ("requestResource", resource),
            ("requestSubResource", Value::from(*subresource)),
            ("name", self.key.name.clone().into()),
            ("namespace", self.key.namespace.clone().into()),
            ("operation", self.operation.name().into()),
            ("userInfo", self.sender.user.as_ref().map_or_else(Value::empty_map, |user| user.0.clone())),
            ("dryRun", false.into()),
            ("options", Value::from_iter([("kind", Value::from(options)), ("apiVersion", "meta.k8s.io/v1".into())])),
        ];
        let blank = [("uid", "".into()), ("object", Value::Null), ("oldObject", Value::Null)];
        fields.into_iter().filter(|(_, value)| value.as_str() != Some("")).chain(blank).collect()
    }

    /// The variable `namespaceObject`.
    pub(super) fn namespace_object(&self) -> Value {
        if self.key.namespace.is_empty() {
            return Value::Null;
        }
        let mut namespace =
            value!({"metadata": {}, "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"}});
        namespace.set(&["metadata", "name"], self.key.namespace.clone());
        namespace.set(&["metadata", "uid"], UID);
        namespace.set(&["metadata", "resourceVersion"], "1");
        namespace.set(&["metadata", "creationTimestamp"], NOW.clone());
        for key in ["labels", "annotations"] {
            if let Some(given) =
                self.sender.namespace.as_ref().map(|metadata| &metadata[key]).filter(|map| !map.is_empty())
            {
                namespace.set(&["metadata", key], given.clone());
            }
        }
        namespace.set(&["metadata", "labels", Matcher::NAMESPACE_NAME], self.key.namespace.clone());
        namespace
    }

    fn added_finalizers(&self) -> Vec<&str> {
        let had = |name: &str| self.old_object["metadata"]["finalizers"].strings().any(|old| old == name);
        let mut added: Vec<&str> = self.object["metadata"]["finalizers"].strings().filter(|name| !had(name)).collect();
        added.sort_unstable();
        added.dedup();
        added
    }

    /// What the server itself warns of, before any policy.
    pub(super) fn own_warnings(&self) -> impl Iterator<Item = String> {
        let is_bare =
            |name: &&str| !name.contains('/') && !["kubernetes", "orphan", "foregroundDeletion"].contains(name);
        self.added_finalizers().into_iter().filter(is_bare).map(|name| {
            let lack = if name.contains('.') { " including a path (/)" } else { "" };
            format!(
                "metadata.finalizers: {name:?}: prefer a domain-qualified finalizer name{lack} \
                 to avoid accidental conflicts with other finalizer writers"
            )
        })
    }

    /// The server's words if the update of `metadata` is one that it refuses before any policy runs.
    pub fn invalid_update(&self) -> Option<String> {
        let deleted_at = |object: &Value| object["metadata"]["deletionTimestamp"].as_str().map(str::to_owned);
        let problem = match (deleted_at(&self.object)?, deleted_at(&self.old_object), self.added_finalizers()) {
            (time, None, _) => format!("metadata.deletionTimestamp: Invalid value: {time:?}: field is immutable"),
            (_, Some(_), added) if added.is_empty() => return None,
            (_, Some(_), added) => format!(
                "metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted, \
                 found new finalizers []string{{{}}}",
                added.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
            ),
        };
        Some(format!("{} {:?} is invalid: {problem}", self.qualified(self.key.kind.name()), self.key.name.as_str()))
    }

    /// `applications.argoproj.io` for `applications`.
    pub(super) fn qualified(&self, word: &str) -> String {
        match self.key.kind.group() {
            "" => word.to_owned(),
            group => format!("{word}.{group}"),
        }
    }
}

/// What the server holds after a client has created `manifest`, and deleted it if it has a `deletionTimestamp`.
pub fn as_created(kind: Kind, mut manifest: Value) -> Value {
    if has_status_subresource(kind) {
        manifest.remove(&["status"]);
    }
    manifest.remove(&["metadata", "generation"]);
    manifest
}

fn is_custom(kind: Kind) -> bool {
    kind.group().ends_with("argoproj.io")
}

/// If so, a write to the object cannot change its status.
fn has_status_subresource(kind: Kind) -> bool {
    matches!(kind, Kind::ApplicationSet | Kind::OperatorInstance | Kind::ImageUpdater)
}

fn creating(key: &Key, object: Value) -> Value {
    edit_metadata(key, as_created(key.kind, object), |metadata| {
        for field in ["deletionTimestamp", "deletionGracePeriodSeconds", "selfLink", "uid", "creationTimestamp"] {
            metadata.shift_remove(field);
        }
        fill_identity(key.kind, metadata, 1);
    })
}

/// An export or a file lacks the server's own fields, so they are made up.
fn stored(key: &Key, object: Value) -> Value {
    let object = with_whole_numbers(&object).unwrap_or(object);
    edit_metadata(key, object, |metadata| {
        let is_terminating = metadata.contains_key("deletionTimestamp");
        if is_terminating {
            metadata.entry("deletionGracePeriodSeconds".into()).or_insert(0.into());
        }
        metadata.entry("resourceVersion".into()).or_insert("1".into());
        fill_identity(key.kind, metadata, 1 + i64::from(is_terminating));
    })
}

fn updating(key: &Key, mut object: Value, old: &Value) -> Value {
    if has_status_subresource(key.kind) {
        object.remove(&["status"]);
        if let Some(status) = old.get("status") {
            object.set(&["status"], status.clone());
        }
    }
    let differs = |(field, _): (&Str, _)| field != "metadata" && object.get(field) != old.get(field);
    // To the server `2.0` is not the stored `2`.
    let is_changed = object.entries().chain(old.entries()).any(differs) || with_whole_numbers(&object).is_some();
    edit_metadata(key, object, |metadata| {
        let kept = [
            "uid",
            "creationTimestamp",
            "deletionTimestamp",
            "deletionGracePeriodSeconds",
            "resourceVersion",
            "managedFields",
        ];
        metadata.extend(kept.into_iter().filter_map(|field| Some((field.into(), old["metadata"].get(field)?.clone()))));
        if let Some(generation) = old["metadata"]["generation"].as_i64() {
            metadata.insert("generation".into(), generation.saturating_add(is_changed.into()).into());
        }
    })
}

fn edit_metadata(key: &Key, mut object: Value, edit: impl FnOnce(&mut Map)) -> Value {
    if key.kind == Kind::Secret && object["type"].is_null() {
        object.set(&["type"], "Opaque");
    }
    let given = object["metadata"].entries().map(|(field, value)| (field.clone(), value.clone()));
    let mut metadata = Map::with_capacity_and_hasher(12, Default::default());
    metadata.extend(given);
    metadata.insert("name".into(), key.name.clone().into());
    match key.namespace.as_str() {
        "" => metadata.shift_remove("namespace"),
        _ => metadata.insert("namespace".into(), key.namespace.clone().into()),
    };
    edit(&mut metadata);
    object.set(&["metadata"], metadata);
    object
}

fn fill_identity(kind: Kind, metadata: &mut Map, generation: i64) {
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
    fill("uid", Str::new_static(UID).into());
    fill("creationTimestamp", NOW.clone());
    fill("managedFields", MANAGERS.clone());
    if is_custom(kind) {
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
