//! RBAC questions and objects get the recorded answers of kube-apiserver.

use crate::support::*;

#[test]
fn every_recorded_question_gets_the_servers_answer() {
    for case in recorded("conformance/rbac.jsonl") {
        let sandbox = Sandbox::new();
        let questions = case["questions"].as_array().unwrap();
        sandbox.write_json("in.json", case["manifests"].as_array().unwrap());
        sandbox.write("questions.jsonl", questions.iter().map(|question| format!("{question}\n")).collect::<String>());
        let answers = sandbox.json("rbac can-i --batch questions.jsonl -f in.json").list("answers");
        let allowed = |list: &[Value]| list.iter().map(|entry| entry["allowed"].as_bool().unwrap()).collect::<Vec<_>>();
        assert_eq!(allowed(&answers), allowed(questions), "{}", case["id"]);
    }
}

#[test]
fn roles_and_bindings_are_validated_as_the_server_does() {
    for case in recorded("conformance/rbac-objects.jsonl") {
        let run = validate_kube(std::slice::from_ref(&case["manifest"]));
        assert_eq!(run.code == 0, case["accepted"], "{}: {}", case["id"], run.text());
    }
}
