//! Argo CD's rewrites of a list are no conflict, and a person's edits are. Patches stand in for Argo CD here;
//! `end_to_end::conflicts` has the real one.

use crate::support::*;

const CONTROLLER: &str = "argocd-application-controller";
const RECORD: &str = "argoplan/applied.v1";

fn ignoring(kinds: &str) -> Value {
    let entries: Value = kinds.split(' ').map(|kind| json!({"group": "", "kind": kind})).collect();
    app("web").with("spec ignoreDifferences", entries)
}

/// Writes the list without its zero values.
fn rewrite(api: &KubeApi, manager: &str, kinds: &str) {
    let entries: Value = kinds.split(' ').map(|kind| json!({"kind": kind})).collect();
    api.patch("applications/web", manager, json!({"spec": {"ignoreDifferences": entries}}));
}

#[test]
#[ignore = "needs a cluster"]
fn a_rewritten_list_can_be_edited_and_removed_but_an_edited_one_conflicts() {
    let cluster = Cluster::new();
    for manager in [CONTROLLER, "argocd-server"] {
        cluster.converge("", &[ignoring("A B")]);
        rewrite(&cluster.api, manager, "A B");
        assert_eq!(cluster.on("diff", &[ignoring("A B")]).exits(0).changes(), [""; 0]);
        cluster.converge("", &[ignoring("B")]).never_says("kube/conflict");

        rewrite(&cluster.api, manager, "B Hotfix");
        for files in [ignoring("B"), ignoring("B C"), app("web")] {
            assert_eq!(cluster.on("apply", &[files]).exits(2).rules("error"), ["kube/conflict"]);
        }
        // Once the files have the hotfix, an apply records it and leaves the spec as it is.
        let spec = cluster.api.get("applications/web")["spec"].clone();
        assert_eq!(cluster.converge("", &[ignoring("B Hotfix")]).changes(), ["write Application web"]);
        assert_eq!(cluster.api.get("applications/web")["spec"], spec);
        cluster.converge("", &[app("web")]);
        let live = cluster.api.get("applications/web");
        assert_eq!((&live["spec"], &live["metadata"]["annotations"]), (&app("web")["spec"], &Value::Null));
    }
    // Without a record, a list that the files lack is somebody's addition.
    rewrite(&cluster.api, CONTROLLER, "Hotfix");
    cluster.on("apply", &[app("web")]).exits(2).says("kube/conflict");
}

#[test]
#[ignore = "needs a cluster"]
fn a_rewrite_between_plan_and_write_does_not_stop_the_apply_but_an_edit_does() {
    let (cluster, proxy) = Cluster::behind_proxy();
    cluster.converge("", &[ignoring("A")]);
    cluster.on("diff --save-plan plan.json", &[ignoring("A B")]).exits(1);
    rewrite(&cluster.api, CONTROLLER, "A");
    cluster.on("apply --plan plan.json", &[ignoring("A B")]).exits(0);

    proxy.race(&cluster.api, Request::is_write, |api| rewrite(api, CONTROLLER, "A B"));
    cluster.on("apply", &[ignoring("A C")]).exits(0);
    proxy.race(&cluster.api, Request::is_write, |api| rewrite(api, CONTROLLER, "Hotfix C"));
    assert_eq!(cluster.on("apply", &[ignoring("A D")]).exits(2).rules("error"), ["target/changed"]);

    let team = |role: Value| [project("p").with("spec roles", json!([role, {"name": "other"}]))];
    let issued = |ids: &[i64]| Value::from_iter(ids.iter().map(|id| json!({"iat": id, "id": id.to_string()})));
    let issue = move |api: &KubeApi, ids: &[i64]| {
        let roles = json!([{"name": "ci", "jwtTokens": issued(ids)}, {"name": "other"}]);
        api.patch("appprojects/p", "argocd-server", json!({"spec": {"roles": roles}}));
    };
    cluster.converge("", &team(json!({"name": "ci"})));
    let edited = team(json!({"name": "ci", "description": "new"}));
    cluster.on("diff --save-plan plan.json", &edited).exits(1);
    issue(&cluster.api, &[1, 2]);
    proxy.race(&cluster.api, Request::is_write, move |api| issue(api, &[2, 3]));
    cluster.on("apply --plan plan.json", &edited).exits(0);
    let role = &cluster.api.get("appprojects/p")["spec"]["roles"][0];
    assert_eq!(*role, json!({"name": "ci", "description": "new", "jwtTokens": issued(&[2, 3])}));
}

