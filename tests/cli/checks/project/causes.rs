//! A refusal is reported once, with the Applications that it blocks and a patch for the project.

use crate::support::*;

fn open_to_crds() -> Value {
    shop_project().with("spec clusterResourceWhitelist", json!([{"group": "apiextensions.k8s.io", "kind": "*"}]))
}

/// `operator` brings Widget; `middle` needs Widget and brings Gadget; `leaf` needs Gadget.
fn chain(objects: &[Value], command: &str) -> Run {
    let sandbox = given(objects);
    sandbox
        .write_json("operator.json", &[crd("example.com", "Widget", "Namespaced")])
        .write_json("repo/spare/all.json", &[crd("example.com", "Widget", "Namespaced")]);
    sandbox
        .write_json("repo/middle/widget.json", &[object("example.com/v1", "Widget", "w")])
        .write_json("repo/middle/crd.json", &[crd("example.com", "Gadget", "Namespaced")]);
    sandbox.write_json("repo/leaf/all.json", &[object("example.com/v1", "Gadget", "g")]);
    sandbox.write_json("base.json", &[open_to_crds().with("spec sourceRepos", json!(["*"])), shop_chart("operator")]);
    sandbox.json(&format!("{command} -f in.json --rendered operator=operator.json --repo {REPO}=repo"))
}

#[test]
fn victims_follow_their_cause_down_the_chain() {
    let run = chain(&[shop_app("leaf"), shop_app("middle"), shop_chart("operator"), open_to_crds()], "validate");
    assert_eq!(run.found("error"), ["project/source operator", "project/blocked leaf", "project/blocked middle"]);
    let cause = &run.findings("project/source")[0]["cause"];
    assert!(cause.as_str().unwrap().contains(CHARTS));
    assert!(run.findings("project/blocked").iter().all(|victim| victim["cause"] == *cause));
}

#[test]
fn a_crd_from_elsewhere_breaks_the_chain() {
    let run = chain(&[shop_app("middle"), shop_app("spare"), shop_chart("operator"), open_to_crds()], "validate");
    assert_eq!(run.found("error"), ["project/source operator"]);
    let abroad = shop_app("middle").with("spec destination server", "https://eu.example.com");
    assert_eq!(
        chain(&[abroad, shop_chart("operator"), open_to_crds()], "validate").found("error"),
        ["project/source operator"]
    );
}

#[test]
fn a_supplier_that_exists_may_have_installed_its_crd() {
    let run = chain(
        &[shop_app("leaf"), shop_app("middle"), shop_chart("operator"), open_to_crds()],
        "validate --against base.json --known-namespace shop",
    );
    assert_eq!(run.found("error"), ["project/source operator"]);
    assert_eq!(run.found("warning"), ["project/blocked middle"]);
}

#[test]
fn the_children_of_a_refused_parent_are_its_victims() {
    let sandbox = given(&[shop_project(), shop_app("root").with("spec destination namespace", "argocd")]);
    sandbox.write_json("root.json", &[shop_app("web")]);
    let errors = sandbox.json("validate -f in.json --rendered root=root.json").found("error");
    assert_eq!(
        (errors[0].as_str(), errors.last().unwrap().as_str()),
        ("project/destination root", "project/blocked web")
    );
}

#[test]
fn the_patches_of_one_run_are_minimal_and_enough() {
    let narrow = shop_project()
        .with("spec destinations", json!([{"server": IN_CLUSTER, "namespace": "shop"}]))
        .with("spec clusterResourceWhitelist", json!([{"group": "", "kind": "Namespace", "name": "shop"}]))
        .with("spec namespaceResourceWhitelist", json!([]));
    let applications = [
        shop_chart("cache"),
        shop_app("dns").with("spec destination namespace", "kube-system"),
        shop_chart("queue").with("spec source repoURL", CHARTS.to_uppercase()),
        shop_app("web").with("spec destination server", "https://[2001:db8::1]:6443"),
    ];
    let service = service("dns").in_namespace("kube-system");
    let check = |project: Value| {
        let sandbox = given(&[&applications[..], &[project]].concat());
        sandbox.write_json(
            "cache.json",
            &[object("v1", "Namespace", "cache"), service.clone(), service.clone().in_namespace("edge")],
        );
        sandbox.json("validate -f in.json --rendered cache=cache.json --known-namespace edge")
    };
    let wider = patched_project(narrow.clone(), &check(narrow).exits(1));
    assert_eq!(wider["spec"]["sourceRepos"], json!([REPO, CHARTS]));
    assert_eq!(
        wider["spec"]["clusterResourceWhitelist"][1],
        json!({"group": "", "kind": "Namespace", "name": "cache"})
    );
    assert!(check(wider).exits(0).found("warning").is_empty());
}

#[test]
fn no_addition_is_offered_against_a_denial() {
    let denying = shop_project().with("spec sourceRepos", json!(["*", format!("!{CHARTS}")]));
    let confined =
        shop_project().with("spec permitOnlyProjectScopedClusters", true).with("spec destinations", json!([]));
    for (project, application, cause) in
        [(denying, shop_chart("a"), "spec.sourceRepos[1]"), (confined, shop_app("a"), "scoped to it")]
    {
        let refusal = validate_kube(&[project, application]).exits(1).list("diagnostics").remove(0);
        assert!(refusal["patch"].is_null() && refusal["cause"].as_str().unwrap().contains(cause), "{refusal}");
    }
}

#[test]
fn many_victims_make_a_short_report() {
    let objects: Vec<Value> =
        (0..300).map(|number| shop_chart(&format!("app-{number}"))).chain([shop_project()]).collect();
    let text = given(&objects).run("validate -f in.json").exits(1).says("300 errors").text();
    assert!(text.matches("cause:").count() == 1 && text.lines().count() < 40, "{text}");
}
