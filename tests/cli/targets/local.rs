//! The `local` target: a store in a directory.

use std::process::Stdio;
use std::time::Duration;

use crate::support::*;

#[test]
fn the_demo_applies_and_then_shows_no_drift() {
    let (sandbox, demo) = (Sandbox::new(), repository("examples/demo"));
    sandbox.run(&format!("validate -f {demo} --deny warnings")).exits(0);
    sandbox.run(&format!("diff -f {demo}")).exits(1).says("25 to create");
    sandbox.run(&format!("apply -f {demo}")).exits(0).says("target: local, instance demo");
    sandbox.run(&format!("diff -f {demo} --prune all")).exits(0);
    sandbox.run("export demo --dir exported").exits(0);
    sandbox.run("diff -f exported --prune all").exits(0);
}

#[test]
fn validate_diff_and_a_declined_apply_change_nothing() {
    let sandbox = holding(&[app("a")]);
    let before = sandbox.tree(".argoplan");
    sandbox.write_json("in.json", &[app("b")]);
    sandbox.run("validate -f in.json").exits(0);
    sandbox.run("diff -f in.json --prune all").exits(1);
    sandbox.run("apply -f in.json --prune all --dry-run").exits(0).says("delete Application argocd/a");
    let mut session = at_prompt(&sandbox, "apply -f in.json --prune all", "Apply to local");
    session.send_line("n").unwrap();
    session.exp_string("Nothing was written").unwrap();
    assert_eq!(sandbox.tree(".argoplan"), before);

    let fresh = Sandbox::new();
    fresh.write_json("in.json", &[app("b")]).run("diff -f in.json").exits(1);
    assert!(!fresh.path(".argoplan").exists());
}

#[test]
fn apply_does_what_it_showed_or_stops() {
    let path = |path: &str| app("a").with("spec source path", path);
    let meanwhile =
        [(vec![path("hotfix")], "target/changed", "hotfix"), (vec![app("unrelated")], "Applied", "planned")];
    for (other, ending, kept) in meanwhile {
        let sandbox = holding(&[app("a")]);
        sandbox.write_json("in.json", &[path("planned")]).write_json("other.json", &other);
        let mut session = at_prompt(&sandbox, "apply -f in.json", "Apply to local");
        sandbox.run("apply -f other.json").exits(0);
        session.send_line("y").unwrap();
        session.exp_string(ending).unwrap();
        let items = sandbox.json("export").list("items");
        assert_eq!(items[0]["spec"]["source"]["path"], kept);
        assert!(items.iter().any(|item| item["metadata"]["name"] == other[0]["metadata"]["name"]));
    }
}

#[test]
fn an_object_made_after_the_plan_is_not_pruned_unseen() {
    let sandbox = holding(&[app("a"), app("old")]);
    sandbox.write_json("in.json", &[app("a")]).write_json("other.json", &[app("new")]);
    let mut session = at_prompt(&sandbox, "apply -f in.json --prune apps", "Apply to local");
    sandbox.run("apply -f other.json").exits(0);
    session.send_line("y").unwrap();
    session.exp_string("target/changed").unwrap();
    assert_eq!(stored(&sandbox).len(), 3);
}

#[test]
fn a_second_apply_writes_nothing() {
    let sandbox = holding(&[app("a"), repository_secret("repo", "hunter2"), policy("p"), binding("p", "p")]);
    let before = sandbox.tree(".argoplan");
    assert!(sandbox.json("apply -f before.json --prune all --wait").exits(0).changes().is_empty());
    assert_eq!(sandbox.tree(".argoplan"), before);
}

#[test]
fn any_error_means_no_write_at_all() {
    let sandbox = given(&[app("good"), app("bad").with("spec projekt", "x")]);
    assert_eq!(sandbox.json("apply -f in.json").exits(2).changes().len(), 2);
    assert!(stored(&sandbox).is_empty());
}

#[test]
fn concurrent_applies_lose_nothing() {
    let sandbox = Sandbox::new();
    let start = |index: usize| {
        sandbox.write_json(&format!("{index}.json"), &[app(&format!("app-{index}"))]);
        sandbox.command(&format!("apply -f {index}.json")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..12).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(stored(&sandbox).len(), 12);
}

#[test]
fn a_killed_apply_leaves_the_old_state_or_the_new_and_a_rerun_converges() {
    let many: Vec<Value> = (0..300).map(|index| app(&format!("app-{index}"))).collect();
    for delay in [0, 20, 60, 120, 200, 400] {
        let sandbox = holding(&[app("first")]);
        sandbox.write_json("in.json", &many);
        let mut child =
            sandbox.command("apply -f in.json -o json").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(delay));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!([1, 301].contains(&stored(&sandbox).len()));
        sandbox.run("apply -f in.json").exits(0);
        assert_eq!(stored(&sandbox).len(), 301);
    }
}

#[test]
fn the_sample_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    let sample = std::fs::read(repository("testdata/formats/store-v1/sample.instance.json")).unwrap();
    sandbox.write(".argoplan/sample.instance.json", sample);
    let manifests = repository("testdata/formats/store-v1/manifests.yaml");
    sandbox.run(&format!("diff -f {manifests} --prune all")).exits(0).says("5 unchanged");
    sandbox.write("rotated.yaml", std::fs::read_to_string(manifests).unwrap().replace("sample-password", "other"));
    sandbox.run("diff -f rotated.yaml").exits(1).says("data.password changes");
}

#[test]
fn a_damaged_or_newer_store_is_refused_and_left_alone() {
    let newer = json!({"format": 2, "shards": []}).to_string();
    for (content, message) in
        [(newer.as_str(), "upgrade argoplan"), ("{\"format\":1,\"gener", "is damaged"), ("", "is damaged")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(".argoplan/default.instance.json", content).write_json("in.json", &[app("a")]);
        sandbox.run("apply -f in.json").exits(2).says(message).says("default.instance.json");
        assert_eq!(sandbox.read(".argoplan/default.instance.json"), content);
    }
}

#[test]
fn instances_are_separate_and_stay_inside_the_store() {
    let sandbox = Sandbox::new();
    sandbox.write_json("in.json", &[app("a")]).run("apply ../up --target local:store -f in.json").exits(0);
    sandbox.run("diff other --target local:store -f in.json").exits(1);
    sandbox.run("export --target local:store").exits(2).says("../up");
    assert_eq!(sandbox.tree("").len(), 3);
}
