//! Project checks and `status` against `serve`.

use crate::support::*;

#[test]
fn a_parents_manifests_are_compared_with_the_live_children() {
    let root = parent_app("root");
    let (served, sandbox) =
        Served::holding("before.json", &json_stream(&[root.clone(), shop_project(), shop_app("web")]));
    sandbox.write_json("in.json", &[root]);
    let line = format!("diff prod --server {} -f in.json --rendered root=root.json", served.url);
    let diff = |children: &[Value]| sandbox.write_json("root.json", children).json(&line);
    diff(&[shop_project(), shop_app("web")]).exits(0);
    assert_eq!(diff(&[shop_project(), shop_app("web"), shop_chart("cache")]).found("error"), ["project/source cache"]);
    let moved =
        diff(&[shop_project().with("spec sourceRepos", json!([CHARTS])), shop_app("web")]).says("may now deploy from");
    assert_eq!(moved.found("error"), ["project/source web"]);
}

#[test]
fn narrowing_is_refused_and_a_missing_status_is_said() {
    let (served, sandbox) = Served::holding("before.json", &json_stream(&[shop_project(), shop_app("web")]));
    sandbox.write_json("in.json", &[shop_project().with("spec sourceRepos", json!([CHARTS]))]);
    let run = sandbox.json(&format!("apply prod --server {} -f in.json", served.url)).exits(2);
    assert_eq!(run.found("error"), ["project/source web"]);
    let run = sandbox.json(&format!("status prod --server {}", served.url)).exits(0);
    assert_eq!(run.rules("warning"), ["sync/no-status"]);
}
