//! Mutations of one Deployment, with the answers of kube-apiserver 1.34.3.

use super::{apply_configuration, json_patch};
use crate::base::value::Value;
use crate::kubernetes::apis::Apis;
use crate::lang::cel::{self, Bindings, Environment, EvalResult, Evaluator, ResultType};

const OBJECT: &str = include_str!("../../../testdata/conformance/mutation-object.json");
const CASES: &str = include_str!("../../../testdata/conformance/mutation-patches.jsonl");
/// The server's other errors quote Go's own values, so argoplan words them differently.
const EXACT_ERRORS: [&str; 6] =
    ["JSON Patch: ", "type mismatch: ", "must evaluate to", "may not mutate", "not declared", "duplicate entries"];

/// The mutated object, or the key of the recorded case that holds the error, and its text.
fn mutate(object: &Value, case: &Value) -> Result<Value, (&'static str, String)> {
    let is_json_patch = case["patchType"].text() == "JSONPatch";
    let wanted = if is_json_patch { ResultType::JsonPatch } else { ResultType::ApplyConfiguration };
    let program = cel::compile(case["expression"].text(), &Environment { wanted, ..Environment::default() })
        .map_err(|error| ("refusal", error.message))?;
    let bindings = Bindings { object, old_object: &Value::Null, request: &Value::Null, namespace_object: &Value::Null };
    let apis = Apis::default();
    let api = apis.of(object).unwrap();
    match Evaluator::new(bindings, &[]).evaluate(&program).outcome {
        EvalResult::Value(patch) if is_json_patch => json_patch(object, &patch),
        EvalResult::Value(patch) => apply_configuration(object, &patch, api.schema()),
        EvalResult::Error(error) => Err(error.message),
        EvalResult::Undetermined(unknown) => panic!("{unknown}"),
    }
    .map(|patched| api.decode(&patched).value)
    .map_err(|message| ("error", message))
}

fn with_changes(object: &Value, changes: &[Value]) -> Value {
    let mut changed = object.clone();
    for change in changes {
        let keys: Vec<&str> = change["path"].strings().collect();
        match &change["value"] {
            Value::Null => drop(changed.remove(&keys)),
            value => changed.set(&keys, value.clone()),
        }
    }
    changed
}

#[test]
fn the_recorded_patches_agree() {
    let object: Value = serde_json::from_str(OBJECT).unwrap();
    let disagreement = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let ours = match (mutate(&object, &case), case["changes"].as_list()) {
            (Ok(mutated), changes) => {
                let expected = with_changes(&object, changes.unwrap_or_default());
                let differences = expected.differences(&mutated);
                (changes.is_none() || !differences.is_empty()).then(|| format!("{differences:?}"))?
            }
            (Err((key, message)), _) => {
                let is_exact = |theirs: &str| EXACT_ERRORS.iter().any(|part| theirs.contains(part));
                let agrees = case[key].as_str().is_some_and(|theirs| theirs.ends_with(&message) || !is_exact(theirs));
                (!agrees).then_some(message)?
            }
        };
        Some(format!("{line:.500}\n  ours: {ours:.500}"))
    };
    let disagreements: Vec<String> = CASES.lines().filter_map(disagreement).collect();
    assert!(disagreements.is_empty(), "{} differ:\n{}", disagreements.len(), disagreements.join("\n"));
}
