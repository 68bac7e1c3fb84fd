//! What counts as a difference. The live side is written out, as a server would return it.

use crate::support::*;

fn differs(flags: &str, live: Value, declared: Value) -> bool {
    !diff_files(&[live], &[declared], flags).changes().is_empty()
}

#[test]
fn what_servers_and_controllers_write_is_no_drift() {
    let written = [
        ("status", json!({"health": {"status": "Healthy"}})),
        ("operation", json!({"sync": {"revision": "abc"}})),
        ("metadata namespace", json!("argocd")),
        ("metadata uid", json!("1234")),
        ("metadata generation", json!(7)),
        ("metadata labels", json!({})),
        ("metadata finalizers", json!(["post-delete-finalizer.argocd.argoproj.io/cleanup"])),
        ("metadata annotations argocd.argoproj.io/refresh", json!("hard")),
        ("metadata annotations kubectl.kubernetes.io/last-applied-configuration", json!("{}")),
    ];
    for (path, value) in written {
        assert!(!differs("", app("web").with(path, value), app("web")), "{path}");
    }
}

#[test]
fn what_argo_cd_normalises_away_is_no_drift() {
    let spelt_out = [
        ("spec project", json!("")),
        ("spec syncPolicy", json!({"syncOptions": []})),
        ("spec source directory", json!({"recurse": false, "jsonnet": {}})),
        ("spec source helm", json!({"parameters": [], "valuesObject": {}})),
        ("spec source targetRevision", json!("")),
        ("spec info", json!(null)),
    ];
    for target in ["--target local", "--target kube"] {
        for (path, value) in spelt_out.clone() {
            assert!(!differs(target, app("web"), app("web").with(path, value)), "{path}");
        }
    }
}

#[test]
fn an_empty_value_that_is_a_setting_is_a_difference() {
    let helm = |values: Value| app("web").with("spec source helm valuesObject", values);
    let automated = |settings: Value| app("web").with("spec syncPolicy automated", settings);
    let generators = |generators: Value| app_set("set").with("spec generators", generators);
    let pairs = [
        (app("web"), automated(json!({}))),
        (automated(json!({})), automated(json!({"enabled": false}))),
        (app("web"), app("web").with("spec revisionHistoryLimit", 0)),
        (app("web"), app("web").with("spec source plugin", json!({}))),
        (app("web"), app("web").with("metadata labels canary", "")),
        (helm(json!({"a": 1})), helm(json!({"a": 1, "tls": false}))),
        (helm(json!({"a": 1})), helm(json!({"a": 1, "affinity": null}))),
        (project("p"), project("p").with("spec namespaceResourceWhitelist", json!([]))),
        (project("p"), project("p").with("spec orphanedResources", json!({}))),
        (generators(json!([{}])), generators(json!([{"clusters": {}}]))),
    ];
    for (old, new) in pairs {
        assert!(differs("", old.clone(), new.clone()) && differs("", new.clone(), old), "{new}");
    }
}

#[test]
fn a_zero_value_that_go_keeps_counts_on_a_cluster() {
    let source = |key: &str, block: Value| app("web").with(&format!("spec source {key}"), block);
    let gitlab =
        |settings: Value| app_set("set").with("spec generators", json!([{"scmProvider": {"gitlab": settings}}]));
    let parameter = |parameter: Value| source("plugin", json!({"parameters": [parameter]}));
    let pairs = [
        (source("helm", json!({"values": "a: 1"})), source("helm", json!({"values": "a: 1", "valuesObject": {}}))),
        (parameter(json!({"name": "a"})), parameter(json!({"name": "a", "array": []}))),
        (gitlab(json!({"group": "g"})), gitlab(json!({"group": "g", "includeSharedProjects": false}))),
    ];
    for (old, new) in pairs {
        assert!(differs("--target kube", old, new.clone()), "{new}");
    }
}

#[test]
fn an_empty_tool_in_one_of_several_sources_counts_on_a_cluster() {
    let sources = |source: Value| {
        argo("Application", "web", json!({"project": "default", "destination": {}, "sources": [source]}))
    };
    let (plain, helm) = (json!({"repoURL": "r", "path": "p"}), json!({"repoURL": "r", "path": "p", "helm": {}}));
    assert!(differs("--target kube", sources(plain), sources(helm)));
}

#[test]
fn defaults_of_policies_and_spellings_of_secrets_are_no_drift() {
    let mut defaulted = policy("p").with("spec failurePolicy", "Fail");
    defaulted = defaulted.with("spec matchConstraints objectSelector", json!({}));
    defaulted["spec"]["matchConstraints"]["resourceRules"][0]["scope"] = json!("*");
    assert!(!differs("", defaulted, policy("p")));

    let encoded = repository_secret("repo", "")
        .with("stringData", json!(null))
        .with("data", json!({"url": "aHR0cHM6Ly9naXQuZXhhbXBsZS5jb20vYS5naXQ=", "password": "aHVudGVyMg=="}));
    assert!(!differs("", encoded.clone(), repository_secret("repo", "hunter2")));
    assert!(differs("", encoded, repository_secret("repo", "hunter3")));
}

#[test]
fn akuity_patches_its_kinds_and_merges_config_maps_by_key() {
    let allow = |ip: &str| json!([{"ip": ip}]);
    let sandbox = holding(&[
        instance("default", json!({"imageUpdaterEnabled": true, "ipAllowList": allow("192.0.2.0/24")})),
        argocd_cm(json!({"exec.enabled": "true", "helm.enabled": "false"})),
        app("web").with("spec revisionHistoryLimit", 3),
    ]);
    let input = [
        instance("default", json!({"ipAllowList": allow("198.51.100.0/24")})),
        argocd_cm(json!({"exec.enabled": "false"})),
        app("web"),
    ];
    sandbox.write_json("in.json", &input).run("apply -f in.json").exits(0);
    let items = sandbox.json("export").list("items");
    assert_eq!(
        items[0]["spec"]["instanceSpec"],
        json!({"imageUpdaterEnabled": true, "ipAllowList": allow("198.51.100.0/24")})
    );
    assert_eq!(items[1]["data"], json!({"exec.enabled": "false", "helm.enabled": "false"}));
    assert_eq!(items[2]["spec"], app_spec());
    assert_eq!(sandbox.json("diff -f in.json --against before.json").findings("platform/key-stays").len(), 2);
}

#[test]
fn what_servers_fill_in_is_neither_drift_nor_a_dropped_setting() {
    let (_server, sandbox) = Served::with_sandbox("--instance prod");
    let labelled = cluster("edge").with("metadata labels onepassword", "enabled");
    let input = [instance("prod", json!({})), labelled, argocd_cm(json!({"exec.enabled": "true"}))];
    sandbox.write_json("in.json", &input).run("apply -f in.json").exits(0);
    sandbox.write("export.yaml", sandbox.run("export prod").exits(0).says("onepassword: enabled").stdout);
    sandbox.run("validate -f in.json --against export.yaml --deny warnings").exits(0);

    let operated = |spec| [manifest("argoproj.io/v1beta1", "ArgoCD", "main", spec)];
    let zeros = json!({"grafana": {"enabled": false, "route": {"enabled": false}}, "tls": {"ca": {}}});
    let sandbox = given(&operated(json!({})));
    sandbox.write_json("live.json", &operated(zeros));
    sandbox.run("diff --target kube -f in.json --against live.json").exits(0);
    sandbox.write_json("in.json", &operated(json!({"applicationSet": {}})));
    sandbox.run("diff --target kube -f in.json --against live.json").exits(1);
}
