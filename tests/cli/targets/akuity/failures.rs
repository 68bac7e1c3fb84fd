//! Retries, unusable answers, and the limits on what is read.

use std::net::TcpListener;

use super::script::*;
use crate::support::*;

#[test]
fn passing_faults_are_tried_again() {
    let faults = [
        Reply::error(429, 8, "slow down"),
        Reply::error(500, 13, "internal"),
        Reply::error(503, 14, "unavailable"),
        Reply::error(504, 4, "deadline"),
        Reply::error(409, 10, "aborted"),
        Reply::error(400, 3, "instance is still being provisioned"),
        Reply::new(502, "", "<html>Bad gateway</html>"),
        Reply::raw(""),
    ];
    for fault in faults {
        let run = Script::new()
            .on(BY_NAME, fault.clone())
            .finds()
            .on(STREAM, fault.clone())
            .exports(&[])
            .reads(&[])
            .answers(json!({"applications": [app("a")]}), fault)
            .accepts(json!({"applications": [app("a")]}))
            .exports(&[("application", app("a"))])
            .plans("apply", &[app("a")]);
        assert_eq!(run.exits(0).outcomes(), ["done"]);
    }
}

#[test]
fn six_attempts_back_off_or_follow_retry_after() {
    let run = Script::new().times(6, BY_NAME, &Reply::error(503, 14, "down")).plans("diff", &[app("a")]).exits(2);
    let pauses: Vec<_> = run.stderr.lines().filter_map(|line| Some(line.split_once("again in ")?.1)).collect();
    assert_eq!(pauses, ["1 s", "2 s", "4 s", "8 s", "16 s"]);

    let limited = |seconds: u32| Script::new().on(BY_NAME, Reply::new(429, &format!("Retry-After: {seconds}\r\n"), ""));
    limited(42).reads(&[]).plans("diff", &[app("a")]).exits(1).says("again in 42 s");
    limited(86400).plans("diff", &[app("a")]).exits(2).says("HTTP 429");
}

