//! What a project permits, in `validate`, `diff` and `apply`.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
fn projects_permit_and_refuse_as_in_argo_cd() {
    let cases = recorded("conformance/projects.jsonl");
    assert!(!cases.is_empty());
    for case in cases {
        let sandbox = given(case["manifests"].as_array().unwrap());
        let resource = |one: &Value| {
            let metadata = json!({"name": one["name"], "namespace": one["namespace"]});
            json!({"apiVersion": one["apiVersion"], "kind": one["kind"], "metadata": metadata})
        };
        let resources: Vec<Value> = case["resources"].as_array().unwrap().iter().map(resource).collect();
        let errors =
            sandbox.write_json("a.json", &resources).json("validate -f in.json --rendered a=a.json").rules("error");
        let refused: BTreeSet<&str> = errors.iter().filter_map(|rule| rule.strip_prefix("project/")).collect();
        assert_eq!(json!(refused), case["refused"], "{}", case["id"]);
    }
}

#[test]
fn a_refusal_stops_validate_diff_and_apply() {
    let sandbox = given(&[shop_project(), shop_chart("cache")]);
    for (command, code) in [("validate", 1), ("diff", 2), ("apply", 2)] {
        let run = sandbox.json(&format!("{command} -f in.json")).exits(code);
        assert_eq!(run.found("error"), ["project/source cache"]);
    }
    sandbox.run("apply -f in.json --allow project/source").exits(0);
    assert_eq!(sandbox.json("diff -f in.json").exits(0).found("warning"), ["project/source cache"]);
}

#[test]
fn narrowing_a_project_under_a_live_application_is_an_error_of_that_change() {
    let sandbox = given(&[shop_project(), shop_app("web")]);
    sandbox.run("apply -f in.json").exits(0);
    let stored = sandbox.tree(".argoplan");
    sandbox.write_json("narrow.json", &[shop_project().with("spec sourceRepos", json!([CHARTS]))]);
    let run = sandbox.json("apply -f narrow.json").exits(2);
    assert_eq!(run.found("error"), ["project/source web"]);
    assert_eq!(run.findings("project/source")[0]["file"], "narrow.json");
    assert_eq!(sandbox.tree(".argoplan"), stored);
}

#[test]
fn an_old_refusal_only_warns_until_its_application_changes() {
    let base = [shop_project(), shop_chart("cache")];
    let run = diff_kube(&base, &[shop_project(), shop_chart("cache"), shop_app("web")]).exits(1);
    assert_eq!(run.found("warning"), ["render/unseen web", "project/source cache"]);
    diff_kube(&base, &[shop_project(), shop_chart("cache").at_revision("2.0.0")]).exits(2);
}

#[test]
fn scoped_secrets_and_global_projects_count() {
    validate_kube(&[
        shop_project(),
        shop_chart("cache"),
        typed_secret("repository", "charts", json!({"url": CHARTS, "project": "shop"})),
    ])
    .exits(0);

    let remote = shop_app("web").with("spec destination", json!({"name": "eu", "namespace": "edge"}));
    validate_kube(&[shop_project(), remote.clone(), cluster_secret("eu", "prod")]).exits(1);
    validate_kube(&[shop_project(), remote, cluster_secret("eu", "prod").with("stringData project", "shop")]).exits(0);

    let global = shop_project().with("metadata name", "all").with("spec sourceRepos", json!([CHARTS]));
    let choice = argocd_cm(json!({"globalProjects": "- {projectName: all, labelSelector: {matchLabels: {tier: a}}}"}));
    validate_kube(&[shop_project(), shop_chart("cache"), global.clone(), choice.clone()]).exits(1);
    validate_kube(&[shop_project().with("metadata labels tier", "a"), shop_chart("cache"), global, choice]).exits(0);
}

#[test]
fn default_permits_everything_unless_it_is_declared() {
    let plain = shop_chart("cache").with("spec project", "default");
    assert!(validate_kube(std::slice::from_ref(&plain)).exits(0).findings_beside_unseen().is_empty());
    let run = validate_kube(&[plain, shop_project().with("metadata name", "default")]);
    assert_eq!(run.found("error"), ["project/source cache"]);
}

#[test]
fn an_application_in_another_namespace_needs_source_namespaces() {
    let (home, away) = (shop_project().in_namespace("argocd"), shop_app("web").in_namespace("team-a"));
    let run = validate_kube(&[home.clone(), away.clone()]);
    assert_eq!(run.found("error"), ["project/source-namespace web"]);
    validate_kube(&[patched_project(home, &run), away]).exits(0);
}

#[test]
fn specs_and_projects_are_checked_as_argo_cd_checks_them() {
    let twice = shop_project().with("spec sourceRepos", json!([REPO, REPO]));
    let run = validate_kube(&[twice, shop_app("web").with("spec destination name", "eu")])
        .says("can't have both name and server");
    assert_eq!(run.found("error"), ["application/invalid web"]);
    assert_eq!(run.found("warning"), ["project/invalid shop"]);
}

#[test]
fn what_cannot_be_decided_is_a_warning() {
    let run = validate_kube(&[shop_project(), shop_app("web").with("spec project", "shpo")])
        .exits(0)
        .says("did you mean `shop`?");
    assert_eq!(run.found("warning"), ["project/missing web"]);

    let by_server =
        shop_project().with("spec destinations", json!([{"server": "https://eu.example.com", "namespace": "*"}]));
    let by_name = shop_app("web").with("spec destination", json!({"name": "eu", "namespace": "shop"}));
    assert_eq!(validate_kube(&[by_server.clone(), by_name.clone()]).found("warning"), ["project/undetermined web"]);
    assert!(validate_kube(&[by_server, by_name, cluster_secret("eu", "prod")]).exits(0).found("warning").is_empty());
}

#[test]
fn a_password_in_a_refused_url_is_not_shown() {
    let url = "https://ci:hunter22@git.example.com/other.git";
    let generated =
        shop_set("a-{{env}}", list_generator("env", &["prod"])).with("spec template spec source repoURL", url);
    let sandbox = given(&[shop_project(), shop_app("web").with("spec source repoURL", url), generated]);
    for format in ["text", "json", "markdown"] {
        sandbox.run(&format!("validate -f in.json -o {format}")).exits(1).never_says("hunter22");
    }
    sandbox.run("render --expand -f in.json").exits(0).says("a-prod").never_says("hunter22");
}

#[test]
fn creating_a_namespace_needs_the_kind() {
    let creating = shop_app("web").with("spec syncPolicy syncOptions", json!(["CreateNamespace=true"]));
    validate_kube(&[shop_project(), creating.clone()]).exits(0).says("fails if the namespace is missing");
    let managing = creating.with("spec syncPolicy managedNamespaceMetadata", json!({"labels": {"a": "b"}}));
    assert_eq!(validate_kube(&[shop_project(), managing]).found("error"), ["project/resource web"]);
}

#[test]
fn narrowing_a_resource_list_meets_what_a_live_status_lists() {
    let role = json!({"group": "rbac.authorization.k8s.io", "version": "v1", "kind": "ClusterRole", "name": "reader"});
    let live = shop_app("web").with("status resources", json!([role]));
    let open = shop_project().with("spec clusterResourceWhitelist", json!([{"group": "*", "kind": "*"}]));
    assert_eq!(diff_kube(&[open, live], &[shop_project()]).found("error"), ["project/resource web"]);
}
