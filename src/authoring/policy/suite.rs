//! The test suites of a policy: a starter's suite, fitted to the chosen bindings, and those already in the files.

use std::path::{Path, PathBuf};

use crate::authoring::policy_test::Suites;
use crate::base::value::Value;
use crate::input::{self, Purpose};
use crate::kubernetes::policy::{Matcher, Operation, Resource};
use crate::kubernetes::schema::Schemas;
use crate::lang::yaml;
use crate::model::selector::syntax;
use crate::model::{InstanceScope, Kind, Object, Selector, State};

pub struct StarterSuite {
    pub path: PathBuf,
    /// As the starter has it: for an unrestricted binding with the action Deny.
    text: String,
}

impl StarterSuite {
    pub const ENDING: &str = ".test.yaml";

    pub fn beside(policy_file: &Path, name: &str, text: String) -> Self {
        Self { path: policy_file.with_file_name(format!("{name}{}", Self::ENDING)), text }
    }

    /// The suite, fitted to the bindings in `objects`.
    pub fn text(&self, objects: &State) -> String {
        fitted(&self.text, objects)
    }

    /// A line for the user if the suite fails, which happens when the starter was edited.
    pub fn remark(&self, objects: &State, scope: &InstanceScope, schemas: &Schemas) -> Option<String> {
        let mut input = input::read_text("", None, &self.text(objects), scope, Purpose::Check);
        input.state = objects.clone();
        let suites = Suites::load(&input, scope, schemas);
        let holds = suites.can_run() && suites.run(schemas).failures() == 0;
        (!holds).then(|| "Some of the starter's tests fail for this policy; run `argoplan test` to see which.".into())
    }
}

/// Adapts a starter's suite to the bindings in `objects`. Its objects get the labels that the first denying binding
/// selects, and a case that no binding would deny is changed to expect that it is allowed.
pub fn fitted(text: &str, objects: &State) -> String {
    let Ok(original) = yaml::parse(text) else { return text.to_owned() };
    let bindings: Vec<&Object> = objects.of_kind(Kind::PolicyBinding).collect();
    let denies = |binding: &Object| binding.spec()["validationActions"].strings().any(|action| action == "Deny");
    let strongest = bindings.iter().find(|binding| denies(binding)).or(bindings.first());
    let wanted = strongest.map_or(&Value::Null, |binding| &binding.spec()["matchResources"]["objectSelector"]);

    let mut suite = original.clone();
    for case in suite.get_mut(&["spec", "cases"]).map(Value::items_mut).unwrap_or_default() {
        for side in ["object", "oldObject"] {
            let labels = case[side]["metadata"]["labels"].clone();
            if !case[side].is_null() && !Selector::new(wanted).matches(&labels) {
                for (key, value) in syntax::wanted_labels(wanted).filter(|(key, _)| labels.get(key).is_none()) {
                    case.set(&[side, "metadata", "labels", key], value);
                }
            }
        }
        let reached: Vec<_> = bindings.iter().filter(|binding| reaches(binding, case)).collect();
        if case["expect"]["allowed"].as_bool() == Some(false) && !reached.iter().any(|binding| denies(binding)) {
            let why = if reached.is_empty() { "the binding matches it" } else { "the binding uses Deny" };
            case.set(&["name"], format!("allowed until {why}: {}", case["name"].text()));
            case.set(&["expect", "allowed"], true);
            if reached.is_empty() {
                case.remove(&["expect", "message"]);
            }
        }
    }
    // Keep the original text if possible: its YAML anchors make it shorter.
    if suite == original { text.to_owned() } else { yaml::write(&suite) }
}

fn reaches(binding: &Object, case: &Value) -> bool {
    let (new, old) = (&case["object"], &case["oldObject"]);
    let (operation, object) = match (new.is_null(), old.is_null()) {
        (true, _) => (Operation::Delete, old),
        (false, true) => (Operation::Create, new),
        (false, false) => (Operation::Update, new),
    };
    let matcher = Matcher::new(&binding.spec()["matchResources"]);
    matcher.covers(&Resource::of(Kind::of(object)), operation, object["metadata"]["name"].text())
        && matcher.selects(new, old)
}

/// Whether a PolicyTest's `spec.policies` names this policy and no other.
pub fn tests_only(suite: &Object, policy: &str) -> bool {
    suite.spec()["policies"].strings().eq([policy])
}

/// Whether a PolicyTest names the policy, in `spec.policies` or in a case's `expect.policy`.
pub fn mentions(suite: &Object, policy: &str) -> bool {
    let expected = suite.spec()["cases"].items().iter().map(|case| case["expect"]["policy"].text());
    suite.spec()["policies"].strings().chain(expected).any(|name| name == policy)
}
