//! The client against `serve`, through a relay that fails one call.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::*;

fn relay(url: &str, request: &Request) -> Reply {
    let address = url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    let headers = request.header_lines(|_| true);
    write!(stream, "{} HTTP/1.1\r\n{headers}connection: close\r\n\r\n{}", request.line(), request.body).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    Reply::raw(answer)
}

/// Applies with the n-th call refused, then again undisturbed. Returns the export, and the first run's calls.
fn after_a_failure(failing: Option<usize>) -> (String, usize) {
    let (served, sandbox) = Served::with_sandbox("--instance prod");
    sandbox.write_json("before.json", &[app("old"), project("old"), cluster("old")]);
    sandbox.run("apply prod -f before.json").exits(0);
    let settings = argocd_cm(json!({"exec.enabled": "true"}));
    sandbox
        .write_json("in.json", &[settings, cluster("new"), policy("p"), binding("p", "p"), project("new"), app("new")]);

    let (url, mut calls) = (served.url.clone(), 0..);
    let mock = Mock::start(move |request| match calls.next() == failing {
        true => Reply::error(400, 9, "out of order"),
        false => relay(&url, request),
    });
    let line = "apply prod -f in.json --prune all";
    let first = sandbox.json(&format!("{line} --server {}", mock.url()));
    let calls = mock.stop().len();

    let left = sandbox.json("diff prod -f in.json --prune all").changes();
    assert!(first.code == 2 || left.is_empty(), "{}", first.text());
    for (change, name) in first.list("changes").iter().zip(first.changes()) {
        assert_eq!(change["outcome"] == "done", !left.contains(&name), "{name}: {}", first.text());
    }
    sandbox.run(line).exits(0);
    let export = sandbox.json("export prod").exits(0);
    // Each server gives its instance another id.
    let id = export.list("items")[0]["spec"]["instanceSpec"]["subdomain"].take();
    (export.stdout.replace(id.as_str().unwrap(), "ID"), calls)
}

#[test]
fn a_failure_reports_what_was_done_and_a_rerun_converges() {
    let (clean, calls) = after_a_failure(None);
    assert!(calls > 12, "{calls}");
    for failing in 0..calls {
        assert_eq!(after_a_failure(Some(failing)).0, clean, "call {failing}");
    }
}
