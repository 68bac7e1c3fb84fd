//! Exports, and moving an instance between Akuity and a cluster.

use crate::support::*;

#[test]
#[ignore = "needs a cluster"]
fn an_export_holds_only_what_an_author_would_write() {
    let cluster = Cluster::new();
    let api = &cluster.api;
    cluster.kubectl("apply", &[project("p"), repository_secret("repo", "pw"), config_map("unrelated", json!({}))]);
    let mut on_pods = cluster.policy("true").with("metadata name", "pods");
    on_pods["spec"]["matchConstraints"]["resourceRules"][0] =
        json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    api.create("policies", &on_pods);
    cluster.converge("", &[app("web")]);
    api.patch("applications/web", "argocd-server", json!({"operation": {"sync": {"revision": "abc"}}}));
    api.report_health("web", "Degraded");
    api.create("applications", &app("child").owned_by_set("s"));

    let export =
        cluster.run("export -o json").exits(0).says("the export omits 1 Secret: repo").says("child").says("pods");
    let expected = [project("p"), app("web")].map(|manifest| manifest.with("metadata namespace", json!(api.namespace)));
    assert_eq!(export.list("items"), expected);

    api.patch("applications/web", "argocd-application-controller", json!({"operation": null}));
    api.report_health("web", "Healthy");
    assert_eq!(cluster.converge("--prune all", &expected).changes(), ["update AppProject p"]);
    let live = api.get("applications/web");
    assert_eq!((&live["status"]["health"]["status"], &live["operation"]), (&json!("Healthy"), &Value::Null));
}

#[test]
#[ignore = "needs a cluster"]
fn an_instance_moves_from_serve_to_a_cluster_and_back() {
    let cluster = Cluster::new();
    let (_server, akuity) = Served::with_sandbox("--instance prod --instance copy");
    let policy = [policy("moved"), binding("moved", "moved")];
    let files = [
        &policy[..],
        &[project("p"), app("web").self_healing(), app_set("s"), argocd_cm(json!({"exec.enabled": "true"}))],
    ];
    akuity.write_json("in.json", &files.concat()).run("apply prod -f in.json").exits(0);
    let export = |instance: &str| {
        let mut items = akuity.json(&format!("export {instance}")).exits(0).list("items");
        items.retain(|item| !["ArgoCD", "Cluster"].contains(&item["kind"].as_str().unwrap()));
        items
    };
    // Akuity's namespace is always `argocd`.
    let relocate = |mut items: Vec<Value>, namespace: &str| {
        let stated = items.iter_mut().filter_map(|item| item["metadata"].get_mut("namespace"));
        stated.for_each(|stated| *stated = json!(namespace));
        items
    };
    let mut moved = relocate(export("prod"), &cluster.api.namespace);
    assert!(moved.len() >= 6, "{moved:?}");
    for item in moved.iter_mut().filter(|item| item["kind"].as_str().unwrap().starts_with("Validating")) {
        *item = cluster.mark(item.clone());
    }
    cluster.converge("", &moved);

    akuity.write_json("back.json", &relocate(cluster.run("export -o json").exits(0).list("items"), "argocd"));
    akuity.run("diff prod -f back.json --prune apps,appsets,appprojs,admission-policies").exits(0);
    akuity.run("apply copy -f back.json").exits(0);
    akuity.write_json("prod.json", &export("prod"));
    akuity.run("diff copy -f prod.json --prune apps,appsets,appprojs,admission-policies").exits(0);
    assert_eq!(export("copy").len(), export("prod").len());
}
