//! Objects are accepted or refused as by kube-apiserver 1.34, whose answers are recorded.

use crate::support::*;

fn judges_as_the_server(cases: &str) {
    let sandbox = Sandbox::new();
    for case in recorded(cases) {
        let run = sandbox.on("validate", &[case["manifest"].clone()]);
        let errors = run.reading_errors();
        assert_eq!(errors.is_empty(), case["accepted"], "{}: {errors:?}, {}", case["id"], case["message"]);
    }
}

#[test]
fn objects_get_the_servers_verdict() {
    judges_as_the_server("conformance/objects.jsonl");
}

#[test]
fn edge_case_objects_get_the_servers_verdict() {
    judges_as_the_server("conformance/objects-edges.jsonl");
}
