//! Applies between Argo CD's own writes: which of those are conflicts, and which applies Argo CD reverts.

use crate::support::*;

fn on(argo: &ArgoCd, line: &str, manifests: &[Value]) -> Run {
    argo.sandbox.write_json("in.json", manifests).json(&format!("{line} -f in.json"))
}

/// Applies without a conflict, and finds no difference afterwards.
#[track_caller]
fn converge(argo: &ArgoCd, manifests: &[Value]) {
    on(argo, "diff", manifests).exits(1).never_says("kube/conflict");
    on(argo, "apply --yes", manifests).exits(0).never_says("kube/conflict");
    assert_no_drift(argo, manifests);
}

#[track_caller]
fn assert_no_drift(argo: &ArgoCd, manifests: &[Value]) {
    assert_eq!(on(argo, "diff", manifests).exits(0).changes(), [""; 0]);
}

#[track_caller]
fn assert_conflict(argo: &ArgoCd, manifest: &Value) {
    assert_eq!(on(argo, "apply --yes", std::slice::from_ref(manifest)).exits(2).rules("error"), ["kube/conflict"]);
}

/// The managers of a field of `spec`.
fn managers(live: &Value, field: &str) -> Vec<String> {
    let pointer = format!("/fieldsV1/f:spec/f:{}", field.replace(' ', "/f:"));
    let entries = live["metadata"]["managedFields"].as_array().unwrap().iter();
    entries
        .filter(|entry| entry.pointer(&pointer).is_some())
        .map(|entry| entry["manager"].as_str().unwrap().into())
        .collect()
}