#[test]
#[ignore = "needs a cluster"]
fn the_record_says_nothing_of_a_credential_and_so_does_not_vouch_for_one() {
    let cluster = Cluster::new();
    let in_parameter = |password: &str| json!({"repoURL": "https://git.example.com/a.git", "path": "a", "helm": {"parameters": [{"name": "db.password", "value": password}]}});
    let in_url =
        |password: &str| json!({"repoURL": format!("https://bot:{password}@git.example.com/a.git"), "path": "a"});
    for source in [&in_parameter as &dyn Fn(&str) -> Value, &in_url] {
        let web = |password, path: &str| {
            let sources = json!([source(password).with("path", path)]);
            [app("web").with("spec source", Value::Null).with("spec sources", sources).allowing("secret/inline")]
        };
        let record = |password| {
            cluster.converge("--force-conflicts", &web(password, "a"));
            cluster.api.get("applications/web")["metadata"]["annotations"][RECORD].as_str().unwrap().to_owned()
        };
        assert_eq!(record("Zx81kQp0aa"), record("Yw72jRo9bb"));
        let set = |password, manager| {
            let sources = json!([source(password).with("chart", "")]);
            cluster.api.patch("applications/web", manager, json!({"spec": {"sources": sources}}));
        };
        set("Hotfix55cc", "argocd-server");
        cluster.on("apply", &web("Yw72jRo9bb", "b")).exits(2).says("no record of credentials").never_says("Hotfix55cc");
        set("Yw72jRo9bb", CONTROLLER);
        cluster.converge("", &web("Yw72jRo9bb", "b"));
    }
}

#[test]
#[ignore = "needs a cluster"]
fn the_first_format_of_the_record_still_vouches_for_a_list() {
    let cluster = Cluster::new();
    let sample = std::fs::read_to_string(repository("testdata/formats/applied-v1.json")).unwrap();
    let sample: Value = serde_json::from_str(&sample).unwrap();
    cluster.kubectl("apply --server-side --field-manager argoplan", std::slice::from_ref(&sample));
    let rewritten = json!({"spec": {"ignoreDifferences": [{"kind": "Service", "jsonPointers": ["/spec/ports"]}]}});
    cluster.api.patch("applications/web", "argocd-server", rewritten);
    cluster.run("export").exits(0).says("/spec/ports").never_says(RECORD);
    let edited = sample.with("spec ignoreDifferences", json!([{"kind": "Secret"}]));
    assert_eq!(cluster.on("apply --set platform", &[edited]).exits(0).changes(), ["update Application web"]);
}

#[test]
#[ignore = "needs a cluster"]
fn without_a_record_only_the_controller_is_trusted() {
    let cluster = Cluster::new();
    let apply_unrecorded = |manager| {
        cluster.converge("--force-conflicts", &[ignoring("A")]);
        cluster.api.patch("applications/web", "test", json!({"metadata": {"annotations": {RECORD: null}}}));
        rewrite(&cluster.api, manager, "A");
    };
    apply_unrecorded(CONTROLLER);
    assert_eq!(cluster.on("apply", &[ignoring("B")]).exits(0).messages("kube/conflict").len(), 1);
    apply_unrecorded("argocd-server");
    cluster.on("apply", &[ignoring("B")]).exits(2).says("no earlier apply recorded the list");
    assert_eq!(cluster.converge("", &[ignoring("A")]).changes(), ["write Application web"]);
    cluster.converge("", &[ignoring("B")]);

    // kubectl keeps a record of its own.
    for (kinds, code) in [("A Hotfix", 2), ("A", 0)] {
        cluster.api.delete("applications/web");
        cluster.kubectl("apply", &[ignoring("A")]);
        rewrite(&cluster.api, "argocd-server", kinds);
        cluster.on("apply", &[ignoring("B")]).exits(code);
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_rollback_that_restores_the_earlier_record_too_is_a_conflict() {
    let cluster = Cluster::new();
    cluster.converge("", &[ignoring("A")]);
    let dump = cluster.api.get("applications/web");
    cluster.converge("", &[ignoring("B")]);
    let restored = json!({"metadata": {"annotations": dump["metadata"]["annotations"]}, "spec": dump["spec"]});
    cluster.api.patch("applications/web", "kubectl-client-side-apply", restored);
    assert_eq!(cluster.on("apply", &[ignoring("B")]).exits(2).rules("error"), ["kube/conflict"]);
    rewrite(&cluster.api, CONTROLLER, "A");
    assert_eq!(cluster.on("apply", &[ignoring("B")]).exits(2).rules("error"), ["kube/conflict"]);

    // Files that take over the rollback make the record argoplan's again.
    cluster.converge("", &[ignoring("A")]);
    cluster.converge("", &[ignoring("C")]).never_says("kube/conflict");
}
