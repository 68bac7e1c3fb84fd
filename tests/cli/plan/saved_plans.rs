//! `diff --save-plan` and `apply --plan`.

use crate::support::*;

/// `run` runs a command on an empty instance of some target.
fn only_the_saved_plan_is_applied(sandbox: &Sandbox, run: impl Fn(&str) -> Run) {
    let apply = |manifests: &[Value]| {
        sandbox.write_json("other.json", manifests);
        run("apply -f other.json").exits(0);
    };
    let refused = |difference: &str| {
        let before = run("export").stdout;
        let refusal = run("apply -f in.json --prune apps --plan plan.json -o json").exits(2).says(difference);
        assert_eq!(refusal.rules("error"), ["target/changed"]);
        assert_eq!(run("export").stdout, before);
    };
    apply(&[app("web").at_revision("v1")]);
    sandbox.write_json("in.json", &[app("web").at_revision("v1")]);
    run("diff -f in.json --prune apps --save-plan plan.json").exits(0);
    run("apply -f in.json --prune apps --plan plan.json").exits(0);
    apply(&[app("arrived")]);
    refused("arrived: the saved plan does not delete it");

    sandbox.write_json("in.json", &[app("web").at_revision("v2")]);
    run("diff -f in.json --prune apps --save-plan plan.json").exits(1);
    sandbox.write_json("in.json", &[app("web").at_revision("v3")]);
    refused("web: it has changed in the input");
    sandbox.write_json("in.json", &[app("web").at_revision("v2")]);
    apply(&[app("arrived").at_revision("hotfix")]);
    refused("arrived: it has changed on the target");

    // What the plan leaves alone may change.
    apply(&[app("arrived"), project("unrelated")]);
    let applied = run("apply -f in.json --prune apps --plan plan.json -o json").exits(0);
    assert_eq!(applied.changes(), ["update Application web", "delete Application arrived"]);
    refused("the saved plan would update it, and this run would not");
}

#[test]
fn the_local_store_takes_only_the_saved_plan() {
    let sandbox = Sandbox::new();
    only_the_saved_plan_is_applied(&sandbox, |line| sandbox.run(line));
}

#[test]
fn akuity_takes_only_the_saved_plan() {
    let (_served, sandbox) = Served::with_sandbox("--instance prod");
    only_the_saved_plan_is_applied(&sandbox, |line| sandbox.run(&format!("{line} --name prod")));
}

#[test]
fn a_plan_is_for_one_target() {
    let sandbox = Sandbox::new();
    sandbox.write_json("in.json", &[app("web")]).run("diff -f in.json --target local:a --save-plan plan.json").exits(1);
    for other in ["--target local:b", "prod --target local:a"] {
        sandbox.run(&format!("apply {other} -f in.json --plan plan.json")).exits(2).says("it was saved for local");
    }
    sandbox.run("apply -f in.json --target local:./a/ --plan plan.json").exits(0);
}

#[test]
fn a_plan_says_which_secret_changes_and_nothing_about_its_value() {
    let manifests = |password: &str| {
        [
            repository_secret("repo", password),
            app("web").with("spec source helm values", format!("password: {password}")),
        ]
    };
    let sandbox = holding(&manifests("old"));
    let plan = |password| {
        sandbox.write_json("in.json", &manifests(password)).run("diff -f in.json --save-plan plan.json").exits(1);
        sandbox.read("plan.json")
    };
    assert_eq!(plan("hunter2"), plan("correct horse"));

    let renamed = |password| repository_secret("repo", password).with("stringData name", "new");
    sandbox.write_json("in.json", &[renamed("old")]).run("diff -f in.json --save-plan plan.json").exits(1);
    let run = sandbox.write_json("in.json", &[renamed("new")]).run("apply -f in.json --plan plan.json");
    run.exits(2).says("the saved plan does not say that data.password changes");
}

#[test]
fn a_plan_that_cannot_be_trusted_is_neither_written_nor_read() {
    let sandbox = Sandbox::new();
    sandbox.write_json("in/web.json", &[app("web")]).write_json("bad.json", &[app("web").with("spec typo", 1)]);
    sandbox.run("diff -f bad.json --save-plan plan.json").exits(2).says("not saved");
    sandbox.run("diff -f in --against in --save-plan plan.json").exits(2).says("needs a target");
    sandbox.run("apply -f in --plan plan.json").exits(2).says("cannot read the plan plan.json");
    sandbox.run("diff -f in --save-plan in/web.json").exits(2).says("would overwrite");
    sandbox.shell("ln -s bad.json link").run("diff -f in --save-plan link").exits(2).says("takes a plain file");

    sandbox.run("diff -f in --save-plan in/plan.json").exits(1);
    let plan = sandbox.read("in/plan.json");
    for (text, complaint) in [
        ("", "is not a valid saved plan"),
        (&plan[..plan.len() / 2], "is not a valid saved plan"),
        (&plan.replace("\"argoplanPlan\": 1", "\"argoplanPlan\": 2"), "upgrade argoplan"),
    ] {
        sandbox.write("plan.json", text).run("apply -f in --plan plan.json").exits(2).says(complaint);
    }
    assert!(stored(&sandbox).is_empty());
    sandbox.write("plan.json", format!("\u{feff}{}", plan.replace('\n', "\r\n")));
    assert!(sandbox.json("apply -f in --plan plan.json").exits(0).findings_beside_unseen().is_empty());
}

#[test]
fn the_sample_plan_of_format_1_is_applied() {
    let (sandbox, sample) = (Sandbox::new(), repository("testdata/formats/plan-v1"));
    sandbox.run(&format!("apply -f {sample}/before.yaml --target local:store")).exits(0);
    let store = sandbox.path("store").canonicalize().unwrap();
    let plan = std::fs::read_to_string(format!("{sample}/plan.json")).unwrap();
    sandbox.write("plan.json", plan.replace("/STORE", store.to_str().unwrap()));
    let run = sandbox.json(&format!("apply -f {sample}/after.yaml --target local:store --prune all --plan plan.json"));
    assert_eq!(run.exits(0).changes(), ["update Secret repo", "create Application new", "delete Application old"]);
}

#[test]
fn a_child_that_arrived_since_the_review_is_not_deleted_with_its_parent() {
    let parent = app("parent").cascading();
    let child = app("child").tracked_by("parent", "child");
    let sandbox = holding(&[parent, app("web")]);
    let flags = "-f in.json --prune apps --allow prune/cascade:parent";
    sandbox.write_json("in.json", &[app("web")]).run(&format!("diff {flags} --save-plan plan.json")).exits(1);
    let record = sandbox.read(".argoplan/default.instance.json");
    sandbox.write(
        ".argoplan/default.instance.json",
        record.replacen('\n', &format!("\n{},\n", json!({"manifest": child})), 1),
    );
    sandbox.run(&format!("apply {flags} --plan plan.json")).exits(2).says("argocd/child: Argo CD would delete it");
}

#[test]
#[ignore = "needs a cluster"]
fn a_cluster_takes_only_the_saved_plan() {
    let cluster = Cluster::new();
    only_the_saved_plan_is_applied(&cluster.sandbox, |line| cluster.run(line));

    cluster.on("diff --save-plan plan.json", &[app("web").at_revision("v9")]).exits(1);
    cluster.api.report_health("web", "Degraded");
    cluster
        .run("apply -f in.json --plan plan.json --set other --force-conflicts")
        .exits(2)
        .says("it was saved for kube");
    cluster.run("apply -f in.json --plan plan.json").exits(0);
}
