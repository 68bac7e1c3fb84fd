//! Keys, limits, starting and stopping.

use std::io::Write;

use super::{Answer, Api, INSTANCES};
use crate::support::*;

#[test]
fn a_configured_key_is_required_on_every_route() {
    let api = Api::start(Sandbox::new().env("AKUITY_API_KEY_ID", "id").env("AKUITY_API_KEY_SECRET", "key"), "");
    let call = |line: &str, header: &str| Answer::read(api.send(line, header, ""));
    call("GET /api/v1/organizations", "Authorization: Basic aWQ6a2V5\r\n").ok();
    // id:ke, id:keys, ix:key, and the placeholder.
    let wrong = ["Basic aWQ6a2U=", "Basic aWQ6a2V5cw==", "Basic aXg6a2V5", "Basic X19SRURBQ1RFRF9f", "Bearer aWQ6a2V5"];
    for header in wrong.map(|key| format!("Authorization: {key}\r\n")).into_iter().chain([String::new()]) {
        for line in ["GET /api/v1/organizations", "GET /nowhere", &format!("POST {INSTANCES}/prod/apply")] {
            let answer = call(line, &header);
            assert_eq!(answer.status, 401);
            assert_eq!(answer.body, r#"{"code":16,"message":"unauthenticated","details":[]}"#);
        }
    }
}

#[test]
fn without_a_key_every_caller_but_a_web_page_is_accepted() {
    let api = Api::new("");
    let call = |header: &str| Answer::read(api.send("GET /api/v1/organizations", header, ""));
    call("").ok();
    call("Authorization: Bearer anything\r\n").ok();
    call("Origin: https://example.com\r\n").fails(403, 7, "web pages");
}

#[test]
fn a_body_past_the_limit_is_refused_however_it_comes() {
    const LIMIT: usize = 32 << 20;
    let (api, line) = (Api::new(""), format!("POST {INSTANCES}/prod/apply"));
    let padded = |length: usize| r#"{"idType":"NAME"}"#.to_owned() + &" ".repeat(length - 17);
    api.call(&line, &padded(LIMIT)).ok();

    let announced = api.open(&line, "Content-Length: 99999999999\r\n");
    Answer::read(announced).fails(429, 8, "32 MiB");

    let mut chunked = api.open(&line, "Transfer-Encoding: chunked\r\n");
    chunked.write_all(format!("{:x}\r\n{}\r\n0\r\n\r\n", LIMIT + 1, padded(LIMIT + 1)).as_bytes()).unwrap();
    Answer::read(chunked).fails(429, 8, "32 MiB");

    api.call(&line, &"[".repeat(100_000)).fails(400, 3, "recursion limit");
    api.export();
}

#[test]
fn a_stalled_caller_holds_up_nobody() {
    let api = Api::new("");
    let _stalled = api.open(&format!("POST {INSTANCES}/prod/apply"), "Content-Length: 10\r\n");
    api.apply(json!({"applications": [app("a")]})).ok();
}

#[test]
fn a_signal_lets_the_call_under_way_finish() {
    for signal in ["-INT", "-TERM"] {
        let mut api = Api::new("");
        let body = json!({"idType": "NAME", "applications": [app("a")]}).to_string();
        let mut socket = api.open(
            &format!("POST {INSTANCES}/prod/apply"),
            &format!("Expect: 100-continue\r\nContent-Length: {}\r\n", body.len()),
        );
        let mut go_on = [0; 25];
        std::io::Read::read_exact(&mut socket, &mut go_on).unwrap();
        assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
        Run::of(api.sandbox.program("sh").args(["-c", &format!("kill {signal} {}", api.served.child.id())])).exits(0);
        socket.write_all(body.as_bytes()).unwrap();
        Answer::read(socket).ok();
        assert_eq!(api.served.child.wait().unwrap().code(), Some(0));
        assert!(api.stored().contains(r#""name":"a""#));
    }
}

#[test]
fn what_prevents_a_start_is_named() {
    let api = Api::new("");
    let taken = api.served.url.trim_start_matches("http://");
    api.sandbox.run(&format!("serve --listen {taken}")).exits(2).says("cannot listen on").says("--listen");
    api.sandbox.run("serve --listen nonsense").exits(2).says("127.0.0.1:7878");
    api.sandbox.write("file", "").run("serve --listen 0 --dir file").exits(2).says("the store file");
    Sandbox::new().env("AKUITY_API_KEY_ID", "id").run("serve --listen 0").exits(2).says("AKUITY_API_KEY_SECRET");
}
