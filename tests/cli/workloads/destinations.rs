//! What each destination cluster has, and what a change brings in there.

use super::pull_request::*;
use crate::support::*;

const EU: &str = "https://eu.example.com";

fn on_eu(application: Value) -> Value {
    application.with("spec destination server", EU)
}

/// A policy and its binding, for Deployments.
fn guard(operations: &[&str], expression: &str) -> Vec<Value> {
    let pair = PolicyPair::new("guard", "CREATE", expression).matching("operations", json!(operations));
    pair.matching("apiGroups", json!(["apps"]))
        .matching("apiVersions", json!(["v1"]))
        .matching("resources", json!(["deployments"]))
        .and(&[])
}

fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

fn two_replicas() -> Vec<Value> {
    guard(&["CREATE", "UPDATE"], "object.spec.replicas >= 2")
}

fn widget(size: Value) -> Value {
    manifest("example.com/v1", "Widget", "one", json!({"size": size}))
}

fn widgets(size_type: &str) -> Value {
    let spec = json!({"type": "object", "properties": {"size": {"type": size_type}}});
    let mut crd = crd("example.com", "Widget", "Namespaced");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = json!({"spec": spec});
    crd
}

#[test]
fn each_cluster_has_its_own_policies_and_crds() {
    let sandbox = shop();
    sandbox.put("apps/db.yaml", on_eu(child("db", "db")));
    sandbox.put("db/policy.json", list(two_replicas())).put("db/crd.yaml", widgets("integer"));
    sandbox.put("db/widget.yaml", widget(json!("large"))).put("web/widget.yaml", widget(json!("large"))).branch();
    let run = sandbox.json("validate").exits(1);
    assert_eq!(run.flagged_by("admission/denied"), ["db"]);
    assert_eq!(run.findings("workload/invalid")[0]["file"], "db/widget.yaml");
    assert_eq!(run.findings("workload/unknown-kind")[0]["file"], "web/widget.yaml");
    assert_eq!(run.list("diagnostics").len(), 3);
}

#[test]
fn the_policies_of_an_akuity_instance_do_not_govern_workloads() {
    let sandbox = given(&[vec![child("web", "web")], two_replicas()].concat());
    sandbox.put("web.json", deployment("web", "web:v1"));
    let denied = |flags: &str| {
        sandbox.json(&format!("validate -f in.json --rendered web=web.json {flags}")).flagged_by("admission/denied")
    };
    assert_eq!([denied("--target kube"), denied("")], [["web"]; 2]);
    assert_eq!(denied("--target akuity"), NONE);
    sandbox.put("instance.json", instance("prod", json!({})));
    assert_eq!(denied("-f instance.json"), NONE);
}

#[test]
fn an_old_mistake_is_only_counted_and_a_new_one_is_an_error() {
    let sandbox = shop();
    let broken = |image: &str| deployment("web", image).with("spec replicas", "many");
    sandbox.put("web/deployment.yaml", broken("web:v1")).branch().put("web/deployment.yaml", broken("web:v2"));
    assert_eq!(sandbox.diff("").exits(1).findings("workload/invalid")[0]["existedBefore"], true);
    sandbox.run("diff --base main").never_says("workload/invalid]");
    sandbox.put("db/deployment.yaml", deployment("db", "db:v1").with("spec replicas", -1));
    assert_eq!(sandbox.diff("").exits(2).found("error"), ["workload/invalid db"]);
}

#[test]
fn a_new_policy_warns_of_stored_resources_and_denies_changed_ones() {
    let sandbox = shop();
    sandbox.branch().put("db/policy.json", list(two_replicas()));
    assert_eq!(sandbox.diff("").exits(1).flagged_by("admission/locked"), ["db", "web"]);
    sandbox.put("web/deployment.yaml", deployment("web", "web:v2"));
    assert_eq!(sandbox.diff("").exits(2).found("error"), ["admission/denied web"]);
}

#[test]
fn a_policy_sees_the_tracking_annotation_and_can_refuse_a_prune() {
    let sandbox = shop();
    let is_tracked = "'argocd.argoproj.io/tracking-id' in oldObject.metadata.annotations";
    sandbox.put("db/policy.json", list(guard(&["DELETE"], &format!("!({is_tracked})"))));
    sandbox.put("web/stays.yaml", config_map("stays", json!({}))).branch().shell("rm web/deployment.yaml");
    let run = sandbox.diff("").exits(2).says("refused by guard");
    assert_eq!(run.found("error"), ["admission/denied web"]);
}

