//! Decodes a manifest into its Go struct and writes it back, as the API server does before admission.

use super::BuiltInType;
use super::definitions::{Definition, GoType, Struct};
use super::scalars::{self, Mismatch};
use crate::base::secret::PLACEHOLDER;
use crate::base::value::{FieldPath, Map, Step, Str, Value};
use crate::base::wording::closest;
use crate::kubernetes::apis::Decoded;
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::kubernetes::schema::suggest;
use crate::lang::kube_version::KubeVersion;

struct Decoder<'a> {
    api: &'a BuiltInType,
    path: FieldPath,
    problems: Vec<Problem>,
    ignores_unknown_fields: bool,
}

pub fn decode(api: &BuiltInType, manifest: &Value) -> Decoded {
    let mut decoder = Decoder { api, path: FieldPath::root(), problems: Vec::new(), ignores_unknown_fields: false };
    let value = decoder.decode_struct(api.definition, manifest);
    Decoded { value, problems: decoder.problems }
}

impl Struct {
    /// Adds the missing fields to the decoded ones, applies the defaults, and drops what is behind a feature gate.
    pub fn complete(&self, mut fields: Map, version: KubeVersion) -> Value {
        for (name, value) in &self.fill {
            fields.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let mut value = Value::from(fields);
        if let Some(defaulter) = self.defaulter {
            defaulter(&mut value, version);
        }
        for keys in &self.gated {
            value.remove(keys);
        }
        value
    }
}

impl Decoder<'_> {
    /// `None` for a null, and for a value of the wrong type.
    fn decode(&mut self, go_type: &GoType, value: &Value) -> Option<Value> {
        let mismatch = match (go_type, value) {
            (_, Value::Null) => return None,
            (GoType::Scalar(scalar), _) => match scalar.decode(value) {
                Ok(decoded) => return Some(decoded),
                Err(mismatch) => mismatch,
            },
            (GoType::List(item_type), Value::List(items)) => {
                let items = items.iter().enumerate();
                return Some(items.map(|(index, item)| self.element(Step::Index(index), item_type, item)).collect());
            }
            (GoType::Map(entry_type), Value::Map(map)) => {
                let entry =
                    |(key, item): (&Str, _)| (key.clone(), self.element(Step::Key(key.clone()), entry_type, item));
                return Some(map.iter().map(entry).collect());
            }
            (GoType::Struct(definition), Value::Map(_)) => return Some(self.decode_struct(definition, value)),
            (GoType::SchemaOrOther(definition), Value::Map(_)) => {
                let before = std::mem::replace(&mut self.ignores_unknown_fields, true);
                let decoded = self.decode_struct(definition, value);
                self.ignores_unknown_fields = before;
                return Some(decoded);
            }
            (GoType::SchemaOrOther(_), _) => return Some(value.clone()),
            (GoType::List(_), _) => scalars::not_a_list(value),
            (GoType::Map(_) | GoType::Struct(_), _) => scalars::not_a_map(value),
        };
        if value.text() == PLACEHOLDER {
            return Some(value.clone());
        }
        let Mismatch { complaint, help } = mismatch;
        self.report(ProblemKind::Undecodable, &complaint, help);
        None
    }

    fn element(&mut self, step: Step, go_type: &GoType, value: &Value) -> Value {
        self.path.push(step);
        let decoded = self.decode(go_type, value).unwrap_or_else(|| go_type.zero());
        self.path.pop();
        decoded
    }

    fn decode_struct(&mut self, definition: &Definition, value: &Value) -> Value {
        let known = definition.get();
        let capacity = value.as_map().map_or(0, Map::len) + known.fill.len();
        let mut fields = Map::with_capacity_and_hasher(capacity, Default::default());
        for (name, given) in value.entries() {
            self.path.push(Step::Key(name.clone()));
            match known.fields.get(name.as_str()) {
                Some(field) => {
                    let is_set = |decoded: &Value| match (&field.go_type, decoded) {
                        _ if field.is_pointer => true,
                        (GoType::List(_) | GoType::Map(_), _) => field.is_always_written || !decoded.is_empty(),
                        (GoType::Scalar(scalar), _) => scalar.is_go_struct() || *decoded != scalar.zero(),
                        _ => true,
                    };
                    fields.extend(self.decode(&field.go_type, given).filter(is_set).map(|new| (name.clone(), new)));
                }
                None if self.ignores_unknown_fields => {}
                None => self.unknown_field(definition, name),
            }
            self.path.pop();
        }
        known.complete(fields, definition.version)
    }

    fn unknown_field(&mut self, parent: &Definition, name: &str) {
        let has_field = |version: &KubeVersion| {
            Definition::find(*version, parent.name).is_some_and(|other| other.get().fields.contains_key(name))
        };
        let later = (parent.version.minor + 1..=KubeVersion::NEWEST.minor).map(KubeVersion::v1).find(has_field);
        let help = match (later, closest(name, parent.get().fields.keys().copied())) {
            (Some(since), _) => format!("it is new in Kubernetes {since}; remove it, or check `--kube-version`"),
            (None, Some(meant)) => format!("did you mean `{meant}`?"),
            // The schema of a CRD ends where its recursion begins.
            _ if parent.name.starts_with("apiextensions/") => "remove it".to_owned(),
            _ => suggest::for_unknown(self.api.schema(), &self.path).help,
        };
        let complaint = format!("is not a field of {}", self.api.resource_type.kind());
        self.report(ProblemKind::UnknownField, &complaint, help);
    }

    fn report(&mut self, kind: ProblemKind, complaint: &str, help: String) {
        self.problems.push(Problem::new(kind, self.path.clone(), format!("`{}` {complaint}", self.path), help));
    }
}