#[test]
fn lasting_faults_are_not_tried_again_and_create_nothing() {
    let faults = [
        (Reply::error(401, 16, "unauthenticated"), "check AKUITY_API_KEY_ID"),
        (Reply::error(403, 7, "denied"), "PermissionDenied"),
        // The code decides, not the status.
        (Reply::error(503, 3, "bad"), "InvalidArgument"),
        (Reply::error(429, 8, "received message larger than max"), "larger than max"),
        (Reply::new(404, "", "no such page"), "check --server"),
        (Reply::new(302, "Location: /login\r\n", ""), "redirect"),
        (Reply::json(200, "<html>"), "not JSON"),
        (Reply::json(200, r#"{"instance":null}"#), "has no id"),
    ];
    for (fault, text) in faults {
        Script::new().on(BY_NAME, fault).plans("apply", &[instance("prod", json!({}))]).exits(2).says(text);
    }
}

#[test]
fn a_server_that_is_not_there_is_named() {
    let url = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    client(&[]).run(&format!("export prod --organization-id o1 --server {url}")).exits(2).says(&url).says("--server");
}

#[test]
fn a_cut_stream_is_never_a_short_list() {
    let begun = format!("data: {ARGOCD}\n\n");
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\n";
    let cuts = [
        (Reply::raw(format!("{head}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{begun}\r\n", begun.len())), "cut short"),
        (Reply::raw(format!("{head}Content-Length: 9999\r\n\r\n{begun}")), "cut short"),
        (Reply::raw(format!("{head}\r\n{begun}data: {{\"result\":{{\"applic")), "not JSON"),
        (
            events(&format!("{begun}data: {{\"error\":{{\"code\":13,\"message\":\"export failed\"}}}}\n\n")),
            "export failed",
        ),
        // Too late for the unary export to stand in.
        (events(&format!("{begun}{{\"error\":{{\"code\":5,\"message\":\"gone\"}}}}\n")), "gone"),
        (events(&format!("{begun}{{\"error\":\"odd\"}}\n")), "is an error"),
        (events("data: {\"result\":{\"argocdConfigmap\":{}}}\n\n"), "incomplete"),
        (events(""), "incomplete"),
    ];
    for (cut, text) in cuts {
        let script = Script::new().finds().on(STREAM, cut);
        assert!(script.clone().plans("apply --prune all", &[app("a")]).exits(2).says(text).changes().is_empty());
        assert_eq!(script.run(&client(&[]), "export prod --organization-id o1").exits(2).stdout, "");
    }
}

#[test]
fn an_endless_answer_is_refused_within_a_cap_on_memory_and_time() {
    let endless = |status: u16, piece: String| Reply {
        text: format!("HTTP/1.1 {status} \r\nConnection: close\r\n\r\n"),
        endless: piece,
    };
    let filler = "x".repeat(1 << 16);
    let cases = [
        (Script::new().on(BY_NAME, endless(200, filler.clone())), "larger than 64 MiB"),
        (Script::new().on(BY_NAME, endless(403, filler.clone())), "HTTP 403"),
        (Script::new().finds().on(STREAM, endless(200, filler.clone())), "larger than 64 MiB"),
        (Script::new().finds().on(STREAM, endless(200, format!(":{filler}\n"))), "larger than 256 MiB"),
        (Script::new().finds().on(STREAM, events(&"[".repeat(100_000))), "recursion limit"),
    ];
    for (script, text) in cases {
        let capped = |url: &str| {
            let line =
                format!("ulimit -d 600000; ulimit -t 60; exec \"$0\" export prod --organization-id o1 --server {url}");
            Run::of(client(&[]).program("sh").args(["-c", &line, BINARY]))
        };
        script.against(capped).exits(2).says(text);
    }
}

#[test]
fn what_did_not_land_is_reported() {
    let limited = app("a").with("spec revisionHistoryLimit", 3);
    let live = [("application", limited)];
    let run = Script::new()
        .reads_twice(&live)
        .accepts(json!({"applications": [app("a"), app("b")]}))
        .exports(&live)
        .exports(&live)
        .exports(&live)
        .plans("apply", &[app("a"), app("b")])
        .exits(2)
        .says("differs from what was sent in spec.revisionHistoryLimit")
        .says("Application argocd/b was accepted, but is not in the instance's export");
    assert_eq!(run.rules("error"), ["target/not-landed"; 2]);
    assert_eq!(run.outcomes(), ["failed"; 2]);
}

#[test]
fn an_export_that_lags_gets_a_second_look() {
    let sent = Script::new().reads_twice(&[]).accepts(json!({"applications": [app("a")]}));
    sent.clone().exports(&[]).exports(&[("application", app("a"))]).plans("apply", &[app("a")]).exits(0);
    let run = sent.on(STREAM, events("")).plans("apply", &[app("a")]).exits(2);
    assert_eq!(run.rules("error"), ["target/unconfirmed"]);
}

#[test]
fn keys_that_a_server_drops_are_reported() {
    let input = config_map("argocd-rbac-cm", json!({"scopes": "[groups]"}));
    let run = Script::new()
        .reads_twice(&[("argocdRbacConfigmap", json!({"policy.csv": "g, a, role:admin"}))])
        .accepts(json!({"argocdRbacConfigmap": input}))
        .exports(&[("argocdRbacConfigmap", json!({"scopes": "[groups]"}))])
        .plans("apply", &[input])
        .exits(2)
        .says("has lost policy.csv");
    assert_eq!(run.rules("error"), ["target/went-missing"]);
}

#[test]
fn a_write_without_an_answer_is_unknown_until_an_export_shows_it() {
    let lost = Script::new().reads_twice(&[]).times(6, APPLY, &Reply::raw(""));
    let run = lost.exports(&[("application", app("a"))]).plans("apply", &[app("a"), app("b")]).exits(2);
    assert_eq!(run.outcomes(), ["done", "unknown"]);
}
