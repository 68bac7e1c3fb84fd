//! `--rendered`, `--repo` and the children of an app-of-apps.

use crate::support::projects::*;

fn cluster_role() -> Value {
    object("rbac.authorization.k8s.io/v1", "ClusterRole", "reader")
}

fn rendering(project: Value, resources: &[Value]) -> Run {
    given(&[project, app("web")]).write_json("web.json", resources).json("validate -f in.json --rendered web=web.json")
}

#[test]
fn applications_whose_resources_were_not_seen_are_named() {
    let sandbox = given(&[project(), app("web"), app("api")]);
    sandbox.write_json("web.json", &[object("v1", "Service", "web")]);
    let run = sandbox.json("validate -f in.json --rendered web=web.json").exits(0).says("no checkout of https://git.");
    assert!(run.findings("project/unseen")[0]["message"].as_str().unwrap().ends_with("checked: api"));
}

#[test]
fn a_rendering_that_shows_nothing_is_no_pass() {
    let run = rendering(project(), &[]).says("holds no manifest");
    assert_eq!(
        (run.rules("warning"), run.rules("note")),
        (vec!["project/unused-rendered".into()], vec!["project/unseen".into()])
    );

    let sandbox = given(&[project(), app("web")]);
    sandbox
        .write("chart/Chart.yaml", "name: web")
        .write("broken.yaml", "kind: [")
        .write_json("ok.json", &[cluster_role()]);
    sandbox.run("validate -f in.json --rendered web=chart").exits(2).says("helm template");
    sandbox.run("validate -f in.json --rendered web=broken.yaml").exits(2).says("broken.yaml:");
    sandbox.run("validate -f in.json --rendered web=absent.yaml").exits(2).says("absent.yaml cannot be read");
    sandbox.run("validate -f in.json --rendered wbe=ok.json").says("did you mean `web`?");
}

#[test]
fn renderings_are_read_as_charts_write_them() {
    let settings = object("v1", "ConfigMap", "argocd-cm");
    let run = rendering(
        project(),
        &[
            object("v1", "Secret", "filled-in-later").with("data token", "<path:secret/data/shop#token>"),
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "migrate-"}}),
            cluster_role().with("metadata annotations helm.sh/hook", "test"),
            settings.clone().with("metadata namespace", "argocd"),
            settings,
        ],
    );
    assert_eq!(found(&run.says("namespace argocd is not permitted"), "error"), ["project/resource-namespace web"]);
}

#[test]
fn a_custom_kinds_scope_comes_from_its_crd() {
    let widget = object("example.com/v1", "Widget", "w");
    assert_eq!(
        found(&rendering(project(), std::slice::from_ref(&widget)).exits(0), "note"),
        ["project/undetermined web"]
    );
    for (scope, code) in [("Namespaced", 0), ("Cluster", 1)] {
        let spec = json!({"group": "example.com", "scope": scope, "names": {"kind": "Widget", "plural": "widgets"}});
        let crd =
            object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com").with("spec", spec);
        let sandbox = given(&[project(), app("web"), crd]);
        let run = sandbox
            .write_json("w.json", std::slice::from_ref(&widget))
            .json("validate -f in.json --rendered web=w.json");
        assert!(run.exits(code).findings("project/undetermined").is_empty());
    }
}

#[test]
fn a_checkout_supplies_plain_directories() {
    let recursive = app("deep").with("spec source directory", json!({"recurse": true, "exclude": "skipped/*"}));
    let sandbox = given(&[project(), app("flat"), recursive, app("built"), app("absent")]);
    for file in ["flat/inner/role.json", "deep/inner/role.json", "built/role.json"] {
        sandbox.write_json(&format!("repo/{file}"), &[cluster_role()]);
    }
    sandbox.write_json("repo/deep/skipped/space.json", &[object("v1", "Namespace", "a")]);
    sandbox.write("repo/built/kustomization.yaml", "resources: []");
    let run = sandbox
        .json("validate -f in.json --repo git@git.example.com:acme/deploy=repo")
        .says("checked: absent and built");
    assert_eq!(found(&run, "error"), ["project/resource deep"]);
    assert_eq!(run.findings("project/resource")[0]["file"], "repo/deep/inner/role.json");
    assert_eq!(found(&run, "warning"), ["application/unreadable-source absent"]);
}