#[test]
fn a_crd_that_stops_serving_a_version_fails_the_resources_that_stay() {
    let sandbox = shop();
    sandbox.put("db/crd.yaml", widgets("integer")).put("web/widget.yaml", widget(json!(1))).branch();
    sandbox.put("db/crd.yaml", widgets("string"));
    assert_eq!(sandbox.diff("").exits(1).found("warning"), ["workload/invalid one"]);
    let mut retired = widgets("integer");
    retired["spec"]["versions"][0]["served"] = json!(false);
    sandbox.put("db/crd.yaml", retired);
    assert_eq!(sandbox.diff("").exits(2).found("error"), ["workload/removed-api one"]);
}

#[test]
fn one_mistake_in_many_applications_is_one_finding() {
    let sandbox = Sandbox::new();
    let names = ["a", "b", "c", "d", "e"];
    sandbox.put("set.yaml", set_of("shops", list_generator("name", &names), &child("{{name}}", "web")));
    sandbox.put("web/web.yaml", deployment("web", "web:v1").with("spec replicas", "many")).branch();
    let run = sandbox.json("validate").exits(1).says("in Applications a, b, c and 2 more");
    assert_eq!(run.found("error"), ["workload/invalid web"]);
}

#[test]
fn the_workloads_of_a_set_with_unknown_clusters_are_judged_too() {
    for path in ["web", "{{metadata.labels.folder}}"] {
        let sandbox = Sandbox::new();
        let template = child("web-{{name}}", path).with("spec destination server", "{{server}}");
        let clusters = json!({"clusters": {"selector": {"matchLabels": {"folder": "web"}}}});
        sandbox.put("set.yaml", set_of("shops", clusters, &template));
        sandbox.put("web/web.yaml", deployment("web", "web:v1")).branch();
        sandbox.put("web/web.yaml", deployment("web", "web:v1").with("spec replicas", "many"));
        assert_eq!(sandbox.diff("").exits(2).found("error"), ["workload/invalid web"], "{path}");
    }
}

#[test]
fn a_missing_namespace_or_kind_is_reported_once_and_can_be_declared() {
    let sandbox = shop();
    for name in ["web", "db"] {
        sandbox.put(&format!("{name}/far.yaml"), config_map(name, json!({})).in_namespace("team-a"));
        sandbox.put(&format!("{name}/widget.yaml"), widget(json!(1)));
    }
    let run = sandbox.branch().json("validate").exits(0);
    assert_eq!(run.rules("warning"), ["workload/missing-namespace", "workload/unknown-kind"]);
    for flags in ["team-a --known-kind example.com", "other,team-* --known-kind Widget.example.com"] {
        sandbox.run(&format!("validate --known-namespace {flags}")).says("No findings");
    }
    sandbox.put("ignored/crd.yaml", widgets("string"));
    assert_eq!(sandbox.json("validate --crds ignored").rules("error"), ["workload/invalid"; 2]);
    sandbox.put("db/namespace.yaml", object("v1", "Namespace", "team-a"));
    sandbox.json("validate").never_says("missing-namespace");
}

#[test]
fn a_resource_is_shared_only_on_one_cluster() {
    let sandbox = shop();
    for name in ["web", "db"] {
        sandbox.put(&format!("{name}/role.yaml"), role("reader", &[]));
        sandbox.put(&format!("{name}/crd.yaml"), widgets("integer"));
    }
    assert_eq!(sandbox.branch().json("validate").found("warning"), ["workload/shared reader"]);
    sandbox.put("apps/db.yaml", on_eu(child("db", "db"))).run("validate").says("No findings");
}

#[test]
fn a_resource_that_moves_to_another_application_is_neither_lost_nor_new() {
    let sandbox = shop();
    let moved = deployment("moved", "web:v1").in_namespace("web");
    sandbox.put("web/namespace.yaml", object("v1", "Namespace", "web")).put("web/moved.yaml", moved.clone()).branch();
    sandbox.shell("mv web/namespace.yaml web/moved.yaml db/").diff("").exits(1).never_says("workload/");
    let relabelled =
        moved.with("spec selector matchLabels app", "new").with("spec template metadata labels app", "new");
    assert_eq!(sandbox.put("db/moved.yaml", relabelled).diff("").found("error"), ["workload/immutable moved"]);
}

