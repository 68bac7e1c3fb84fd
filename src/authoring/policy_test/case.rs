//! Reads the cases of a `PolicyTest`.

use std::path::Path;

use crate::base::diagnostic::{Finding, Location, has_errors};
use crate::base::rules;
use crate::base::value::{FieldPath, Str, Value};
use crate::base::wording::closest;
use crate::input::{self, Purpose, Sources};
use crate::kubernetes::admission::{ObjectWrite, Sender, User, as_created};
use crate::kubernetes::policy::Operation;
use crate::kubernetes::schema::Schemas;
use crate::lang::yaml::Origin;
use crate::model::{InstanceScope, Kind, Object, State};

pub struct Case {
    pub suite: Object,
    pub name: Str,
    pub location: Option<Location>,
    pub write: ObjectWrite,
    pub sender: Sender,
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
        let help = closest(name, state.of_kind(Kind::Policy).map(Object::name))
            .map_or("pass its file with another `-f`".to_owned(), |meant| format!("did you mean `{meant}`?"));
        suite.finding(&rules::test::INVALID, field, format!("the input has no policy `{name}`")).help(help)
    };
    names.filter(|(_, name)| state.find(Kind::Policy, "", name).is_none()).map(finding).collect()
}

type Read<T> = Result<T, Vec<Finding>>;

pub fn read_suite(suite: &Object, scope: &InstanceScope, schemas: &Schemas) -> Vec<Read<Case>> {
    let revealed = suite.reveal_known();
    let read =
        |(index, case)| Reader { suite, case, path: FieldPath::from("spec.cases").index(index), scope, schemas }.read();
    revealed["spec"]["cases"].items().iter().enumerate().map(read).collect()
}

struct Reader<'a> {
    suite: &'a Object,
    /// The case with its secrets revealed. `Object::new` seals them again.
    case: &'a Value,
    path: FieldPath,
    scope: &'a InstanceScope,
    schemas: &'a Schemas,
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
        Ok(Case {
            suite: self.suite.clone(),
            name: printable["name"].text().into(),
            location: self.suite.locate(&self.path.key("name")),
            write: self.write()?,
            sender: Sender {
                user: Some(User::new(&printable["userInfo"])),
                namespace: Some(Value::from_iter([("labels", printable["namespaceLabels"].clone())])),
            },
            expect: Expectation { allowed, policy: text("policy"), message: text("message"), warnings },
        })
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
        let findings = self.schemas.check(&old);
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
        if matches!(object.kind(), Kind::Other | Kind::PolicyTest) {
            let (kind, version) = (object.kind_name(), object.value()["apiVersion"].text());
            let message = format!("a case cannot send kind `{kind}` of apiVersion `{version}`");
            return self.invalid(
                key,
                message,
                "an Application or ApplicationSet has `apiVersion: argoproj.io/v1alpha1`",
            );
        }
        Ok(Some(object))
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
