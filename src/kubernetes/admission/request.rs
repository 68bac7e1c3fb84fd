//! A request as policies see it, after the API server's own changes to the object.

use super::stored::{NOW, UID, creating, stored, tidy_owners, updating};
use crate::base::value::{Value, value};
use crate::kubernetes::policy::{Matcher, Operation, Resource};
use crate::lang::names::Syntax;
use crate::model::{Key, Kind};

const AUTHENTICATED: &str = "system:authenticated";

/// `request.userInfo`.
#[derive(Clone, Debug)]
pub struct User(Value);

impl User {
    /// Adds the groups that authentication gives every such user, and leaves out empty fields.
    pub fn new(info: &Value) -> Self {
        let username = info["username"].as_str().filter(|name| !name.is_empty()).unwrap_or("argoplan");
        let mut groups: Vec<String> = info["groups"].strings().map(str::to_owned).collect();
        let account = username.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        let is_valid =
            |(namespace, name): &(&str, &str)| Syntax::Label.accepts(namespace) && Syntax::Subdomain.accepts(name);
        if let Some((namespace, _)) = account.filter(is_valid).filter(|_| groups.is_empty()) {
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

    /// The default user: of a test that names none, and of requests to the local store and `serve`.
    pub fn ordinary() -> Self {
        Self::new(&Value::Null)
    }

    /// The ServiceAccount of the controller that reconciles a kind, in a default installation.
    pub fn controller(kind: Kind, namespace: &str) -> Self {
        Self::named(&format!("system:serviceaccount:{namespace}:argocd-{}-controller", kind.name().to_lowercase()))
    }

    pub fn name(&self) -> &str {
        self.0["username"].text()
    }

    pub fn named(username: &str) -> Self {
        Self::new(&value!({"username": username}))
    }
}

/// The user and the namespace of a request, which a manifest does not state. `None` means unknown.
#[derive(Clone, Debug, Default)]
pub struct Sender {
    pub user: Option<User>,
    /// The `metadata` of the object's namespace. The `kubernetes.io/metadata.name` label is always added.
    pub namespace: Option<Value>,
}

impl Sender {
    /// This user, in a namespace without labels of its own.
    pub fn known(user: User) -> Self {
        Self { user: Some(user), namespace: Some(Value::Null) }
    }
}

#[derive(Clone, Debug)]
pub struct AdmissionRequest {
    pub operation: Operation,
    pub resource: Resource,
    pub key: Key,
    /// Null on DELETE.
    pub object: Value,
    /// Null on CREATE.
    pub old_object: Value,
    pub sender: Sender,
    /// The uids of the owner references that the server dropped as duplicates.
    repeated_owners: Vec<String>,
}

impl AdmissionRequest {
    /// `object` is what the client sends and `old_object` what is stored, both without the nulls that the schema drops.
    /// Which of the two is null decides the operation.
    pub fn new(key: &Key, mut object: Value, mut old_object: Value, sender: &Sender) -> Self {
        let repeated_owners = tidy_owners(&mut object);
        tidy_owners(&mut old_object);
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
        Self { operation, resource, key: key.clone(), object, old_object, sender: sender.clone(), repeated_owners }
    }

    /// The variable `request`.
    pub(super) fn attributes(&self) -> Value {
        let Resource { resource_type, version, subresource } = &self.resource;
        let typed = |key: &str, name: &str| {
            Value::from_iter([
                ("group", Value::from(resource_type.group())),
                ("version", version.clone().into()),
                (key, name.into()),
            ])
        };
        let (kind_of, resource) = (typed("kind", resource_type.kind()), typed("resource", &resource_type.plural));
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

    /// The API server's own warnings, which come before those of policies.
    pub(super) fn own_warnings(&self) -> impl Iterator<Item = String> {
        let is_bare =
            |name: &&str| !name.contains('/') && !["kubernetes", "orphan", "foregroundDeletion"].contains(name);
        let owners = (!self.repeated_owners.is_empty()).then(|| {
            format!(
                ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, \
                 and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
                self.repeated_owners.join(", ")
            )
        });
        let finalizers = self.added_finalizers().into_iter().filter(is_bare).map(|name| {
            let lack = if name.contains('.') { " including a path (/)" } else { "" };
            format!(
                "metadata.finalizers: {name:?}: prefer a domain-qualified finalizer name{lack} \
                 to avoid accidental conflicts with other finalizer writers"
            )
        });
        owners.into_iter().chain(finalizers)
    }

    /// The server's message if it rejects the update of `metadata` before any policy runs.
    pub fn invalid_update(&self) -> Option<String> {
        let (new, old) = (&self.object["metadata"], &self.old_object["metadata"]);
        let is_changed = |field: &&str| !new[*field].is_null() && new[*field] != old[*field];
        let added = self.added_finalizers();
        let problem = if !old["deletionTimestamp"].is_null() && !added.is_empty() {
            format!(
                "metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted, \
                 found new finalizers []string{{{}}}",
                added.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
            )
        } else {
            let field = ["deletionTimestamp", "deletionGracePeriodSeconds"].into_iter().find(is_changed)?;
            format!("metadata.{field}: Invalid value: {}: field is immutable", new[field].to_json())
        };
        Some(format!(
            "{} {:?} is invalid: {problem}",
            self.resource.resource_type.qualified_kind(),
            self.key.name.as_str()
        ))
    }
}
