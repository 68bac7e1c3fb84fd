//! What a project permits, in `validate`, `diff` and `apply`.

use std::collections::BTreeSet;

use crate::support::projects::*;
use crate::support::recorded;

#[test]
fn the_gates_answer_as_argo_cd_does() {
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
    let sandbox = given(&[project(), chart("cache")]);
    for (command, code) in [("validate", 1), ("diff", 2), ("apply", 2)] {
        let run = sandbox.json(&format!("{command} -f in.json")).exits(code);
        assert_eq!(found(&run, "error"), ["project/source cache"]);
    }
    sandbox.run("apply -f in.json --allow project/source").exits(0);
    assert_eq!(found(&sandbox.json("diff -f in.json").exits(0), "warning"), ["project/source cache"]);
}

#[test]
fn narrowing_a_project_under_a_live_application_is_an_error_of_that_change() {
    let sandbox = given(&[project(), app("web")]);
    sandbox.run("apply -f in.json").exits(0);
    let stored = sandbox.tree(".argoplan");
    sandbox.write_json("narrow.json", &[project().with("spec sourceRepos", json!([CHARTS]))]);
    let run = sandbox.json("apply -f narrow.json").exits(2);
    assert_eq!(found(&run, "error"), ["project/source web"]);
    assert_eq!(run.findings("project/source")[0]["file"], "narrow.json");
    assert_eq!(sandbox.tree(".argoplan"), stored);
}

#[test]
fn an_old_refusal_only_warns_until_its_application_changes() {
    let base = [project(), chart("cache")];
    let run = diff(&base, &[project(), chart("cache"), app("web")]).exits(1);
    assert_eq!(found(&run, "warning"), ["project/source cache"]);
    diff(&base, &[project(), chart("cache").with("spec source targetRevision", "2.0.0")]).exits(2);
}

#[test]
fn scoped_secrets_and_global_projects_count() {
    validate(&[project(), chart("cache"), secret("repository", "charts", json!({"url": CHARTS, "project": "shop"}))])
        .exits(0);

    let remote = app("web").with("spec destination", json!({"name": "eu", "namespace": "edge"}));
    validate(&[project(), remote.clone(), cluster("eu", "prod")]).exits(1);
    validate(&[project(), remote, cluster("eu", "prod").with("stringData project", "shop")]).exits(0);

    let global = project().with("metadata name", "all").with("spec sourceRepos", json!([CHARTS]));
    let choice = settings("globalProjects", "- {projectName: all, labelSelector: {matchLabels: {tier: a}}}");
    validate(&[project(), chart("cache"), global.clone(), choice.clone()]).exits(1);
    validate(&[project().with("metadata labels tier", "a"), chart("cache"), global, choice]).exits(0);
}

#[test]
fn default_permits_everything_unless_it_is_declared() {
    let plain = chart("cache").with("spec project", "default");
    assert!(validate(std::slice::from_ref(&plain)).exits(0).list("diagnostics").is_empty());
    let run = validate(&[plain, project().with("metadata name", "default")]);
    assert_eq!(found(&run, "error"), ["project/source cache"]);
}

#[test]
fn an_application_in_another_namespace_needs_source_namespaces() {
    let (home, away) =
        (project().with("metadata namespace", "argocd"), app("web").with("metadata namespace", "team-a"));
    let run = validate(&[home.clone(), away.clone()]);
    assert_eq!(found(&run, "error"), ["project/source-namespace web"]);
    validate(&[patched(home, &run), away]).exits(0);
}

#[test]
fn specs_and_projects_are_checked_as_argo_cd_checks_them() {
    let twice = project().with("spec sourceRepos", json!([REPO, REPO]));
    let run =
        validate(&[twice, app("web").with("spec destination name", "eu")]).says("can't have both name and server");
    assert_eq!(found(&run, "error"), ["application/invalid web"]);
    assert_eq!(found(&run, "warning"), ["project/invalid shop"]);
}

#[test]
fn what_cannot_be_decided_is_a_warning() {
    let run = validate(&[project(), app("web").with("spec project", "shpo")]).exits(0).says("did you mean `shop`?");
    assert_eq!(found(&run, "warning"), ["project/missing web"]);

    let by_server =
        project().with("spec destinations", json!([{"server": "https://eu.example.com", "namespace": "*"}]));
    let by_name = app("web").with("spec destination", json!({"name": "eu", "namespace": "shop"}));
    assert_eq!(found(&validate(&[by_server.clone(), by_name.clone()]), "warning"), ["project/undetermined web"]);
    assert!(found(&validate(&[by_server, by_name, cluster("eu", "prod")]).exits(0), "warning").is_empty());
}

#[test]
fn a_password_in_a_refused_url_is_not_shown() {
    let url = "https://ci:hunter22@git.example.com/other.git";
    let generated = set("a-{{env}}", list("env", &["prod"])).with("spec template spec source repoURL", url);
    let sandbox = given(&[project(), app("web").with("spec source repoURL", url), generated]);
    for format in ["text", "json", "markdown"] {
        sandbox.run(&format!("validate -f in.json -o {format}")).exits(1).never_says("hunter22");
    }
    sandbox.run("render --expand -f in.json").exits(0).says("a-prod").never_says("hunter22");
}
