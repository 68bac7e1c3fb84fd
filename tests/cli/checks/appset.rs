//! What a change does to the Applications of a set.

use crate::support::projects::*;

fn shops(names: &[&str]) -> Value {
    set("web-{{env}}", list("env", names))
}

fn live_child(name: &str) -> Value {
    let owner = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "shops", "uid": "1"});
    app(name)
        .with("metadata ownerReferences", json!([owner]))
        .with("metadata finalizers", json!(["resources-finalizer.argocd.argoproj.io"]))
}

#[test]
fn a_diff_shows_what_appears_changes_and_goes() {
    let after = shops(&["b", "c"]).with("spec template spec source path", "v2");
    let run = diff(&[project(), shops(&["a", "b"])], &[after]).exits(2);
    let summary = run.findings("appset/changes").remove(0);
    assert_eq!(summary["message"], "its controller will create web-c; update web-b; delete web-a");
    assert_eq!(summary["details"], json!([r#"web-b: spec.source.path "web" -> "v2""#]));
    assert_eq!(found(&run, "error"), ["prune/cascade shops"]);
}

#[test]
fn apply_needs_permission_to_delete_workloads() {
    let sandbox = given(&[project(), shops(&["a", "b"])]);
    sandbox.run("apply -f in.json").exits(0).says("create web-a and web-b");
    sandbox.write_json("in.json", &[shops(&["b"])]).run("apply -f in.json").exits(2).says("--allow prune/cascade");
    sandbox.run("apply -f in.json --allow prune/cascade").exits(0);
    sandbox.run("diff -f in.json").exits(0);
}

#[test]
fn a_delete_that_keeps_workloads_needs_none() {
    let keeping = |names| shops(names).with("spec syncPolicy preserveResourcesOnDeletion", true);
    diff(&[project(), keeping(&["a", "b"])], &[keeping(&["b"])]).exits(1).says("delete web-a");
    // The finalizer is still on an Application that leaves in the same change.
    diff(&[project(), shops(&["a", "b"])], &[keeping(&["b"])]).exits(2);
    let never_deleting = shops(&["b"]).with("spec syncPolicy applicationsSync", "create-update");
    diff(&[project(), shops(&["a", "b"])], &[never_deleting]).exits(1).never_says("delete web-a");
}

#[test]
fn relabelling_a_cluster_reaches_the_sets_that_select_it() {
    let production = set("web-{{name}}", json!({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}}));
    let run = diff(&[project(), production, cluster("eu", "prod")], &[cluster("eu", "dev")]).says("delete web-eu");
    assert_eq!(found(&run, "error"), ["prune/cascade shops"]);
}

#[test]
fn deletes_that_cannot_be_foreseen_are_a_warning() {
    let requests = |repo| set("pr-{{number}}", json!({"pullRequest": {"github": {"owner": "acme", "repo": repo}}}));
    let run = diff(&[project(), requests("a")], &[requests("b")]).exits(1).says("cannot tell which Applications");
    assert_eq!(found(&run, "warning"), ["appset/undetermined shops"]);
    diff(&[project(), requests("a"), live_child("pr-1")], &[shops(&["a"])]).exits(2).says("delete pr-1");
}

#[test]
fn a_directory_that_leaves_the_checkout_is_warned_of() {
    let directories =
        set("{{path}}", json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "*"}]}}));
    let sandbox = given(std::slice::from_ref(&directories));
    sandbox.write_json("base.json", &[project(), directories, live_child("web"), live_child("old")]);
    sandbox.write_json("repo/web/service.json", &[object("v1", "Service", "web")]);
    let run = sandbox.json(&format!("diff -f in.json --against base.json --repo {REPO}=repo")).exits(0);
    assert_eq!(found(&run.says("deployed: old"), "warning"), ["prune/cascade shops"]);
}

#[test]
fn a_sure_delete_is_guarded_where_the_rest_of_the_set_is_out_of_sight() {
    let requests = json!({"pullRequest": {"github": {"owner": "acme", "repo": "a"}}});
    let beside = |names| shops(names).with("spec generators", json!([list("env", names), requests]));
    diff(&[project(), beside(&["a", "b"]), live_child("web-b")], &[beside(&["a"])]).exits(2).says("deployed: web-b");

    let unsupported = |names| {
        let versioned = set("web-{{.env}}", list("env", names)).with("spec goTemplate", true);
        versioned.with("spec template metadata annotations new", "{{ semverCompare \">1\" \"2.0.0\" }}")
    };
    diff(&[project(), unsupported(&["a", "b"])], &[unsupported(&["a"])]).exits(2).says("deployed: web-b");

    let git = json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "*"}]}});
    let clusters = json!({"clusters": {"selector": {"matchLabels": {"env": "prod"}}}});
    let matrix = set("{{name}}-{{path}}", json!({"matrix": {"generators": [clusters, git]}}));
    let on =
        |name: &str| live_child(name).with("spec destination server", format!("https://{}.example.com", &name[..2]));
    let before = [project(), matrix, cluster("eu", "prod"), cluster("us", "prod"), on("eu-web"), on("us-web")];
    diff(&before, &[cluster("eu", "dev")]).exits(2).says("deployed: eu-web").never_says("us-web");
    diff(&before, &[cluster("ap", "prod")]).exits(1).never_says("cannot tell which");
}

#[test]
fn a_set_that_starts_to_delete_takes_its_orphans() {
    let keeping = shops(&["a"]).with("spec syncPolicy applicationsSync", "create-update");
    let before = [project(), keeping, live_child("web-a"), live_child("web-b")];
    diff(&before, &[shops(&["a"])]).exits(2).says("1 Application, which deletes everything that they deployed: web-b");
}

#[test]
fn a_new_directory_that_the_project_refuses_is_an_error_of_the_change() {
    let directories =
        set("{{path}}", json!({"git": {"repoURL": REPO, "revision": "HEAD", "directories": [{"path": "*"}]}}))
            .with("spec template spec destination namespace", "{{path}}");
    let sandbox = given(std::slice::from_ref(&directories));
    sandbox.write_json("base.json", &[project(), directories, live_child("shop")]);
    sandbox.write("repo/shop/a.txt", "").write("repo/depot/a.txt", "").write("repo/web/a.txt", "");
    let run = sandbox.json(&format!("diff -f in.json --against base.json --repo {REPO}=repo")).exits(2);
    assert_eq!(found(&run.says("create depot and web"), "error"), ["project/destination shops"; 2]);
}
