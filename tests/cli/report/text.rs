//! Output that cannot be forged or lost, and that stays short.

use std::fs::File;

use crate::support::*;

#[test]
fn an_apply_whose_output_is_lost_says_what_it_wrote() {
    for format in ["text", "json", "markdown", "github"] {
        let sandbox = holding(&[app("old"), app("web")]);
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let line = format!("apply -f in.json --prune apps -o {format}");
        let run = Run::of(sandbox.write_json("in.json", &[app("web")]).command(&line).stdout(closed));
        run.exits(2).says("done       delete Application argocd/old").says("Applied: 1 deleted.");
    }
    if let Ok(full) = File::options().write(true).open("/dev/full") {
        let sandbox = Sandbox::new();
        let run = Run::of(sandbox.write_json("in.json", &[app("web")]).command("apply -f in.json").stdout(full));
        run.exits(2).says("cannot write the output").says("Applied: 1 created.");
    }
}

#[test]
fn a_newline_in_a_value_starts_no_line() {
    let forged = "x\nNo differences: forged";
    let condition = json!({"sync": {"status": forged}, "conditions": [{"type": "SyncError", "message": forged}]});
    let case = json!({"name": forged, "object": app("a"), "expect": {"allowed": false}});
    let manifests = [
        app("a").with("spec project", forged),
        app("b").with(&format!("spec {}", forged.replace(' ', "\u{a0}")), 1),
        app(forged).with("status", condition),
        app("c").with("spec source repoURL", forged).with("spec project", "narrow"),
        project("narrow").with("spec sourceRepos", json!([])),
        policy_test("suite", &[case]),
    ];
    let sandbox = Sandbox::new();
    sandbox.write_json(&format!("in/{forged}.json"), &manifests);
    for command in ["validate", "diff", "status", "test", "diff -o github", "diff -o markdown"] {
        let text = sandbox.run(&format!("{command} -f in")).says("forged").text();
        let is_forged = |line: &str| line.trim_start().starts_with("No differences");
        assert!(!text.lines().any(is_forged), "{command}:\n{text}");
    }
}

#[test]
fn a_run_with_errors_does_not_end_on_no_differences() {
    let sandbox = holding(&[app("web")]);
    sandbox.write_json("in/web.json", &[app("web")]).write("in/broken.yaml", "kind: [Application");
    for command in ["diff", "apply", "diff -o markdown", "diff -o github", "diff --against before.json"] {
        sandbox.run(&format!("{command} -f in")).exits(2).never_says("No differences").says("Stopped by errors");
    }
}

#[test]
fn repeated_findings_are_folded_and_json_keeps_them_all() {
    let same = (0..500).map(|index| app(&format!("a{index}")).with("spec syncPolcy", json!({})));
    let distinct = (0..500).map(|index| app(&format!("b{index}")).with(&format!("spec typo{index}"), 1));
    let sandbox = given(&same.chain(distinct).collect::<Vec<_>>());
    for format in ["text", "markdown"] {
        let run = sandbox.run(&format!("validate -f in.json -o {format}")).says("990 more errors").says("490 times");
        assert!(run.stdout.lines().count() < 150, "{}", run.stdout);
    }
    assert_eq!(sandbox.json("validate -f in.json").findings_beside_unseen().len(), 1000);
}

#[test]
fn updates_that_do_the_same_are_shown_once_and_every_delete_is_named() {
    let at = |index: usize, revision: &str| app(&format!("a{index}")).at_revision(revision);
    let sandbox = Sandbox::new();
    sandbox.write_json("base.json", &(0..200).map(|index| at(index, "v1")).collect::<Vec<_>>());
    sandbox.write_json(
        "in.json",
        &(0..100).map(|index| at(index, if index == 7 { "v3" } else { "v2" })).collect::<Vec<_>>(),
    );
    let line = "diff -f in.json --against base.json --prune apps";
    let text =
        sandbox.run(line).exits(1).says("the same change in 98 more").says("=== update Application argocd/a7\n").stdout;
    assert_eq!((text.matches("=== update").count(), text.matches("=== delete").count()), (2, 100));
    assert_eq!(sandbox.json(line).changes().len(), 200);
}