fn publish_sources(argo: &ArgoCd) -> String {
    let sandbox = &argo.sandbox;
    sandbox.write_json("repo/one/m.json", &[config_map("one", json!({"a": "b"}))]);
    sandbox.write_json("repo/two/m.json", &[config_map("two", json!({"a": "b"}))]);
    sandbox.write("repo/chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    sandbox.write("repo/chart/templates/m.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n");
    argo.publish("repo")
}

/// Applications that each have a zero value in a list, with the path of that list. `word` is another value in it.
fn with_zero_values(url: &str, word: &str) -> [(Value, &'static str); 4] {
    let automated = |name, path| lab_app(name, url, path).with("spec syncPolicy automated", json!({"prune": true}));
    let multiple = |name, first: Value| {
        let second = json!({"repoURL": url, "targetRevision": "refs/heads/main", "path": "two", "name": word});
        let sources = json!([first.with("repoURL", url).with("targetRevision", "main"), second]);
        automated(name, "").with("spec source", Value::Null).with("spec sources", sources)
    };
    let parameters = json!([{"name": "a", "value": word, "forceString": false}, {"name": "e", "value": ""}]);
    let ignored = json!([{"group": "", "kind": "ConfigMap", "jsonPointers": [format!("/data/{word}")]}]);
    [
        (automated("ignore", "one").with("spec ignoreDifferences", ignored), "ignoreDifferences"),
        (automated("params", "chart").with("spec source helm parameters", parameters), "source helm parameters"),
        (multiple("directory", json!({"path": "one", "directory": {"recurse": false}})), "sources"),
        (multiple("helm", json!({"path": "chart", "helm": {"releaseName": "w", "skipCrds": false}})), "sources"),
    ]
}

fn applications_are_rewritten(argo: &ArgoCd, url: &str) {
    let files = |word| with_zero_values(url, word).map(|(application, _)| application);
    converge(argo, &files("first"));
    for (application, list) in with_zero_values(url, "first") {
        let live = argo.refresh_until(application["metadata"]["name"].as_str().unwrap(), is_synced);
        assert_eq!(managers(&live, list), ["argocd-application-controller"]);
    }
    assert_no_drift(argo, &files("first"));
    converge(argo, &files("second"));

    // The controller normalises this one without a sync.
    let manual = |word| {
        with_zero_values(url, word)[1]
            .0
            .clone()
            .with("metadata name", "manual")
            .with("spec destination namespace", "manual")
            .with("spec syncPolicy automated", Value::Null)
    };
    let idle = lab_app("idle", url, "one").with("spec project", "").with("spec syncPolicy", json!({}));
    let idle = idle.with("spec source kustomize", json!({"forceCommonLabels": true}));
    converge(argo, &[manual("first"), idle.clone(), project("other")]);
    let live = argo.wait_for("applications/idle", |live| live["spec"]["project"] == "default");
    assert_eq!(live["spec"]["source"].get("kustomize"), None);
    assert_no_drift(argo, std::slice::from_ref(&idle));
    converge(argo, &[idle.with("spec project", "other")]);

    argo.argocd("app sync manual").exits(0);
    assert_eq!(managers(&argo.api.get("applications/manual"), "source helm parameters"), ["argocd-server"]);
    converge(argo, &[manual("second")]);
    // An edit of another field takes the list along, and only that field conflicts.
    argo.argocd("app set manual --revision refs/heads/main").exits(0);
    on(argo, "apply --yes", &[manual("third")])
        .exits(2)
        .says("spec.source.targetRevision")
        .never_says("helm.parameters");
    let manual = |word| manual(word).at_revision("refs/heads/main");
    converge(argo, &[manual("third")]);
    argo.argocd("app set manual -p a=hotfix").exits(0);
    assert_conflict(argo, &manual("third"));
    assert_conflict(argo, &manual("fourth"));

    // A sync hides who made an edit before it.
    on(argo, "apply --yes --force-conflicts", &[manual("third")]).exits(0);
    argo.api.patch(
        "applications/manual",
        "kubectl-edit",
        json!({"spec": {"source": manual("hotfix")["spec"]["source"]}}),
    );
    argo.argocd("app sync manual").exits(0);
    assert_eq!(managers(&argo.api.get("applications/manual"), "source helm parameters"), ["argocd-server"]);
    assert_conflict(argo, &manual("fourth"));

    on(argo, "apply --yes --force-conflicts", &[manual("third")]).exits(0);
    argo.argocd("app sync manual").exits(0);
    converge(argo, &[manual("third").with("spec source helm", Value::Null)]);
    assert_eq!(argo.api.get("applications/manual")["spec"]["source"].get("helm"), None);
}

fn a_set_is_rewritten(argo: &ArgoCd, url: &str) {
    let set = |names| app_set_of("fleet", list_generator("name", names), &lab_app("{{name}}", url, "one"));
    converge(argo, &[set(&["a"])]);
    argo.refresh_set("fleet");
    argo.wait_for("applicationsets/fleet", |live| managers(live, "generators") == ["argocd-applicationset-controller"]);
    assert_no_drift(argo, &[set(&["a"])]);
    converge(argo, &[set(&["a", "b"])]);
}

fn a_project_gets_tokens(argo: &ArgoCd) {
    let team = |word: &str| {
        let role =
            json!({"name": "ci", "description": word, "policies": ["p,proj:team:ci,applications,get,team/*,allow"]});
        let window = json!({"kind": "allow", "schedule": "* * * * *", "duration": "2h", "applications": [word], "manualSync": false});
        let team = project("team").with("spec roles", json!([role])).with("spec syncWindows", json!([window]));
        team.with("spec orphanedResources warn", false).with("spec permitOnlyProjectScopedClusters", false)
    };
    let tokens = || argo.api.get("appprojects/team")["spec"]["roles"][0]["jwtTokens"].clone();
    converge(argo, &[team("first")]);
    argo.argocd("proj role create-token team ci --id kept").exits(0);
    let live = argo.api.get("appprojects/team");
    assert_eq!([managers(&live, "roles"), managers(&live, "syncWindows")], [["argocd-server"]; 2]);
    let issued = tokens();
    assert_no_drift(argo, &[team("first")]);
    converge(argo, &[team("second")]);
    assert_eq!((tokens(), &issued[0]["id"]), (issued.clone(), &json!("kept")));

    // An update through the server also respells the policies.
    argo.argocd("proj set team --description hotfix").exits(0);
    let team = |word| team(word).with("spec description", "hotfix");
    assert_no_drift(argo, &[team("second")]);
    converge(argo, &[team("third")]);

    // A token that is taken out of the spec comes back, so argoplan does not offer that as a way to revoke it.
    let listing = |tokens: Value| {
        let role = team("third")["spec"]["roles"][0].clone().with("jwtTokens", tokens);
        team("third").with("spec roles", json!([role]))
    };
    assert_eq!(on(argo, "diff", &[listing(json!([]))]).exits(0).flagged_by("kube/token-kept"), ["team"]);
    argo.api.patch("appprojects/team", "kubectl-edit", json!({"spec": {"roles": team("third")["spec"]["roles"]}}));
    argo.argocd("proj set team --description hotfix").exits(0);
    assert_eq!(tokens(), issued);

    argo.argocd(&format!("proj role delete-token team ci {}", issued[0]["iat"])).exits(0);
    assert_conflict(argo, &listing(issued));
    converge(argo, &[team("fourth")]);
    assert_eq!(tokens(), Value::Null);

    argo.argocd("proj role add-group team ci on-call").exits(0);
    argo.argocd("proj role create-token team ci").exits(0);
    assert_conflict(argo, &team("fifth"));
}

#[test]
#[ignore = "needs Argo CD"]
fn argo_cds_rewrites_are_no_conflict_and_no_drift_but_a_persons_edit_is() {
    let argo = ArgoCd::start();
    let url = publish_sources(&argo);
    applications_are_rewritten(&argo, &url);
    a_set_is_rewritten(&argo, &url);
    a_project_gets_tokens(&argo);
}

#[test]
#[ignore = "needs Argo CD"]
fn what_a_parent_or_a_set_reverts_is_predicted() {
    let argo = ArgoCd::start();
    let url = publish_sources(&argo);
    let child = |name: &str| lab_app(name, &url, "one").with("metadata namespace", "argocd");
    let parents = ["healing", "server-side", "manual", "ignoring", "respecting"];
    for parent in parents {
        argo.sandbox.write_json(&format!("children/{parent}/child.json"), &[child(&format!("of-{parent}"))]);
    }
    let children = argo.publish("children");
    let parent = |name| lab_app(name, &children, name).with("spec destination namespace", "argocd").self_healing();
    let ignored = json!([{"group": "argoproj.io", "kind": "Application", "jqPathExpressions": [".spec.source.path"]}]);
    let set = |name: &str| app_set_of(name, list_generator("name", &[&format!("of-{name}")]), &child("{{name}}"));
    let exempt = json!([{"jsonPointers": ["/spec/source/path", "/spec/revisionHistoryLimit"]}]);
    argo.kubectl_apply(&[
        parent("healing"),
        parent("server-side").with("spec syncPolicy syncOptions", json!(["ServerSideApply=true"])),
        parent("manual").with("spec syncPolicy automated", json!({})),
        parent("ignoring").with("spec ignoreDifferences", ignored.clone()),
        (parent("respecting").with("spec ignoreDifferences", ignored))
            .with("spec syncPolicy syncOptions", json!(["RespectIgnoreDifferences=true"])),
        set("set"),
        (set("lenient").with("spec ignoreApplicationDifferences", exempt))
            .with("spec preservedFields labels", json!(["argoplan/set.v1"])),
        set("create-only").with("spec syncPolicy applicationsSync", "create-only"),
    ]);
    let sets = ["set", "lenient", "create-only"];
    for parent in parents {
        argo.refresh_until(parent, is_synced);
    }
    for set in sets {
        argo.wait_for(&format!("applications/of-{set}"), |live| live["spec"].is_object());
    }

    // The path is in every owner's version, and the limit in none.
    let edited = |owner: &str| {
        child(&format!("of-{owner}")).with("spec source path", "two").with("spec revisionHistoryLimit", 3)
    };
    let files: Vec<Value> = parents.iter().chain(&sets).map(|owner| edited(owner)).collect();
    let warnings = |run: Run| {
        let findings = run.findings("target/reverted").into_iter().filter(|finding| finding["severity"] == "warning");
        let mut messages: Vec<String> =
            findings.map(|finding| finding["message"].as_str().unwrap().replace("argocd/", "")).collect();
        messages.sort();
        messages
    };
    let expected = [
        "spec.source.path and spec.revisionHistoryLimit of Application of-set will be reverted by ApplicationSet set at once",
        "spec.source.path of Application of-healing will be reverted by Application healing at once, because it has `selfHeal`",
        "spec.source.path of Application of-ignoring will be reverted by Application ignoring at its next sync",
        "spec.source.path of Application of-manual will be reverted by Application manual at its next sync, which a new commit can start",
        "spec.source.path of Application of-server-side will be reverted by Application server-side at once, because it has `selfHeal`",
    ];
    assert_eq!(warnings(on(&argo, &format!("diff --repo {children}=children"), &files).exits(1)), expected);
    // Where the checkout has the same change, the parent will make it too.
    argo.sandbox.write_json("children/healing/child.json", &[edited("healing")]);
    assert_eq!(warnings(on(&argo, &format!("diff --repo {children}=children"), &[edited("healing")])), [""; 0]);
    assert_eq!(warnings(on(&argo, "apply --yes --force-conflicts", &files).exits(0)), expected);

    let fields = |live: &Value| (live["spec"]["source"]["path"].clone(), live["spec"]["revisionHistoryLimit"].clone());
    let of = |owner: &str| fields(&argo.api.get(&format!("applications/of-{owner}")));
    let (kept, reverted) = ((json!("two"), json!(3)), (json!("one"), json!(3)));
    for owner in ["healing", "server-side"] {
        argo.wait_for(&format!("applications/of-{owner}"), |live| fields(live) == reverted);
    }
    argo.wait_for("applications/of-set", |live| fields(live) == (json!("one"), Value::Null));
    for (owner, synced) in [("manual", &reverted), ("ignoring", &reverted), ("respecting", &kept)] {
        argo.refresh(owner);
        assert_eq!(of(owner), kept, "{owner}");
        argo.sync(owner);
        assert_eq!(of(owner), *synced, "{owner}");
    }
    for owner in ["lenient", "create-only"] {
        argo.refresh_set(owner);
        assert_eq!(of(owner), kept, "{owner}");
    }
}
