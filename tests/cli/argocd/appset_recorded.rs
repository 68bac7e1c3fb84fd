//! Every case of `testdata/conformance/appsets*.jsonl`, against what a real ApplicationSet controller did.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;

use crate::support::*;

/// The controller's words for an Application that it cannot create, and the rules that foretell each.
/// Any other error must be `appset/invalid`.
const REFUSALS: [(&str, &[&str]); 5] = [
    ("contains applications with duplicate name", &["appset/duplicate-name"]),
    ("application references project", &["project/missing", "appset/invalid-application"]),
    ("destination spec is invalid", &["application/unknown-cluster", "application/invalid"]),
    ("is invalid: ", &["appset/invalid-application"]),
    ("error getting project", &["project/missing", "appset/invalid"]),
];

#[test]
fn each_recorded_set_expands_or_fails_as_in_argo_cd() {
    let cases = [recorded("conformance/appsets.jsonl"), recorded("conformance/appsets-extra.jsonl")].concat();
    let differ = |case: &Value| disagreement(case).map(|how| format!("{}: {how}", case["name"]));
    let wrong: Vec<String> = cases.par_iter().filter_map(differ).collect();
    assert!(cases.len() > 160 && wrong.is_empty(), "of {} cases:\n{}", cases.len(), wrong.join("\n"));
}

fn disagreement(case: &Value) -> Option<String> {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("repo")).unwrap();
    for (path, text) in case["files"].as_object().unwrap() {
        sandbox.write(&format!("repo/{path}"), text.as_str().unwrap());
    }
    let objects: Vec<Value> = case["objects"].as_array().unwrap().iter().chain([&case["set"]]).cloned().collect();
    let flags = "--target kube --repo https://git.example.com/repo.git=repo";
    if let Some(error) = case["expect"]["error"].as_str() {
        let run = sandbox.on(&format!("validate {flags}"), &objects);
        let refusal = REFUSALS.iter().find(|(words, _)| error.contains(words));
        let rules = refusal.map_or(&["appset/invalid"][..], |(_, rules)| rules);
        let agrees = rules.iter().any(|rule| !run.findings(rule).is_empty())
            && error.starts_with("panic: ") == run.text().contains("controller panics");
        return (!agrees).then(|| format!("expected {error}, got {}", run.json()));
    }
    // The controller creates an Application whatever tags are left in it.
    let line = format!("render --expand --allow appset/unresolved --deny appset/undetermined {flags}");
    let (run, expected) = (sandbox.on(&line, &objects), case["expect"]["applications"].as_array().unwrap());
    let agrees = run.rules("error").is_empty() && by_name(run.list("items")) == by_name(expected.clone());
    (!agrees).then(|| format!("expected {}, got {}", case["expect"], run.json()))
}

fn by_name(items: Vec<Value>) -> BTreeMap<String, Value> {
    let applications = items.into_iter().filter(|item| item["kind"] == "Application").map(|mut application| {
        application["metadata"].as_object_mut().unwrap().remove("ownerReferences");
        (application["metadata"]["name"].to_string(), application)
    });
    applications.collect()
}
