//! Custom resources: how an API server decodes and validates one by its CRD.

mod definition;
mod embedded;
mod lists;
mod nulls;
mod rules;
mod schemas;
mod structural;
#[cfg(test)]
mod tests;
mod visit;

use std::sync::{Arc, OnceLock};

pub use definition::validate_crd;
use schemas::OpenApi;

use super::apis::{Decoded, Unserved};
use super::problem::{Problem, ProblemKind};
use super::schema::{Schema, Violation, ViolationKind, validate_metadata};
use crate::base::value::{FieldPath, Step, Str, Value};
use crate::lang::kube_version::KubeVersion;
use crate::lang::names::Syntax;
use crate::model::{ResourceType, api_version, split_api_version};

/// The server cuts `generateName` to this length, and adds five characters.
const LONGEST_NAME_PREFIX: usize = 58;

/// Cheap to make. A schema and its rules are compiled when a resource first needs them.
pub struct CustomResourceDefinition {
    resource_type: Arc<ResourceType>,
    served: Vec<CustomType>,
}

/// One served version of a CRD.
pub struct CustomType {
    resource_type: Arc<ResourceType>,
    api_version: Str,
    /// The CRD's `spec`, and this version's entry in it.
    spec: Value,
    definition: Value,
    version: KubeVersion,
    /// `None` if the CRD has no schema that can be used.
    schema: OnceLock<Option<Arc<Schema>>>,
}

impl CustomResourceDefinition {
    /// `None` for any other manifest.
    pub fn new(manifest: &Value, version: KubeVersion) -> Option<Self> {
        let resource_type = Arc::new(ResourceType::from_crd(manifest)?);
        let spec = &manifest["spec"];
        let custom_type = |definition: &Value| CustomType {
            resource_type: resource_type.clone(),
            api_version: api_version(resource_type.group(), definition["name"].text()),
            spec: spec.clone(),
            definition: definition.clone(),
            version,
            schema: OnceLock::new(),
        };
        let all = spec["versions"].as_list().filter(|versions| !versions.is_empty())?.iter().map(custom_type);
        let served = all.filter(|it| resource_type.api_versions.contains(&it.api_version)).collect();
        Some(Self { resource_type, served })
    }

    pub fn resource_type(&self) -> &ResourceType {
        &self.resource_type
    }

    pub fn served(&self, api_version: &str) -> Result<&CustomType, Unserved> {
        let found = self.served.iter().find(|served| served.api_version == api_version);
        found.ok_or_else(|| Unserved::OtherVersions(self.resource_type.api_versions.to_vec()))
    }
}

impl CustomType {
    pub fn resource_type(&self) -> &ResourceType {
        &self.resource_type
    }

    pub fn schema(&self) -> &Schema {
        self.own_schema().unwrap_or(Schema::any())
    }

    fn own_schema(&self) -> Option<&Schema> {
        self.schema.get_or_init(|| OpenApi::of(&self.spec, &self.definition, self.version)?.schema()).as_deref()
    }

    /// A write to the object itself cannot set a status that is a subresource.
    fn has_status_subresource(&self) -> bool {
        self.definition["subresources"]["status"].as_map().is_some()
    }

    pub fn decode(&self, manifest: &Value) -> Decoded {
        let schema = self.schema();
        let violations = self.undecodable(manifest, schema);
        let mut value = schema.prepare(&pruned(manifest, &violations));
        if self.has_status_subresource() {
            value.remove(&["status"]);
        }
        if !self.resource_type.namespaced {
            value.remove(&["metadata", "namespace"]);
        }
        let problems = violations.iter().map(|violation| violation.problem(ProblemKind::Undecodable, manifest, schema));
        Decoded { value, problems: problems.chain(self.deprecation()).collect() }
    }

