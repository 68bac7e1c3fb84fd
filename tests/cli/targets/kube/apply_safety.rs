//! An apply writes only what it showed, and deletes only its own objects. A proxy records the requests.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::support::*;

fn proxied(files: &[Value]) -> (Cluster, Proxy) {
    let (cluster, proxy) = Cluster::behind_proxy();
    cluster.on("apply", files).exits(0);
    proxy.reset();
    (cluster, proxy)
}

#[test]
#[ignore = "needs a cluster"]
fn validate_diff_and_a_declined_apply_change_nothing() {
    let (cluster, proxy) = proxied(&[app("a"), app("b")]);
    let change = [app("a").self_healing(), app("c")];
    cluster.on("validate", &change).exits(0);
    assert_eq!(proxy.requests().len(), 0);
    cluster.on("diff --prune all", &change).exits(1);
    cluster.on("apply --prune all --dry-run", &change).exits(0);
    let mut terminal = at_prompt(&cluster.sandbox, &cluster.line("apply -f in.json --prune all"), "Apply to kube");
    terminal.send_line("n").unwrap();
    terminal.exp_string("Declined").unwrap();
    assert_eq!(proxy.writes(), [""; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn apply_does_what_it_showed_or_stops() {
    let (cluster, proxy) = proxied(&[app("web")]);
    let revision = || cluster.api.get("applications/web")["spec"]["source"]["targetRevision"].clone();
    for (round, moment) in [Request::is_dry_run, Request::is_write].into_iter().enumerate() {
        let wanted = format!("v{round}");
        proxy.race(&cluster.api, moment, move |api| api.report_health("web", ["Healthy", "Degraded"][round]));
        cluster.on("apply --force-conflicts", &[app("web").at_revision(&wanted)]).exits(0);
        assert_eq!(revision(), wanted);

        let hotfix = json!({"spec": {"source": {"targetRevision": "fix"}}});
        proxy.race(&cluster.api, moment, |api| api.patch("applications/web", "on-call", hotfix));
        let run = cluster.on("apply --force-conflicts", &[app("web").at_revision("next")]).exits(2);
        assert_eq!((run.rules("error"), revision()), (vec!["target/changed".to_owned()], json!("fix")));
    }
    proxy.race(&cluster.api, Request::is_write, |api| drop(api.create("applications", &app("new").self_healing())));
    cluster.on("apply", &[app("new")]).exits(2).says("someone created");
    proxy.race(&cluster.api, Request::is_write, |api| api.delete("applications/web"));
    cluster.on("apply", &[app("web").self_healing().at_revision("fix")]).exits(2).says("someone deleted");
    assert_eq!(cluster.api.names("applications"), ["new"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_second_apply_writes_nothing() {
    let (cluster, proxy) = proxied(&[app("a")]);
    let account = object("v1", "ServiceAccount", "bot");
    let bound = role_binding("/r", "/r", json!({"kind": "Group", "name": "g"}));
    let empty = app("a").with("spec syncPolicy", json!({"automated": null, "syncOptions": []}));
    let more = [
        repository_secret("repo", "pw"),
        labelled_argocd_cm(json!({"a": "1"})),
        project("p"),
        app_set("s"),
        empty,
        account,
    ];
    let files = cluster.guarded("true", &[&more[..], &[role("/r", &[]), bound]].concat());
    cluster.converge("", &files);
    proxy.reset();
    assert_eq!(cluster.on("apply --prune all", &files).exits(0).changes(), [""; 0]);
    assert!(proxy.requests().iter().all(|request| !request.is_write() && !request.is_dry_run()));
    assert_eq!(proxy.requests().iter().filter(|request| request.lists("applications")).count(), 1);
}

#[test]
#[ignore = "needs a cluster"]
fn nothing_is_deleted_without_prune_and_prunes_come_last() {
    let (cluster, proxy) = proxied(&[app("old"), project("old")]);
    cluster.on("apply", &[app("first")]).exits(0);
    assert_eq!(proxy.writes(), ["PATCH applications/first"]);
    proxy.reset();
    cluster.on("apply --prune all", &[app("first"), app("new"), project("new")]).exits(0);
    let order =
        ["PATCH appprojects/new", "PATCH applications/new", "DELETE applications/old", "DELETE appprojects/old"];
    assert_eq!(proxy.writes(), order);
    let before_any_write = proxy.requests().into_iter().take_while(|request| !request.is_write());
    assert_eq!(before_any_write.filter(Request::is_dry_run).count(), 4);
}

#[test]
#[ignore = "needs a cluster"]
fn a_broken_or_empty_input_never_prunes() {
    let (cluster, proxy) = proxied(&[app("a"), app("b")]);
    cluster
        .sandbox
        .write("empty/README", "")
        .write("broken/b.yaml", "kind: [")
        .write_json("broken/a.json", &[app("a")]);
    for folder in ["empty", "broken"] {
        cluster.run(&format!("apply --prune all -f {folder}")).exits(2);
    }
    assert_eq!(proxy.writes(), [""; 0]);
    for code in [403, 500] {
        proxy.hook(
            move |request| if request.lists("applications") { Fault::Refuse(code, "no".into()) } else { Fault::None },
        );
        cluster.on("apply --prune apps", &[project("p")]).exits(2);
        assert_eq!(proxy.writes(), [""; 0]);
    }
}

#[test]
#[ignore = "needs a cluster"]
fn only_our_objects_are_deleted() {
    let (cluster, proxy) = proxied(&[app("reborn")]);
    let api = &cluster.api;
    let labelled = |name, set: &str| app(name).with("metadata labels", json!({SET_LABEL: set}));
    let reborn = labelled("reborn", &api.namespace);
    api.create("applications", &app("unowned"));
    api.create("applications", &labelled("foreign", "another"));
    api.create_as("argoplan", "applications", &labelled("generated", &api.namespace).owned_by_set("s"));
    let recreate = move |api: &KubeApi| {
        api.delete("applications/reborn");
        api.create_as("argoplan", "applications", &reborn);
    };
    proxy.race(api, |request| request.is_write() && request.method == "DELETE", recreate);
    cluster.on("apply --prune all", &[project("p")]).exits(2).says("deleted and created again");
    assert_eq!(api.names("applications"), ["foreign", "generated", "reborn", "unowned"]);

    let cascade = json!({"metadata": {"finalizers": [CASCADE]}});
    proxy.race(api, Request::is_write, |api| api.patch("applications/reborn", "someone", cascade));
    assert_eq!(cluster.on("apply --prune all", &[project("p")]).exits(2).rules("error"), ["target/changed"]);
    api.patch("applications/reborn", "someone", json!({"metadata": {"finalizers": null}}));
    proxy.race(api, Request::is_write, |api| api.report_health("reborn", "Healthy"));
    cluster.on("apply --prune all", &[project("p")]).exits(0);
    assert_eq!(api.names("applications"), ["foreign", "generated", "unowned"]);
}

#[test]
#[ignore = "needs a cluster"]
fn secret_values_reach_no_output() {
    let (cluster, proxy) = proxied(&[app("a")]);
    let markers = ["old-marker-1", "new-marker-2", "url-marker-3"];
    let with_url =
        |password| app("web").with("spec source repoURL", format!("https://ci:{password}@git.example.com/a"));
    cluster.kubectl("apply", &[repository_secret("repo", markers[0]), with_url(markers[0])]);
    cluster.sandbox.write_json("in.json", &[repository_secret("repo", markers[1]), with_url(markers[2])]);
    let mut output = String::new();
    for line in ["diff -f in.json", "diff -f in.json -o json", "diff -f in.json -o markdown", "export", "status"] {
        output += &cluster.run(line).text();
    }
    proxy.hook(|request| if request.is_write() { Fault::Refuse(400, request.body.clone()) } else { Fault::None });
    output += &cluster.run("apply -f in.json").exits(2).says("/data").text();
    proxy.reset();
    output += &cluster.run("apply -f in.json").exits(0).says("data.password changes").text();
    for marker in markers {
        assert!(!output.contains(marker) && !output.contains(&BASE64_STANDARD.encode(marker)), "{output}");
    }
    assert_eq!(cluster.api.get("secrets/repo")["data"]["password"], BASE64_STANDARD.encode(markers[1]));
    assert_eq!(cluster.api.get("applications/web")["spec"], with_url(markers[2])["spec"]);
    // The placeholder stands for the live value, and is never stored.
    cluster.converge("", &[repository_secret("repo", "__REDACTED__").with("stringData name", "repo")]);
    assert_eq!(cluster.api.get("secrets/repo")["data"]["password"], BASE64_STANDARD.encode(markers[1]));
}