#[test]
fn children_are_followed_with_the_projects_and_sets_beside_them() {
    let parent = |name| app(name).with("spec project", "default").with("spec destination namespace", "argocd");
    let sandbox = given(&[parent("root")]);
    sandbox.write_json("repo/root/all.json", &[parent("root"), parent("team"), project()]);
    sandbox.write_json("repo/team/all.json", &[chart("cache"), set("web-{{env}}", list("env", &["prod"]))]);
    sandbox.write_json("repo/web/role.json", &[cluster_role()]);
    let run = sandbox.json(&format!("validate -f in.json --repo {REPO}=repo")).exits(1);
    assert_eq!(found(&run, "error"), ["project/source cache", "project/resource shops"]);
}

#[test]
fn creating_a_namespace_needs_the_kind() {
    let creating = app("web").with("spec syncPolicy syncOptions", json!(["CreateNamespace=true"]));
    validate(&[project(), creating.clone()]).exits(0).says("fails if the namespace is missing");
    let managing = creating.with("spec syncPolicy managedNamespaceMetadata", json!({"labels": {"a": "b"}}));
    assert_eq!(found(&validate(&[project(), managing]), "error"), ["project/resource web"]);
}

fn with_rendered(objects: &[Value], rendered: &[Value]) -> Run {
    given(objects).write_json("out.json", rendered).json("validate --target kube -f in.json --rendered root=out.json")
}

#[test]
fn a_child_meets_the_schema_the_policies_and_the_gates_as_its_parent_has_it() {
    use crate::support::manifests::{binding, policy};
    let root = app("root").with("spec project", "default").with("spec destination namespace", "argocd");
    let input = [project(), root, app("web"), policy("guard"), binding("guard", "guard")];
    let errors = |child: Value| found(&with_rendered(&input, &[child]), "error");
    assert_eq!(errors(app("web")), [""; 0]);
    assert_eq!(errors(chart("web")), ["project/source web"]);
    assert_eq!(errors(app("cart").with("spec syncPolicy automatd", json!({}))), ["schema/unknown-field cart"]);
    assert_eq!(errors(app("forbidden")), ["admission/denied forbidden"]);
    let sandbox = given(&input);
    let run = sandbox
        .write_json("out.json", &[app("forbidden")])
        .json("validate -f in.json --against in.json --rendered root=out.json");
    assert_eq!(found(&run.exits(0), "warning"), ["admission/denied forbidden"]);
}

#[test]
fn what_argo_cd_cannot_place_or_find_is_invalid() {
    let nowhere = app("root").with("spec project", "default").with("spec destination", json!({"server": LOCAL}));
    with_rendered(&[nowhere], &[object("v1", "ConfigMap", "flags")])
        .exits(1)
        .says("Namespace for flags ConfigMap is missing");
    let sources = |file| {
        let chart = json!({"repoURL": REPO, "path": "chart", "helm": {"valueFiles": [file]}});
        app("web")
            .with("spec source", Value::Null)
            .with("spec sources", json!([chart, {"repoURL": REPO, "ref": "vals"}]))
    };
    validate(&[project(), sources("$vals/v.yaml")]).exits(0);
    validate(&[project(), sources("$values/v.yaml")]).exits(1).says("not one of the available sources");
}

#[test]
fn narrowing_a_resource_list_meets_what_a_live_status_lists() {
    let role = json!({"group": "rbac.authorization.k8s.io", "version": "v1", "kind": "ClusterRole", "name": "reader"});
    let live = app("web").with("status resources", json!([role]));
    let open = project().with("spec clusterResourceWhitelist", json!([{"group": "*", "kind": "*"}]));
    assert_eq!(found(&diff(&[open, live], &[project()]), "error"), ["project/resource web"]);
}

#[test]
fn a_broken_file_of_a_checkout_is_not_passed_over() {
    for (name, text) in
        [("x.yaml", "apiVersion: v1\nKind: Namespace\nmetadata: {name: a}\n"), ("x.json", "{\"kind\": ")]
    {
        let sandbox = given(&[project(), app("web")]);
        let run =
            sandbox.write(&format!("repo/web/{name}"), text).json(&format!("validate -f in.json --repo {REPO}=repo"));
        assert_eq!(found(&run, "warning"), ["application/unreadable-source web"]);
    }
}
