//! Policies are saved and enforced as by kube-apiserver 1.34.3, whose answers are recorded.

use rayon::prelude::*;

use crate::support::*;

/// Fails with every disagreement at once.
fn agree(files: &[&str], check: impl Fn(&Value) -> Option<String> + Sync) {
    let cases: Vec<Value> = files.iter().flat_map(|file| recorded(&format!("conformance/{file}.jsonl"))).collect();
    let problems: Vec<String> = cases
        .par_iter()
        .filter_map(|case| Some(format!("{}: {}", case.get("id").unwrap_or(&case["name"]), check(case)?)))
        .collect();
    assert!(cases.len() > 100 && problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn policies_are_saved_or_refused_as_by_the_server() {
    agree(&["policies", "mutating-policies"], |case| {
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
    agree(&["admission"], |case| {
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

/// The test in `workloads::recorded` deploys these cases, where only the verdict shows.
#[test]
fn recorded_workloads_get_the_servers_answer_in_a_policy_test() {
    agree(&["workloads-policy"], |case| {
        let operation = if case["old"].is_null() { "CREATE" } else { "UPDATE" };
        let mut request = json!({"name": "case", "operation": operation, "expect": {"allowed": true}});
        for (field, key) in [("object", "object"), ("oldObject", "old")] {
            request[field] = case[key].clone();
        }
        request.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let suite = policy_test("suite", &[request]);
        let run = run_on("test", &[case["context"].as_array().unwrap().as_slice(), &[suite]].concat());
        let Some(answer) = run.list("cases").pop() else { return Some(run.text()) };
        let expect = &case["expect"];
        let is_by_validating_policy = expect["message"].as_str().unwrap().contains("forbidden: ValidatingAdmission");
        let agrees = answer["allowed"] == expect["allowed"]
            && (!is_by_validating_policy || answer["message"] == expect["message"]);
        (!agrees).then(|| format!("{answer}, but the server says {expect}"))
    });
}
