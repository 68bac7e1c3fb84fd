//! A starter's test suite, fitted to the bindings that its policy got.

use std::path::{Path, PathBuf};

use crate::authoring::policy_test::Suites;
use crate::base::value::Value;
use crate::input::{self, Purpose};
use crate::kubernetes::policy::{Matcher, Operation, Resource};
use crate::lang::yaml;
use crate::model::selector::syntax;
use crate::model::{Kind, Object, Selector, State};
use crate::workflow::PlanInputs;

pub struct Suite {
    pub path: PathBuf,
    /// For a binding that denies everything which the policy refuses.
    text: String,
}

impl Suite {
    pub const ENDING: &str = ".test.yaml";

    pub fn beside(home: &Path, name: &str, text: String) -> Self {
        Self { path: home.with_file_name(format!("{name}{}", Self::ENDING)), text }
    }

    pub fn text(&self, inputs: &PlanInputs) -> String {
        fitted(&self.text, &inputs.input.state)
    }

    /// The user may have edited the starter.
    pub fn remark(&self, inputs: &PlanInputs) -> Option<String> {
        let (scope, schemas) = (&inputs.snapshot.scope, &inputs.schemas);
        let mut input = input::read_text("", None, &self.text(inputs), scope, Purpose::Check);
        input.state = inputs.input.state.clone();
        let suites = Suites::load(&input, scope, schemas);
        let holds = suites.can_run() && suites.run(&input, schemas).failures() == 0;
        (!holds).then(|| {
            "The starter's tests do not all hold for this policy; `argoplan test` shows which to adapt.".into()
        })
    }
}

/// With the labels that the strongest binding selects, and expecting no denial where no binding gives one.
pub fn fitted(text: &str, unit: &State) -> String {
    let Ok(original) = yaml::parse(text) else { return text.to_owned() };
    let bindings: Vec<&Object> = unit.of_kind(Kind::PolicyBinding).collect();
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
            let why = if reached.is_empty() { "the binding is widened" } else { "the binding denies" };
            case.set(&["name"], format!("not until {why}: {}", case["name"].text()));
            case.set(&["expect", "allowed"], true);
            if reached.is_empty() {
                case.remove(&["expect", "message"]);
            }
        }
    }
    // The text is shorter, with its anchors.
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
