//! Stands in for Akuity's API or a Kubernetes API server, with the responses that a fixture gives.

use std::collections::VecDeque;

use globset::{Glob, GlobMatcher};
use serde_json::json;

use super::fixture::{Archive, Section};
use crate::support::{Mock, Reply, Sandbox, kubeconfig};

/// Starts a server for the `--target` of a command, and points the sandbox at it.
pub fn start(sandbox: Sandbox, command: &str, responses: &[Section]) -> (Sandbox, Mock) {
    let target = ["akuity", "kube"].into_iter().find(|target| command.contains(&format!("--target {target}")));
    let mut routes = Route::all(responses);
    routes.extend(target.into_iter().flat_map(|target| Route::all(&Archive::read(target).sections)));
    let mock = Mock::start(move |request| {
        let line = format!("{} {}", request.method, request.path.split('?').next().unwrap());
        let route = routes.iter_mut().find(|route| route.pattern.is_match(&line));
        route.map_or_else(|| Reply::error(400, 9, &format!("the fixture has no response to {line}")), Route::next_reply)
    });
    sandbox.write(".kubeconfig", kubeconfig(json!({"server": mock.url()}), json!({})));
    // Set for every fixture, so that no command can reach a real server.
    let sandbox = sandbox
        .env("KUBECONFIG", ".kubeconfig")
        .env("AKUITY_SERVER_URL", &mock.url())
        .env("ARGOPLAN_TARGET", "local")
        .env("AKUITY_ORGANIZATION_ID", "o1")
        .env("AKUITY_API_KEY_ID", "key-id")
        .env("AKUITY_API_KEY_SECRET", "key-secret")
        .env("ARGOPLAN_PAUSE_SCALE", "0.001");
    (sandbox, mock)
}

/// The responses to requests that match one `METHOD PATH` pattern.
struct Route {
    pattern: GlobMatcher,
    replies: VecDeque<Reply>,
}

impl Route {
    fn all(responses: &[Section]) -> Vec<Self> {
        let route = |same: &[Section]| Self {
            pattern: Glob::new(&same[0].name).unwrap().compile_matcher(),
            replies: same.iter().map(|response| reply(&response.text)).collect(),
        };
        responses.chunk_by(|left, right| left.name == right.name).map(route).collect()
    }

    /// The last reply repeats.
    fn next_reply(&mut self) -> Reply {
        if self.replies.len() > 1 { self.replies.pop_front().unwrap() } else { self.replies[0].clone() }
    }
}

/// Header lines, of which `Status` is the HTTP status, and then a JSON object.
fn reply(text: &str) -> Reply {
    let (head, body) = text.split_at(text.find('{').expect("a response needs a JSON object"));
    let (mut status, mut headers) = (200, String::from("Content-Type: application/json\r\n"));
    for line in head.lines() {
        match line.strip_prefix("Status: ") {
            Some(code) => status = code.parse().unwrap(),
            None => headers += &format!("{line}\r\n"),
        }
    }
    Reply::new(status, &headers, body)
}
