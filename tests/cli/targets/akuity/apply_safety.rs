//! An apply writes only what it showed, and shows no secret. A script also asserts that nothing else is sent.

use super::script::*;
use super::writing::encoded_credential;
use crate::support::*;

#[test]
fn validate_diff_and_a_declined_apply_change_nothing() {
    let (sandbox, reads) = (client(&[app("b")]), Script::new().reads(&[("application", app("a"))]));
    Script::new().run(&sandbox, "validate -f in.json").exits(0);
    let run = reads.clone().plans("argocd diff --prune all", &[app("b")]).exits(1);
    assert_eq!(run.changes(), ["create Application b", "delete Application a"]);
    assert_eq!(reads.clone().plans("apply --prune all --dry-run", &[app("b")]).exits(0).changes(), run.changes());
    reads.against(|url| {
        let line = format!("apply prod -f in.json --organization-id o1 --server {url}");
        let mut session = at_prompt(&sandbox, &line, "Apply to akuity");
        session.send_line("n").unwrap();
        Run { code: 1, stdout: session.exp_eof().unwrap(), stderr: String::new() }.says("Declined")
    });
}

#[test]
fn apply_does_what_it_showed_or_stops() {
    let path = |path: &str| app("a").with("spec source path", path);
    let planned = Script::new().reads(&[("application", path("old"))]);
    let edits = [vec![("application", path("theirs"))], vec![("application", path("old")), ("application", app("b"))]];
    for edit in edits {
        let run = planned.clone().reads(&edit).plans("apply --prune apps", &[path("new")]).exits(2);
        assert_eq!(run.rules("error"), ["target/changed"]);
    }
    planned
        .reads(&[("application", path("old").with("status", json!({"sync": {"status": "Synced"}})))])
        .accepts(json!({"applications": [path("new")]}))
        .exports(&[("application", path("new"))])
        .plans("apply --prune apps", &[path("new")])
        .exits(0);
}

#[test]
fn a_prune_stops_for_an_object_that_arrives_during_the_apply() {
    let now = [("application", app("new")), ("application", app("old")), ("application", app("theirs"))];
    let run = Script::new()
        .reads_twice(&[("application", app("old"))])
        .accepts(json!({"applications": [app("new")]}))
        .exports(&now)
        .exports(&now)
        .plans("apply --prune apps", &[app("new")])
        .exits(2)
        .says("theirs");
    assert_eq!(run.outcomes(), ["done", "not-tried"]);
}

#[test]
fn a_second_apply_writes_nothing_readable() {
    let live = [("application", app("a"))];
    Script::new().reads(&live).plans("apply --prune all", &[app("a")]).exits(0);

    let input = [app("a"), repository_secret("repo-a", "hunter2")];
    assert_eq!(Script::new().reads(&live).plans("diff", &input).exits(0).changes(), ["write Secret repo-a"]);
    let script =
        Script::new().reads_twice(&live).accepts(json!({"repoCredentialSecrets": [encoded_credential("repo-a")]}));
    script.exports(&live).plans("apply", &input).exits(0);
}

#[test]
fn nothing_is_deleted_without_prune_except_bindings_of_a_reapplied_policy() {
    let live = [
        ("application", app("undeclared")),
        ("validatingAdmissionPolicy", policy("other")),
        ("validatingAdmissionPolicyBinding", binding("other", "other")),
        ("validatingAdmissionPolicy", policy("p")),
        ("validatingAdmissionPolicyBinding", binding("stays", "p")),
        ("validatingAdmissionPolicyBinding", binding("goes", "p")),
    ];
    let run = Script::new()
        .reads_twice(&live)
        .accepts(json!({"validatingAdmissionPolicies": [policy("p")], "validatingAdmissionPolicyBindings": [binding("stays", "p")]}))
        .exports(&live[..5])
        .plans("apply", &[policy("p"), binding("stays", "p")]);
    assert_eq!(run.exits(0).changes(), ["delete ValidatingAdmissionPolicyBinding goes"]);

    Script::new()
        .reads_twice(&live)
        .accepts(json!({"pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_VALIDATING_ADMISSION_POLICIES"]}))
        .exports(&live[..1])
        .plans("apply --prune admission-policies", &[app("undeclared")])
        .exits(0);
    Script::new().reads(&live).plans("apply --prune admission-policies-if-declared", &[app("undeclared")]).exits(0);
}

