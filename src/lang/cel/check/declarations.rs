//! The variables and types that the server declares for a policy.

use crate::lang::cel::dialect::Since;
use crate::lang::cel::library::{AUTHORIZER, Message, RESOURCE_CHECK};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::types::{Shape, Type, names};
use crate::lang::cel::{Environment, patch};

const REQUEST: &str = "kubernetes.AdmissionRequest";
const NAMESPACE: &str = "kubernetes.Namespace";
const KIND: &str = "kubernetes.GroupVersionKind";
const RESOURCE: &str = "kubernetes.GroupVersionResource";
const USER: &str = "kubernetes.UserInfo";
const METADATA: &str = "kubernetes.NamespaceMetadata";
const SPEC: &str = "kubernetes.NamespaceSpec";
const STATUS: &str = "kubernetes.NamespaceStatus";
const CONDITION: &str = "kubernetes.NamespaceCondition";

type Fields = &'static [(&'static str, Shape)];

const OBJECTS: &[(&str, Fields)] = &[
    (
        REQUEST,
        &[
            ("kind", Object(KIND)),
            ("resource", Object(RESOURCE)),
            ("subResource", STRING),
            ("requestKind", Object(KIND)),
            ("requestResource", Object(RESOURCE)),
            ("requestSubResource", STRING),
            ("name", STRING),
            ("namespace", STRING),
            ("operation", STRING),
            ("userInfo", Object(USER)),
            ("dryRun", BOOL),
            ("options", DYN),
        ],
    ),
    (KIND, &[("group", STRING), ("version", STRING), ("kind", STRING)]),
    (RESOURCE, &[("group", STRING), ("version", STRING), ("resource", STRING)]),
    (USER, &[("username", STRING), ("uid", STRING), ("groups", STRINGS), ("extra", Map(&STRING, &STRINGS))]),
    (NAMESPACE, &[("metadata", Object(METADATA)), ("spec", Object(SPEC)), ("status", Object(STATUS))]),
    (
        METADATA,
        &[
            ("name", STRING),
            ("generateName", STRING),
            ("namespace", STRING),
            ("labels", Map(&STRING, &STRING)),
            ("annotations", Map(&STRING, &STRING)),
            ("UID", STRING),
            ("creationTimestamp", TIMESTAMP),
            ("deletionGracePeriodSeconds", INT),
            ("deletionTimestamp", TIMESTAMP),
            ("generation", INT),
            ("resourceVersion", STRING),
            ("finalizers", STRINGS),
        ],
    ),
    (SPEC, &[("finalizers", STRINGS)]),
    (STATUS, &[("conditions", List(&Object(CONDITION))), ("phase", STRING)]),
    (
        CONDITION,
        &[
            ("status", STRING),
            ("type", STRING),
            ("lastTransitionTime", TIMESTAMP),
            ("message", STRING),
            ("reason", STRING),
        ],
    ),
];

/// The names of types, each with its type.
const TYPES: &[(&str, Shape)] = &[
    ("bool", BOOL),
    ("bytes", BYTES),
    ("double", DOUBLE),
    ("int", INT),
    ("string", STRING),
    ("uint", UINT),
    ("list", List(&DYN)),
    ("map", Map(&DYN, &DYN)),
    ("null_type", Shape::Null),
    ("type", Opaque("type")),
    ("optional_type", Opaque("optional_type")),
    (names::DURATION, DURATION),
    (names::TIMESTAMP, TIMESTAMP),
    (names::EMPTY, Object(names::EMPTY)),
    (names::IP, Opaque(names::IP)),
    (names::CIDR, Opaque(names::CIDR)),
];

pub const NULL_VALUE: &str = "google.protobuf.NullValue.NULL_VALUE";
pub const ROOTS: [&str; 4] = ["object", "oldObject", "request", "namespaceObject"];

/// The name as a value, if it is a type that exists at run time.
pub fn runtime_type(name: &str) -> Option<&'static str> {
    TYPES.iter().map(|(known, _)| *known).find(|known| *known == name)
}

pub fn global(name: &str, environment: &Environment) -> Option<Type> {
    let dialect = environment.dialect();
    let shape = match name {
        "self" => return environment.rule?.self_type(),
        "oldSelf" if environment.rule?.optional_old_self => return environment.rule?.self_type().map(Type::optional),
        "oldSelf" => return environment.rule?.self_type(),
        _ if environment.rule.is_some() && ROOTS.contains(&name) => return None,
        names::IP | names::CIDR if !dialect.has(Since::NETWORK) => return None,
        "object" | "oldObject" => DYN,
        "request" => Object(REQUEST),
        "namespaceObject" => Object(NAMESPACE),
        "params" if environment.params => DYN,
        "authorizer" if environment.authorizer => AUTHORIZER,
        "authorizer.requestResource" if environment.authorizer => RESOURCE_CHECK,
        "variables" if environment.variables.is_some() => Object(names::VARIABLES),
        NULL_VALUE => INT,
        _ => {
            let of_patch = || dialect.mutates.then(|| patch::named_type(name))?;
            return named_type(name).map(|shape| shape.instance(0)).or_else(of_patch).map(|it| Type::Of(it.into()));
        }
    };
    Some(shape.instance(0))
}

fn named_type(name: &str) -> Option<Shape> {
    let listed = TYPES.iter().find(|(known, _)| *known == name).map(|(_, shape)| *shape);
    let object = || OBJECTS.iter().find(|(known, _)| *known == name).map(|(known, _)| Object(known));
    match name {
        // These two pass the checker, and fail when the program is made.
        "duration" => Some(DURATION),
        "timestamp" => Some(TIMESTAMP),
        _ => listed.or_else(object).or_else(|| Message::named(name).map(|message| message.result)),
    }
}

/// `None` for an object that has methods only.
pub fn fields(object: &str) -> Option<Fields> {
    let listed = OBJECTS.iter().find(|(known, _)| *known == object).map(|(_, fields)| *fields);
    listed.or_else(|| Message::named(object).map(|message| message.fields))
}
