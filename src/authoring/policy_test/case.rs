//! Reads the cases of a `PolicyTest`.

use std::path::Path;

use crate::base::diagnostic::{Finding, Location, has_errors};
use crate::base::rules;
use crate::base::value::{FieldPath, Str, Value, value};
use crate::base::wording::{closest, some_of};
use crate::input::{self, Purpose, Sources};
use crate::kubernetes::admission::{ObjectWrite, User, as_created};
use crate::kubernetes::apis::{Api, Unserved};
use crate::kubernetes::policy::{Matcher, Operation};
use crate::kubernetes::schema::Schemas;
use crate::kubernetes::server::Server;
use crate::lang::yaml::Origin;
use crate::model::{InstanceScope, Kind, Object, State};

pub struct Case {
    pub suite: Object,
    pub name: Str,
    pub location: Option<Location>,
    pub write: ObjectWrite,
    pub user: User,
    /// The Namespace that the object is in, decoded.
    pub namespace: Value,
    pub expect: Expectation,
}

pub struct Expectation {
    pub allowed: bool,
    pub policy: Option<Str>,
    /// A substring of the denial, or of a warning if the request is allowed.
    pub message: Option<Str>,
    /// Substrings of expected warnings. An empty list expects no warning.
    pub warnings: Option<Vec<Str>>,
}

/// A finding for each name in a suite's `spec.policies` that is not a policy of the input.
pub fn unknown_policies(suite: &Object, state: &State) -> Vec<Finding> {
    let names = suite.spec()["policies"].strings().enumerate();
    let finding = |(index, name)| {
        let field = FieldPath::from("spec.policies").index(index);
        let help = closest(name, state.policies().map(Object::name))
            .map_or("pass its file with another `-f`".to_owned(), |meant| format!("did you mean `{meant}`?"));
        suite.finding(&rules::test::INVALID, field, format!("the input has no policy `{name}`")).help(help)
    };
    names.filter(|(_, name)| state.policies().all(|policy| policy.name() != *name)).map(finding).collect()
}

/// The object in the namespace that it is sent to. `api` is that of its kind, if it is known.
pub fn placed(object: &Object, api: Option<Api>, scope: &InstanceScope) -> Object {
    match api.map(|api| api.resource_type().namespaced) {
        Some(true) if object.namespace().is_empty() => object.in_namespace(&scope.namespace),
        Some(false) => object.in_namespace(""),
        _ => object.clone(),
    }
}

type Read<T> = Result<T, Vec<Finding>>;

pub fn read_suite(suite: &Object, scope: &InstanceScope, schemas: &Schemas, server: &Server) -> Vec<Read<Case>> {
    let revealed = suite.reveal_known();
    let read = |(index, case)| {
        Reader { suite, case, path: FieldPath::from("spec.cases").index(index), scope, schemas, server }.read()
    };
    revealed["spec"]["cases"].items().iter().enumerate().map(read).collect()
}

struct Reader<'a> {
    suite: &'a Object,
    /// The case with its secrets revealed. `Object::new` seals them again.
    case: &'a Value,
    path: FieldPath,
    scope: &'a InstanceScope,
    schemas: &'a Schemas,
    server: &'a Server,
}