#[test]
fn a_broken_or_empty_input_never_prunes() {
    let (sandbox, reads) = (client(&[app("b")]), Script::new().reads(&[("application", app("a"))]));
    sandbox.write("broken.yaml", "kind: [Application").write("empty/README.md", "");
    for input in ["in.json -f broken.yaml", "empty"] {
        reads.clone().run(&sandbox, &format!("apply prod --prune all --organization-id o1 -f {input}")).exits(2);
    }
    reads.finds().on(STREAM, Reply::error(403, 7, "denied")).plans("apply --prune all", &[app("b")]).exits(2);
}

#[test]
fn a_failure_reports_what_was_done() {
    let done = [("appProject", project("shop")), ("application", app("a")), ("application", app("old"))];
    let run = Script::new()
        .reads_twice(&done[2..])
        .accepts(json!({"appProjects": [project("shop")]}))
        .answers(json!({"applications": [app("a"), app("b")]}), Reply::error(400, 3, "application \"b\" is invalid"))
        .exports(&done)
        .plans("apply --prune apps", &[project("shop"), app("a"), app("b")])
        .exits(2);
    assert_eq!(run.outcomes(), ["done", "done", "failed", "not-tried"]);
    assert_eq!(run.findings("target/refused")[0]["object"]["name"], "b");
}

#[test]
fn secret_values_reach_no_output() {
    let input = [repository_secret("repo-a", "planted-marker-of-some-length")];
    let echo = format!(
        "bad planted-marker-of-some-length cGxhbnRlZC1tYXJrZXItb2Ytc29tZS1sZW5ndGg= planted-marker-of... \
         {KEY_SECRET} {AUTHORIZATION} live-token-marker https://git:url-marker@git.example.com"
    );
    let live = [
        ("argocd", instance("prod", json!({"appsetPlugins": [{"name": "p", "token": "live-token-marker"}]}))),
        ("application", app("a").with("spec source repoURL", "https://git:url-marker@git.example.com/a.git")),
    ];
    let planned = Script::new().reads(&live);
    let refusal = Reply::error(400, 3, &echo);
    let failing = json!({"instance": {"id": "i1", "generation": 8, "reconciliationStatus": {"code": "STATUS_CODE_FAILED", "message": echo}}});
    let sent = |reply: Reply| planned.clone().reads(&live).on(APPLY, reply);
    let cases = [
        (planned.clone(), "export", 0),
        (planned.clone(), "diff -f in.json --prune apps", 1),
        (planned.clone().on(BY_NAME, refusal.clone()), "apply -f in.json", 2),
        (sent(refusal).exports(&live), "apply -f in.json", 2),
        (sent(Reply::new(500, "", &echo)).exports(&live), "apply -f in.json", 2),
        (
            sent(Reply::json(200, "{}")).on(BY_ID, Reply::json(200, failing)).exports(&live),
            "apply -f in.json --wait",
            2,
        ),
    ];
    for (script, command, code) in cases {
        let formats: &[&str] = if command == "export" {
            &["", "-o json"]
        } else {
            &["", "-o json", "-o markdown", "-o github", "-o sarif"]
        };
        for format in formats {
            let line = format!("{command} --name prod --organization-id o1 {format}");
            let run = script.clone().run(&client(&input), &line).exits(code);
            run.never_says("marker").never_says("cGxhbnRl").never_says("a2V5LWlk");
        }
    }
}
