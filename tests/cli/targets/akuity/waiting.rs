//! `--wait`, and policies that must act before the rest is written.

use super::script::*;
use crate::support::*;

fn written() -> Script {
    Script::new().reads_twice(&[]).accepts(json!({"applications": [app("a")]}))
}

fn waits(script: Script, flags: &str) -> Run {
    script.exports(&[("application", app("a"))]).plans(&format!("apply --wait {flags}"), &[app("a")])
}

#[test]
fn the_wait_ends_once_the_instance_is_reconciled_and_healthy() {
    let script = written()
        .on(BY_ID, not_found())
        .on(
            BY_ID,
            Reply::json(
                200,
                r#"{"instance":{"id":"i1","name":"prod","healthStatus":null,"reconciliationStatus":null}}"#,
            ),
        )
        .on(BY_ID, instance_reply(8, "PROGRESSING", "HEALTHY"))
        .on(BY_ID, instance_reply(8, "SUCCESSFUL", "DEGRADED"))
        .on(BY_ID, instance_reply(8, "SUCCESSFUL", "HEALTHY"));
    waits(script, "").exits(0);
}

#[test]
fn a_healthy_answer_from_before_the_apply_does_not_count() {
    let script = written()
        .on(BY_ID, instance_reply(7, "SUCCESSFUL", "HEALTHY"))
        .on(BY_ID, instance_reply(8, "FAILED", "HEALTHY"))
        .exports(&[("application", app("a"))]);
    // At the real pace, so that the first answer comes well within the time of grace.
    let sandbox = client(&[app("a")]).env("ARGOPLAN_PAUSE_SCALE", "1");
    let run = script.run(&sandbox, "apply prod -f in.json --wait --organization-id o1 -o json");
    let run = run.exits(2).says("failed to reconcile").says("it is FAILED");
    assert_eq!(run.outcomes(), ["done"]);
}

#[test]
fn an_apply_that_raises_no_generation_is_not_awaited_for_ever() {
    let mut is_written = false;
    let mock = Mock::start(move |request| {
        is_written |= request.line() == APPLY;
        let stored = if is_written { json!({"application": app("a")}) } else { json!({}) };
        match request.line().as_str() {
            STREAM => events(&format!("{ARGOCD}\n{}\n", json!({"result": stored}))),
            APPLY => Reply::json(200, "{}"),
            _ => instance_reply(7, "SUCCESSFUL", "HEALTHY"),
        }
    });
    let line = format!("apply prod -f in.json --wait --organization-id o1 --server {}", mock.url());
    client(&[app("a")]).run(&line).exits(0);
    assert!(mock.stop().iter().any(|request| request.line() == BY_ID));
}

#[test]
fn the_wait_gives_up_at_the_timeout() {
    let script = written().on(BY_ID, instance_reply(8, "PROGRESSING", "HEALTHY"));
    assert_eq!(waits(script, "--timeout 0s").exits(2).rules("error"), ["target/not-ready"]);
}

#[test]
fn what_only_the_new_policy_admits_waits_for_it() {
    let relaxed = policy_of("p", "object.metadata.name != 'other'");
    let live =
        |policy| vec![("validatingAdmissionPolicy", policy), ("validatingAdmissionPolicyBinding", binding("p", "p"))];
    let input = [relaxed.clone(), binding("p", "p"), app("forbidden")];
    let sent = Script::new()
        .reads_twice(&live(policy("p")))
        .accepts(
            json!({"validatingAdmissionPolicies": [relaxed], "validatingAdmissionPolicyBindings": [binding("p", "p")]}),
        )
        .on(BY_ID, instance_reply(8, "PROGRESSING", "HEALTHY"));

    sent.clone()
        .on(BY_ID, instance_reply(8, "SUCCESSFUL", "DEGRADED"))
        .accepts(json!({"applications": [app("forbidden")]}))
        .exports(&[live(relaxed.clone()), vec![("application", app("forbidden"))]].concat())
        .plans("apply", &input)
        .exits(0);
    let failed = sent.on(BY_ID, instance_reply(8, "FAILED", "HEALTHY")).exports(&live(relaxed));
    assert_eq!(failed.plans("apply", &input).exits(2).outcomes(), ["done", "not-tried"]);
}
