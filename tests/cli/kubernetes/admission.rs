//! Policies are saved and enforced as by kube-apiserver 1.34.3, whose answers are recorded.

use rayon::prelude::*;

use crate::support::*;

/// Fails with every disagreement at once.
fn agree(file: &str, check: impl Fn(&Value) -> Option<String> + Sync) {
    let cases = recorded(file);
    let problems: Vec<String> =
        cases.par_iter().filter_map(|case| Some(format!("{}: {}", case["id"], check(case)?))).collect();
    assert!(cases.len() > 100 && problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn policies_are_saved_or_refused_as_by_the_server() {
    agree("conformance/policies.jsonl", |case| {
        let run = validate_kube(case["manifests"].as_array().unwrap());
        let errors: Vec<Value> =
            run.list("diagnostics").into_iter().filter(|finding| finding["severity"] == "error").collect();
        // The server leaves out indexes and keys in some paths, and names both lists where one would do.
        let is_named = |field: &Value| {
            let bare = |path: &Value| path.as_str().unwrap_or_default().replace(|next: char| !next.is_alphabetic(), "");
            field == "spec.auditAnnotations"
                || errors.iter().any(|error| {
                    bare(&error["field"]).starts_with(&bare(field)) || bare(field).starts_with(&bare(&error["field"]))
                })
        };
        let agrees = errors.is_empty() == case["accepted"]
            && errors.iter().all(|error| error["line"].is_number())
            && case["fields"].as_array().unwrap().iter().all(is_named);
        (!agrees).then(|| format!("{errors:?}, but the server says {}", case["message"]))
    });
}

#[test]
fn requests_get_the_servers_answer() {
    agree("conformance/admission.jsonl", |case| {
        let mut request = case["request"].clone();
        request["name"] = case["id"].clone();
        request["expect"] = json!({"allowed": true});
        request.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let suite = policy_test("suite", &[request]);
        let run = run_on("test", &[case["manifests"].as_array().unwrap().as_slice(), &[suite]].concat());
        let Some(answer) = run.list("cases").pop() else { return Some(run.text()) };
        let differs = |key: &&str| answer[*key] != case[*key];
        ["allowed", "message", "warnings"]
            .into_iter()
            .find(differs)
            .map(|key| format!("{key}: {} is not {}", answer[key], case[key]))
    });
}
