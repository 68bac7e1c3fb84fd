//! ApplicationSets whose clusters are not known.

use super::pull_request::*;
use crate::support::*;

/// A set for every cluster, with a folder of its own for the cluster `eu`.
fn fleet(default: &str) -> Value {
    let clusters = json!({"clusters": {"selector": {"matchLabels": {"tier": "web"}}, "values": {"folder": default}}});
    let list = json!({"list": {"elements": [{"name": "eu", "values.folder": "eu"}, {"name": "retired", "values.folder": "retired"}]}});
    let template = child("web-{{name}}", "web/{{values.folder}}");
    let template = template.with("spec destination", json!({"server": "{{server}}", "namespace": "web"}));
    set_of("fleet", json!({"merge": {"mergeKeys": ["name"], "generators": [clusters, list]}}), &template)
}

fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, image) in [("base", "web:v1"), ("eu", "web:v1"), ("next", "web:v3")] {
        sandbox.put(&format!("web/{folder}/web.yaml"), deployment("web", image));
    }
    sandbox.put("set.yaml", fleet("base")).branch();
    sandbox
}

#[track_caller]
fn previews(run: &Run) -> Vec<String> {
    assert_eq!(workloads(run), ["update fleet?"]);
    run.list("workloads")[0]["previews"].as_array().into_iter().flatten().map(describe).collect()
}

#[test]
fn an_unexpanded_set_is_never_no_findings() {
    let sandbox = checkout();
    sandbox.run("validate").exits(0).never_says("No findings").says("1 ApplicationSet that cannot be expanded offline");
    sandbox.put("web/next/web.yaml", deployment("web", "web:v4")).diff("").exits(0);
}

#[test]
fn a_change_is_shown_for_the_clusters_that_the_set_describes() {
    let sandbox = checkout();
    let run = sandbox.put("web/eu/web.yaml", deployment("web", "web:v2")).diff("").exits(1);
    assert_eq!(previews(&run), ["update web-eu: update Deployment web/web"]);
    assert_eq!((run.found("warning"), coverage(&run).2), (vec!["render/unseen fleet".into()], vec!["fleet".into()]));
    sandbox.run("diff --base main").says("web:v1 -> v2, in web-eu");
}

#[test]
fn new_values_are_previewed_and_are_no_reason_to_fear_deletes() {
    let run = checkout().put("set.yaml", fleet("next")).diff("").exits(1);
    assert_eq!(previews(&run), ["update web-any-cluster: update Deployment web/web"]);
    assert_eq!(run.rules("warning"), ["render/unseen"]);
    let selector = json!({"matchLabels": {"env": "prod"}});
    let mut narrowed = fleet("base");
    narrowed["spec"]["generators"][0]["merge"]["generators"][0]["clusters"]["selector"] = selector;
    assert!(checkout().put("set.yaml", narrowed).diff("").rules("warning").contains(&"appset/undetermined".into()));
}

#[test]
fn a_source_that_the_change_breaks_is_an_error_and_one_that_it_removes_a_warning() {
    let sandbox = checkout();
    sandbox.write("web/eu/web.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: [\n");
    assert_eq!(sandbox.diff("").exits(2).found("error"), ["application/unreadable-source fleet"]);
    assert!(
        sandbox
            .shell("rm -r web/eu")
            .diff("")
            .exits(1)
            .rules("warning")
            .contains(&"application/unreadable-source".into())
    );
}

#[test]
fn a_values_file_that_a_template_may_read_touches_the_set() {
    let sandbox = Sandbox::new();
    let files = json!(["$values/{{metadata.annotations.prefix}}environments/{{metadata.labels.env}}/dns.yaml"]);
    let sources = json!([
        {"repoURL": "{{metadata.annotations.repository}}", "targetRevision": "{{metadata.annotations.revision}}", "ref": "values"},
        {"repoURL": "http://127.0.0.1:1", "chart": "dns", "targetRevision": "1.0.0", "helm": {"valueFiles": files}},
    ]);
    let spec =
        json!({"project": "default", "sources": sources, "destination": {"name": "{{name}}", "namespace": "dns"}});
    let clusters = json!({"clusters": {"selector": {"matchLabels": {"dns": "true"}}}});
    sandbox.put("set.yaml", set_of("dns", clusters, &child("dns-{{name}}", "").with("spec", spec))).branch();
    sandbox.write("environments/prod/mesh.yaml", "replicas: 2").diff("").exits(0);
    let run = sandbox.write("environments/prod/dns.yaml", "replicas: 2").diff("").exits(1);
    assert_eq!(workloads(&run.says("may read environments/prod/dns.yaml")), ["update dns?"]);
}
