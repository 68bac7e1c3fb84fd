//! `apply --backup`.

use crate::support::*;

/// `run` runs a command on an empty instance of some target.
fn a_backup_restores_what_changed(sandbox: &Sandbox, run: impl Fn(&str) -> Run) {
    let values = |text: &str| app("web").with("spec source helm values", format!("password: {text}"));
    let in_old = app("old").with("spec project", "old");
    sandbox.write_json("before.json", &[project("old"), in_old, values("first"), app("same")]);
    run("apply -f before.json").exits(0);
    sandbox.write_json("in.json", &[values("second"), app("same"), app("new")]);
    run("apply -f in.json --prune apps,appprojs --backup backup")
        .exits(0)
        .says("Application")
        .says("new will be created");
    run("diff -f in.json --prune apps,appprojs").exits(0);

    let restored = run("apply -f backup -o json").exits(0);
    assert_eq!(restored.changes(), ["create AppProject old", "create Application old", "update Application web"]);
    run("diff -f before.json").exits(0);
}

#[test]
fn the_local_store_is_restored() {
    let sandbox = Sandbox::new();
    a_backup_restores_what_changed(&sandbox, |line| sandbox.run(line));
}

#[test]
fn akuity_is_restored() {
    let (_served, sandbox) = Served::with_sandbox("--instance prod");
    a_backup_restores_what_changed(&sandbox, |line| sandbox.run(&format!("{line} --name prod")));
}

#[test]
fn a_policy_is_restored_with_all_its_bindings_to_the_same_instance() {
    let sandbox = holding(&[instance("prod", json!({})), policy("p"), binding("a", "p"), binding("b", "p")]);
    sandbox.write_json("in.json", &[policy("p"), binding("a", "p"), binding("c", "p")]);
    assert!(sandbox.json("apply prod -f in.json --backup backup").exits(0).findings("backup/incomplete").is_empty());
    assert_eq!(sandbox.json("apply -f backup").exits(0).changes().len(), 2);
    sandbox.run("diff -f before.json --prune all").exits(0);
}

#[test]
fn a_backup_holds_no_secret_and_says_what_it_cannot_undo() {
    let named = |name: &str, password| repository_secret("kept", password).with("stringData name", name);
    let doomed = app("doomed").cascading();
    let settings = |data| argocd_cm(data);
    let sandbox =
        holding(&[named("old", "hunter2"), repository_secret("gone", "hunter2"), doomed, settings(json!({"a": "1"}))]);
    sandbox.write_json("in.json", &[named("new", "rotated"), settings(json!({"a": "2", "b": "2"}))]);
    let run = sandbox.json("apply -f in.json --prune all --allow prune/cascade --backup backup").exits(0);
    assert_eq!(run.rules("warning"), ["backup/incomplete"]);
    let notes = sandbox.read("backup/NOT-RESTORED.txt");
    for loss in [
        "old value of data.password in Secret argocd/kept",
        "secrets/gone.yaml.incomplete",
        "without their data",
        "gains data.b",
    ] {
        assert!(notes.contains(loss) && run.stdout.contains(loss), "{loss}: {notes}");
    }
    assert!(sandbox.tree("backup").iter().all(|(_, text)| !text.contains("hunter2") && !text.contains("aHVudGVyMg")));
    let restored = sandbox.json("apply -f backup").exits(0);
    assert_eq!(restored.changes(), ["update ConfigMap argocd-cm", "update Secret kept", "create Application doomed"]);
}

#[test]
fn nothing_is_applied_unless_the_backup_is_written() {
    let sandbox = holding(&[app("old")]);
    sandbox.write_json("in/web.json", &[app("web")]).write("used/earlier.yaml", "");
    std::os::unix::fs::symlink("nowhere/at/all", sandbox.path("link")).unwrap();
    for (directory, complaint) in
        [("used", "contains files"), ("used/../in/backup", "would read the backup"), ("link", "the backup failed")]
    {
        sandbox.run(&format!("apply -f in --prune apps --backup {directory}")).exits(2).says(complaint);
    }
    sandbox.run("apply -f in --prune apps --backup dry --dry-run").exits(0);
    assert!(!sandbox.path("dry").exists());
    assert_eq!(stored(&sandbox), ["Application old"]);
}

#[test]
fn a_backup_says_what_would_refuse_its_restore() {
    let sandbox = holding(&[app("forbidden")]);
    sandbox.write_json("in.json", &[policy("p"), binding("p", "p"), app("web")]).run("apply -f in.json").exits(0);
    sandbox
        .run("apply -f in.json --prune apps --backup backup")
        .exits(0)
        .says("a restore would stop with admission/denied");
    assert_eq!(sandbox.json("apply -f backup").exits(2).rules("error"), ["admission/denied"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_cluster_is_restored_from_a_backup() {
    let cluster = Cluster::new();
    a_backup_restores_what_changed(&cluster.sandbox, |line| cluster.run(line));

    cluster.on("apply --set team", &[labelled_argocd_cm(json!({"a": "1"}))]).exits(0);
    cluster.api.patch("configmaps/argocd-cm", "someone", json!({"data": {"accounts.bob": "login"}}));
    cluster
        .on("apply --set team --backup shared", &[labelled_argocd_cm(json!({"a": "2"}))])
        .exits(0)
        .says("--set team -f shared");
    cluster.run("apply --set team -f shared").exits(0);
    assert_eq!(cluster.api.get("configmaps/argocd-cm")["data"]["a"], "1");
    cluster.run("apply --set team -f in.json").exits(0);
    assert_eq!(cluster.api.get("configmaps/argocd-cm")["data"], json!({"a": "2", "accounts.bob": "login"}));
}