impl Reader<'_> {
    fn read(&self) -> Read<Case> {
        let printable = self.suite.value().at(&self.path).unwrap_or(&Value::Null);
        let expect = &printable["expect"];
        let Some(allowed) = expect["allowed"].as_bool() else {
            return self.invalid(
                "expect",
                "the case has no `expect.allowed`",
                "write `expect: {allowed: true}` or `false`",
            );
        };
        let text = |key: &str| expect[key].as_str().map(Str::from);
        let warnings = expect["warnings"].as_list().map(|parts| parts.iter().map(|part| part.text().into()).collect());
        let write = self.write()?;
        Ok(Case {
            suite: self.suite.clone(),
            name: printable["name"].text().into(),
            location: self.suite.locate(&self.path.key("name")),
            user: User::new(&printable["userInfo"]),
            namespace: self.namespace(write.object().namespace(), &printable["namespaceLabels"]),
            write,
            expect: Expectation { allowed, policy: text("policy"), message: text("message"), warnings },
        })
    }

    /// The input's Namespace of that name, or else a bare one. The case's own labels replace its labels.
    fn namespace(&self, name: &str, labels: &Value) -> Value {
        let bare = || value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let mut namespace = self.server.namespace(name).cloned().unwrap_or_else(bare);
        if !labels.is_null() {
            namespace.set(&["metadata", "labels"], labels.clone());
        }
        namespace.set(&["metadata", "labels", Matcher::NAMESPACE_NAME], name);
        namespace
    }

    fn write(&self) -> Read<ObjectWrite> {
        let given = self.case["operation"].as_str().unwrap_or("CREATE");
        let Some(operation) = Operation::ALL.into_iter().find(|operation| operation.name() == given) else {
            return self.invalid(
                "operation",
                format!("`{given}` is not an operation"),
                "write CREATE, UPDATE or DELETE",
            );
        };
        let (new, old) = (self.object("object")?, self.object("oldObject")?);
        let old = old.map(|old| self.stored(old)).transpose()?;
        if let Some((new, old)) = new.as_ref().zip(old.as_ref()).filter(|(new, old)| new.key() != old.key()) {
            let message = format!("an update cannot turn {old} into {new}");
            return self.invalid("oldObject", message, "give both objects the same kind, namespace and name");
        }
        match ObjectWrite::new(old.as_ref(), new.as_ref()) {
            Some(write) if write.operation() == operation => Ok(write),
            other => {
                let takes = match operation {
                    Operation::Create => "`object` and no `oldObject`",
                    Operation::Update => "both `object` and `oldObject`",
                    Operation::Delete => "`oldObject` and no `object`",
                };
                let help = other
                    .map_or("add it inline, or name a file with `objectFile` or `oldObjectFile`".into(), |write| {
                        format!("correct the objects, or write `operation: {}`", write.operation())
                    });
                self.invalid("operation", format!("a case with operation {operation} needs {takes}"), help)
            }
        }
    }

    /// An `oldObject` as the API server would have stored it: valid, and with its defaults.
    fn stored(&self, old: Object) -> Read<Object> {
        let mut findings = self.schemas.check(&old);
        if let (Kind::Other, Ok(api)) = (old.kind(), self.server.apis.of(old.value())) {
            let problems = api.decode(&old.reveal_known()).problems.into_iter();
            let faults = problems.filter(|problem| problem.refuses());
            findings.extend(faults.map(|it| old.finding(&rules::test::INVALID, it.path, it.message).help(it.help)));
        }
        if has_errors(&findings) {
            return Err(findings
                .into_iter()
                .map(|finding| finding.detail("a case's `oldObject` must be valid"))
                .collect());
        }
        Ok(old.with_value(as_created(old.kind(), old.value().clone())))
    }

    fn object(&self, key: &str) -> Read<Option<Object>> {
        let file_key = format!("{key}File");
        let (object, key) = match (&self.case[key], self.case[file_key.as_str()].as_str()) {
            (Value::Null, None) => return Ok(None),
            (Value::Null, Some(file)) => (self.object_in(file, &file_key)?, file_key.as_str()),
            (inline, None) => {
                let origin = self.suite.origin().map(|origin| origin.within(&self.path.key(key)));
                (Object::new(inline.clone(), self.scope, origin), key)
            }
            (_, Some(_)) => {
                return self.invalid(
                    &file_key,
                    format!("the case has both `{key}` and `{file_key}`"),
                    "keep one of the two",
                );
            }
        };
        match self.server.apis.of(object.value()) {
            Err(unserved) if matches!(object.kind(), Kind::Other | Kind::PolicyTest) => {
                let (kind, version) = (object.kind_name(), object.value()["apiVersion"].text());
                let message = format!("a case cannot send kind `{kind}` of apiVersion `{version}`");
                self.invalid(key, message, self.how_to_serve(kind, unserved))
            }
            api => Ok(Some(placed(&object, api.ok(), self.scope))),
        }
    }

    fn how_to_serve(&self, kind: &str, unserved: Unserved) -> String {
        let version = self.server.apis.version;
        match unserved {
            Unserved::Removed { since, successor: Some(successor) } => {
                format!("Kubernetes {since} has removed it; write `apiVersion: {successor}`")
            }
            Unserved::Removed { since, successor: None } => format!("Kubernetes {since} has removed it"),
            Unserved::TooNew { since } => format!("Kubernetes {version} lacks it; pass `--kube-version {since}`"),
            Unserved::OffByDefault => format!("Kubernetes {version} does not serve it by default"),
            Unserved::OtherVersions(served) => format!("the kind is served in {}", some_of(served, 3)),
            Unserved::Unknown => match Kind::known().find(|known| known.name() == kind && *known != Kind::PolicyTest) {
                Some(known) => format!("write `apiVersion: {}`, or add its CRD to the input", known.api_version()),
                None => "correct `apiVersion` and `kind`, or add the kind's CRD to the input".to_owned(),
            },
        }
    }

    fn object_in(&self, file: &str, key: &str) -> Read<Object> {
        let directory = self.suite.origin().and_then(Origin::path).and_then(Path::parent);
        let path = directory.unwrap_or(Path::new(".")).join(file);
        if !path.is_file() {
            return self.invalid(
                key,
                format!("there is no file {}", path.display()),
                "write the path relative to the file of the PolicyTest",
            );
        }
        let input = input::read(&Sources { paths: vec![path], ..Sources::default() }, self.scope, Purpose::Context);
        let objects: Vec<&Object> = input.state.iter().chain(&input.others).collect();
        match objects.as_slice() {
            _ if has_errors(&input.findings) => Err(input.findings.clone()),
            [only] => Ok((*only).clone()),
            _ => self.invalid(
                key,
                format!("{file} contains {} manifests", objects.len()),
                "name a file with exactly one manifest",
            ),
        }
    }

    fn invalid<T>(&self, key: &str, message: impl AsRef<str>, help: impl AsRef<str>) -> Read<T> {
        Err(vec![self.suite.finding(&rules::test::INVALID, self.path.key(key), message).help(help)])
    }
}
