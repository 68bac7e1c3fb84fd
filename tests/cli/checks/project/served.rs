//! The gates and `status` against a server.

use crate::support::projects::*;
use crate::support::served::Served;

fn holding(objects: &[Value]) -> (Served, Sandbox) {
    let (served, sandbox) = Served::with_sandbox("--instance prod");
    sandbox.write_json("in.json", objects).run(&format!("apply prod --server {} -f in.json", served.url)).exits(0);
    (served, sandbox)
}

#[test]
fn a_parents_manifests_are_compared_with_the_live_children() {
    let root = app("root").with("spec project", "default").with("spec destination namespace", "argocd");
    let (served, sandbox) = holding(&[root.clone(), project(), app("web")]);
    sandbox.write_json("in.json", &[root]);
    let line = format!("diff prod --server {} -f in.json --rendered root=root.json", served.url);
    let diff = |children: &[Value]| sandbox.write_json("root.json", children).json(&line);
    diff(&[project(), app("web")]).exits(0);
    assert_eq!(found(&diff(&[project(), app("web"), chart("cache")]), "error"), ["project/source cache"]);
    let moved = diff(&[project().with("spec sourceRepos", json!([CHARTS])), app("web")]).says("may now deploy from");
    assert_eq!(found(&moved, "error"), ["project/source web"]);
}

#[test]
fn narrowing_is_refused_and_a_missing_status_is_said() {
    let (served, sandbox) = holding(&[project(), app("web")]);
    sandbox.write_json("in.json", &[project().with("spec sourceRepos", json!([CHARTS]))]);
    let run = sandbox.json(&format!("apply prod --server {} -f in.json", served.url)).exits(2);
    assert_eq!(found(&run, "error"), ["project/source web"]);
    let run = sandbox.json(&format!("status prod --server {}", served.url)).exits(0);
    assert_eq!(run.rules("warning"), ["sync/no-status"]);
}