#[test]
fn an_emptied_application_deletes_nothing_unless_it_allows_that() {
    let sandbox = shop();
    sandbox.put("web/namespace.yaml", object("v1", "Namespace", "web")).write("web/.keep", "").branch();
    let run = sandbox.shell("rm web/*.yaml").diff("").exits(1);
    assert_eq!(run.rules("warning"), ["workload/data-loss", "workload/emptied"]);
    sandbox.put("apps/web.yaml", child("web", "web").with("spec syncPolicy automated allowEmpty", true));
    assert_eq!(sandbox.diff("").exits(2).found("error"), ["workload/data-loss web"]);
    sandbox.diff("--allow workload/data-loss:web").exits(1);
}

#[test]
fn an_annotation_on_the_resource_or_its_application_silences_a_rule() {
    let sandbox = shop();
    let misspelt = |name: &str| deployment(name, "web:v1").with("spec replica", 2);
    sandbox.put("web/deployment.yaml", misspelt("web").allowing("workload/unknown-field"));
    sandbox.put("db/deployment.yaml", misspelt("db")).put("apps/db.yaml", child("db", "db").allowing("workload/*"));
    sandbox.branch().run("validate").says("No findings");
    assert_eq!(sandbox.json("validate --ignore-annotations").flagged_by("workload/unknown-field"), ["db", "web"]);
}

#[test]
fn a_refused_secret_is_never_printed() {
    let sandbox = shop();
    sandbox.branch();
    sandbox.put("web/a.yaml", secret("plain", "data", json!({"password": "Xk29 fjq8Lm3p"})));
    sandbox.put("web/b.yaml", secret("number", "stringData", json!({"pin": 73_918_264})));
    sandbox.put(
        "web/c.yaml",
        secret("pull", "stringData", json!({".dockerconfigjson": "Qz7wTr5nBv1c"}))
            .with("type", "kubernetes.io/dockerconfigjson"),
    );
    sandbox.put("web/d.yaml", secret("key", "stringData", json!({"password:Hh4kPq9zWe2s": ""})));
    assert_eq!(sandbox.diff("").exits(2).flagged_by("workload/invalid"), ["key", "number", "plain", "pull"]);
    for format in FORMATS {
        let run = sandbox.run(&format!("diff --base main -o {format}"));
        ["fjq8Lm3p", "73918264", "Qz7wTr5n", "Hh4kPq9z"].into_iter().fold(run, Run::never_says);
    }
}

#[test]
fn an_api_is_removed_only_from_the_version_that_removes_it() {
    let sandbox = shop();
    sandbox.put("web/budget.yaml", object("policy/v1beta1", "PodDisruptionBudget", "web")).branch();
    assert_eq!(sandbox.json("validate --kube-version 1.25").rules("error"), ["workload/removed-api"]);
    assert_eq!(sandbox.json("validate --kube-version 1.24").exits(0).rules("note"), ["workload/unchecked"]);
}

#[test]
fn a_denial_of_the_tracking_annotation_is_certain_only_with_argo_cds_settings() {
    let sandbox = shop();
    sandbox.put("db/policy.json", list(guard(&["CREATE"], "!has(object.metadata.annotations)"))).branch();
    assert_eq!(sandbox.json("validate").exits(0).says("tracking mark").flagged_by("admission/denied"), ["db", "web"]);
    let tracking = |method: &str| labelled_argocd_cm(json!({"application.resourceTrackingMethod": method}));
    assert_eq!(sandbox.put("apps/settings.yaml", tracking("annotation")).json("validate").rules("error").len(), 2);
    sandbox.put("apps/settings.yaml", tracking("label")).run("validate").says("No findings");
}

#[test]
fn an_annotation_for_github_names_the_resource_once() {
    let sandbox = shop();
    sandbox.put("web/deployment.yaml", deployment("web", "web:v1").with("spec replicas", -1)).branch();
    sandbox.run("validate -o github").says(": Deployment web/web: `spec.replicas`");
}

#[test]
fn a_node_port_outside_the_default_range_is_a_warning() {
    let sandbox = shop();
    let exposed =
        |port: u16| service("web").with("spec", json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]}));
    sandbox.put("web/service.yaml", exposed(30080)).branch().run("validate").says("No findings");
    let run = sandbox.put("web/service.yaml", exposed(8080)).diff("").exits(1);
    assert_eq!(run.found("warning"), ["workload/invalid web"]);
}
