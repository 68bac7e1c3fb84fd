//! Which objects belong to a `--set`: pruning them, and taking them over from others.

use crate::support::*;

#[test]
#[ignore = "needs a cluster"]
fn a_prune_is_shown_by_diff_and_reaches_every_kind() {
    let cluster = Cluster::new();
    let role = role("/reader", &[rule("-", "pods", "get")]);
    let account = object("v1", "ServiceAccount", "bot");
    cluster.converge("", &cluster.guarded("true", &[app("a"), app("b"), app_set("s"), project("p"), role, account]));
    let files = [app("a")];
    // The label is no difference, with or without --prune.
    assert_eq!(cluster.on("diff", &files).exits(0).changes(), [""; 0]);
    let shown = cluster.on("diff --prune all", &files).exits(1).changes();
    assert_eq!(shown.len(), 7);
    assert_eq!(cluster.converge("--prune all", &files).changes(), shown);
    assert_eq!(cluster.api.contents().len(), 1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_cascading_prune_must_be_allowed_and_cannot_be_reverted() {
    let cluster = Cluster::new();
    let files = [app("a"), app("b").cascading()];
    cluster.converge("", &files);
    assert_eq!(cluster.on("apply --prune apps", &files[..1]).exits(2).rules("error"), ["prune/cascade"]);
    cluster.on("apply --prune apps --allow prune/cascade", &files[..1]).exits(0);
    assert_eq!(cluster.on("apply", &files).exits(2).rules("error"), ["kube/terminating"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_project_outlives_the_applications_that_argo_cd_is_still_deleting() {
    let cluster = Cluster::new();
    let web = app("web").cascading().with("spec project", "shop");
    cluster.converge("", &[web, project("shop")]);
    let prune = "apply --prune all --allow prune/cascade --timeout 1s";
    assert_eq!(cluster.on(prune, &[app("a")]).exits(2).rules("error"), ["kube/not-in-force"]);
    assert_eq!(cluster.api.names("appprojects"), ["shop"]);
    cluster.api.patch("applications/web", "argocd-application-controller", json!({"metadata": {"finalizers": null}}));
    assert_eq!(cluster.on(prune, &[app("a")]).exits(0).changes(), ["delete AppProject shop"]);
}

#[test]
#[ignore = "needs a cluster"]
fn two_sets_share_an_instance() {
    let cluster = Cluster::new();
    cluster.on("apply --set one", &[app("a")]).exits(0);
    cluster.on("apply --set two --prune all", &[app("b")]).exits(0);
    assert_eq!(cluster.api.names("applications"), ["a", "b"]);
    let both = [app("a"), app("b")];
    assert_eq!(cluster.on("apply --set two", &both).exits(2).rules("error"), ["kube/other-set"]);
    cluster.on("apply --set two --force-conflicts", &both).exits(0).says("from set `one`");
    assert_eq!(cluster.api.get("applications/a")["metadata"]["labels"], json!({SET_LABEL: "two"}));
}

#[test]
#[ignore = "needs a cluster"]
fn two_instances_do_not_prune_each_others_policies() {
    let mut cluster = Cluster::new();
    let other = cluster.neighbour("other").namespace;
    cluster.converge("", &cluster.guarded("true", &[]));
    cluster
        .sandbox
        .write_json("other.json", &[app("a")])
        .run(&format!("apply -f other.json --prune all -n {other}"))
        .exits(0);
    assert_eq!(cluster.api.names("policies"), ["guard"]);
}

#[test]
#[ignore = "needs a cluster"]
fn the_first_format_of_the_label_is_still_ours() {
    let cluster = Cluster::new();
    let sample = std::fs::read_to_string(repository("testdata/formats/set-label-v1.json")).unwrap();
    cluster.api.create_as("argoplan", "applications", &serde_json::from_str(&sample).unwrap());
    let run = cluster.on("apply --set platform --prune apps", &[project("p")]).exits(0);
    assert_eq!(run.changes(), ["create AppProject p", "delete Application web"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_takeover_from_kubectl_is_shown_and_leaves_nothing_stale() {
    let cluster = Cluster::new();
    let metadata = json!({"name": "web", "labels": {"old": "1", "kept": "1"}, "finalizers": [CASCADE]});
    let old = app("web").self_healing().at_revision("v1").with("metadata", metadata);
    let old_secret = repository_secret("repo", "old-password").with("stringData sshPrivateKey", "old-key");
    for verb in ["apply", "apply --server-side", "create"] {
        cluster.kubectl(verb, &[old.clone(), old_secret.clone(), project("same")]);
        cluster.api.report_health("web", "Healthy");
        let web = app("web").at_revision("v2").with("metadata labels kept", "1");
        let files = [web.clone(), repository_secret("repo", "new-password"), project("same")];
        cluster.sandbox.write_json("in.json", &files);
        let diff = cluster.run("diff -f in.json").exits(1).says("takes it over from kubectl").says("3 to update");
        diff.says("-    old: ").says("-  sshPrivateKey: ").never_says("-password").never_says("old-key");
        cluster.converge("", &files);
        let live = cluster.api.get("applications/web");
        assert_eq!((&live["spec"], &live["status"]["health"]["status"]), (&web["spec"], &json!("Healthy")));
        let secret = cluster.api.get("secrets/repo");
        assert_eq!(secret["data"].as_object().unwrap().keys().collect::<Vec<_>>(), ["password", "url"]);
        for object in [live, secret, cluster.api.get("appprojects/same")] {
            assert!(
                !object.to_string().contains("kubectl") && !object.to_string().contains(CASCADE),
                "{verb}: {object}"
            );
        }
        // What was kubectl's is now ours to drop.
        cluster.converge("", &[app("web")]);
        assert_eq!(
            cluster.api.get("applications/web")["metadata"]["labels"],
            json!({SET_LABEL: cluster.api.namespace})
        );
        cluster.api.clear();
    }
}

#[test]
#[ignore = "needs a cluster"]
fn an_application_made_in_the_ui_is_adopted_and_then_follows_the_files() {
    let cluster = Cluster::new();
    cluster.api.create("applications", &app("web").self_healing().at_revision("v1"));
    cluster.on("apply", &[app("web").self_healing().at_revision("v2")]).exits(2).says("`someone` made to");
    cluster.converge("", &[app("web").self_healing().at_revision("v1")]);
    let edited = [app("web").at_revision("v2")];
    cluster.converge("", &edited);
    assert_eq!(cluster.api.get("applications/web")["spec"], edited[0]["spec"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_copy_that_kept_our_label_is_not_pruned() {
    let cluster = Cluster::new();
    cluster.converge("", &[app("web")]);
    let labels = cluster.api.get("applications/web")["metadata"]["labels"].clone();
    cluster.kubectl("create", &[app("copy").with("metadata labels", labels)]);
    cluster.on("apply --prune all", &[app("web")]).exits(0).says("argoplan did not apply it");
    assert_eq!(cluster.api.names("applications"), ["copy", "web"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_prune_reaches_the_namespaces_that_a_project_accepts() {
    let mut cluster = Cluster::new();
    let team = cluster.neighbour("team");
    let accepting = project("default").with("spec sourceNamespaces", json!([team.namespace]));
    cluster.converge("", &[accepting.clone(), app("web").with("metadata namespace", json!(team.namespace))]);
    assert_eq!(cluster.converge("--prune apps", &[accepting]).changes(), ["delete Application web"]);
}

#[test]
#[ignore = "needs a cluster"]
fn deleting_a_policy_that_an_application_deploys_says_that_it_comes_back() {
    let cluster = Cluster::new();
    cluster.api.create("applications", &app("root").self_healing());
    let id = "root:admissionregistration.k8s.io/ValidatingAdmissionPolicy:argocd/guard";
    cluster.converge("", &cluster.guarded("true", &[]));
    let mark = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": id}}});
    cluster.api.patch("policies/guard", "argocd-controller", mark);
    cluster.run("diff -f in.json").exits(0).never_says("target/reverted");
    cluster.run("policy delete guard --dry-run").says("guard will be created again by Application");
}