    fn undecodable<'a>(&self, manifest: &Value, schema: &'a Schema) -> Vec<Violation<'a>> {
        let mut violations = schema.undecodable(manifest);
        // A CRD that a cluster has kept from `v1beta1` may still preserve every field.
        if self.spec["preserveUnknownFields"].as_bool() == Some(true) {
            violations.retain(|violation| !matches!(violation.kind, ViolationKind::Unknown));
        }
        violations
    }

    fn deprecation(&self) -> Option<Problem> {
        self.definition["deprecated"].as_bool().filter(|is_deprecated| *is_deprecated)?;
        let is_current = |api_version: &&Str| {
            find_version(&self.spec, api_version).is_some_and(|it| it["deprecated"].as_bool() != Some(true))
        };
        let help = match (
            self.definition["deprecationWarning"].text(),
            self.resource_type.api_versions.iter().find(is_current),
        ) {
            ("", Some(current)) => format!("use `{current}`"),
            ("", None) => "the CRD offers no other version yet".to_owned(),
            (warning, _) => format!("the CRD says: {warning}"),
        };
        let message = format!("`{}` is deprecated for {}", self.api_version, self.resource_type.kind());
        Some(Problem::new(ProblemKind::Warning, "apiVersion".into(), message, help))
    }

    pub fn validate(&self, new: &Value, old: Option<&Value>) -> Vec<Problem> {
        let mut problems = self.problems(new, old);
        let is_immutable = |problem: &Problem| problem.kind == ProblemKind::Immutable;
        // An invalid old manifest may never have been stored, and the change that corrects it must not be refused.
        if problems.iter().any(is_immutable)
            && old.is_some_and(|old| self.problems(old, None).iter().any(Problem::refuses))
        {
            for problem in problems.iter_mut().filter(|problem| is_immutable(problem)) {
                problem.kind = ProblemKind::Unchecked;
                problem.message = format!(
                    "a {} was not valid before the change; if the cluster holds it all the same, {}",
                    self.resource_type.kind(),
                    problem.message
                );
            }
        }
        problems
    }

    fn problems(&self, new: &Value, old: Option<&Value>) -> Vec<Problem> {
        let mut problems = validate_metadata(new, Syntax::Subdomain);
        let Some(schema) = self.own_schema() else {
            let message =
                format!("the CRD of {} has no valid schema for `{}`", self.resource_type.kind(), self.api_version);
            problems.push(Problem::new(
                ProblemKind::Unchecked,
                FieldPath::root(),
                message,
                "correct the CRD's `openAPIV3Schema`",
            ));
            return problems;
        };
        let new = &named(new);
        // The stored object has a status that a controller wrote, and that no manifest shows.
        let has_unknown_status = old.is_some() && self.has_status_subresource();
        let mut violations = schema.violations(new, old, self.version);
        violations.retain(|violation| !has_unknown_status || violation.path != "status".into());
        // The server runs no rule on an object that lacks the shape for which the rules were written.
        let runs_rules = violations.iter().all(|violation| {
            use ViolationKind::{Choice, Format, Missing, Type};
            !matches!(violation.kind, Missing | Type { .. } | Choice(_) | Format(_)) && !is_too_large(violation, new)
        });
        if old.is_none_or(|old| lists::duplicates(schema, old).is_empty()) {
            violations.extend(lists::duplicates(schema, new));
        }
        violations.extend(self.bad_replicas(new).filter(|bad| violations.iter().all(|other| other.path != bad.path)));
        problems.extend(violations.iter().map(|violation| violation.problem(ProblemKind::Invalid, new, schema)));
        problems.extend(embedded::validate(schema, new));
        if runs_rules {
            let run = rules::Run { kind: self.resource_type.kind(), version: self.version, has_unknown_status };
            problems.extend(run.over(schema, new, old));
        }
        problems
    }

    /// The field behind the `scale` subresource must be a count, whatever the schema allows.
    fn bad_replicas(&self, object: &Value) -> Option<Violation<'static>> {
        let path = FieldPath::from(self.definition["subresources"]["scale"]["specReplicasPath"].as_str()?);
        let is_count = object.at(&path)?.as_i64().is_some_and(|count| (0..=i32::MAX.into()).contains(&count));
        (!is_count)
            .then(|| Violation::rule(path, "must be a number of replicas", "use a whole number from 0 to 2147483647"))
    }

    /// Without a webhook, the server changes `apiVersion` and drops the fields that the other version lacks.
    pub fn convert(&self, object: &Value, api_version: &str) -> Option<Value> {
        if object["apiVersion"].text() == api_version {
            return Some(object.clone());
        }
        let target = find_version(&self.spec, api_version)
            .filter(|_| self.spec["conversion"]["strategy"].text() != "Webhook")?;
        let schema = OpenApi::of(&self.spec, target, self.version)?.schema()?;
        let mut converted = pruned(object, &self.undecodable(object, &schema));
        converted.set(&["apiVersion"], api_version);
        Some(converted)
    }
}

fn find_version<'a>(spec: &'a Value, api_version: &str) -> Option<&'a Value> {
    let (group, name) = split_api_version(api_version);
    spec["versions"].items().iter().find(|version| version["name"].text() == name && spec["group"].text() == group)
}

fn pruned(manifest: &Value, violations: &[Violation]) -> Value {
    let mut value = manifest.clone();
    for violation in violations.iter().filter(|violation| matches!(violation.kind, ViolationKind::Unknown)) {
        let mut path = violation.path.clone();
        if let (Some(Step::Key(key)), Some(parent)) = (path.pop(), value.at_mut(&path)) {
            parent.remove(&[&key]);
        }
    }
    value
}

/// The server makes a name from `generateName` before it validates.
fn named(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(prefix) = object["metadata"]["generateName"].as_str().filter(|_| object["metadata"]["name"].is_null()) {
        let name: String = prefix.chars().take(LONGEST_NAME_PREFIX).chain("bcdfg".chars()).collect();
        object.set(&["metadata", "name"], name);
    }
    object
}

fn is_too_large(violation: &Violation, object: &Value) -> bool {
    matches!(violation.kind, ViolationKind::Above(_))
        && matches!(object.at(&violation.path), Some(Value::String(_) | Value::List(_) | Value::Map(_)))
}
