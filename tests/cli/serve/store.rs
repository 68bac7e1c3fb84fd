//! The store under `serve`, and argoplan's own commands through it.

use std::time::Duration;

use super::{Api, INSTANCES};
use crate::support::*;

#[test]
fn concurrent_calls_and_local_applies_lose_nothing() {
    let api = &Api::new("");
    std::thread::scope(|scope| {
        for index in 0..24 {
            scope.spawn(move || {
                let name = format!("app-{index}");
                if index % 6 == 0 {
                    let line = format!("apply prod --target local:served -f {index}.json");
                    api.sandbox.write_json(&format!("{index}.json"), &[app(&name)]).run(&line).exits(0);
                } else {
                    api.apply(json!({"applications": [app(&name)]})).ok();
                }
                assert!(api.names("applications").contains(&name));
            });
        }
    });
    assert_eq!(api.names("applications").len(), 24);
    assert_eq!(api.instance("prod")["generation"], 25);
}

#[test]
fn a_killed_server_keeps_what_it_confirmed_and_no_half_of_the_rest() {
    let many: Vec<Value> = (0..300).map(|index| app(&format!("app-{index}"))).collect();
    let body = json!({"idType": "NAME", "applications": many, "pruneResourceTypes": [5]}).to_string();
    for delay in [0, 20, 60, 150] {
        let api = Api::new("");
        api.apply(json!({"applications": [app("first")]})).ok();
        let _call = api.send(&format!("POST {INSTANCES}/prod/apply"), "", &body);
        std::thread::sleep(Duration::from_millis(delay));
        api.sandbox.write("served/.argoplan-tmpKilled", "{\"format\":1,\"gener");
        let api = api.restart("");
        let names = api.names("applications");
        assert!(names == ["first"] || (names.len() == 300 && !names.contains(&"first".into())), "{names:?}");
        assert_eq!(api.sandbox.files("served"), ["lock", "prod.instance.json"]);
    }
}

#[test]
fn a_damaged_instance_is_never_taken_for_absent() {
    let api = Api::new("--instance other");
    let (route, other) = (api.by_id(), api.instance("other")["id"].take());
    api.sandbox.write("served/other.instance.json", "{\"format\":1,");
    api.get(&route).ok();
    api.get(&format!("{INSTANCES}/{}", other.as_str().unwrap())).fails(500, 15, "is damaged");
    api.apply_to("other", json!({"argocd": {"metadata": {"name": "other"}}})).fails(500, 15, "is damaged");
    assert_eq!(api.sandbox.read("served/other.instance.json"), "{\"format\":1,");
}

#[test]
fn the_sample_stores_of_format_1_are_served() {
    let sandbox = Sandbox::new();
    for name in ["sample.instance.json", "served.instance.json"] {
        let sample = std::fs::read(repository(&format!("testdata/formats/store-v1/{name}"))).unwrap();
        sandbox.write(&format!("served/{name}"), sample);
    }
    let api = Api::start(sandbox, "");
    assert_eq!(api.instance("served")["id"], "k3v9q2m7x1c8d4ab");
    assert_eq!(api.get("/api/v1/orgs/org/workspaces").ok()["workspaces"][1]["name"], "blue");
    let export = api.get(&format!("{INSTANCES}/{}/export", api.instance("sample")["id"].as_str().unwrap())).ok();
    assert_eq!(names(&export["applications"]), ["web"]);
}

#[test]
fn the_demo_shows_no_drift_through_serve_or_in_its_store() {
    let ((_server, sandbox), demo) = (Served::with_sandbox("--reconcile-delay 100ms"), repository("examples/demo"));
    sandbox.run(&format!("apply -f {demo} --wait")).exits(0);
    sandbox.run(&format!("diff -f {demo}")).exits(0);
    sandbox.run(&format!("diff -f {demo} --target local:served --prune all")).exits(0);
    sandbox.run("export demo --dir exported").exits(0);
    sandbox.run("diff -f exported --prune all --allow prune/unseen").exits(0);
}

#[test]
fn one_instance_is_served_without_loading_the_others() {
    let api = Api::new("--instance other");
    // Only the first line, which has the id and the workspace, can be read.
    let head = api.sandbox.read("served/other.instance.json").lines().next().unwrap().to_owned();
    api.sandbox.write("served/other.instance.json", format!("{head}\nnot JSON"));
    api.get("/api/v1/orgs/org/workspaces").ok();
    api.get(&api.by_id()).ok();
    api.get(&format!("{INSTANCES}/unknown-id")).fails(404, 5, "not found");
    api.get(&format!("{INSTANCES}/other?idType=NAME")).fails(500, 15, "is damaged");
}
