//! A chart from a pull request reads nothing outside the checkout, and runs nothing.

use super::super::server::{Server, archive};
use super::*;

const PRIVATE: &str = "outside-the-checkout";

#[test]
fn no_argument_reads_a_file_outside_the_checkout() {
    let sandbox = checkout(VALUES);
    sandbox.write("private.yaml", format!("a: {PRIVATE}")).write("repo/app/a.yaml", "a: b");
    let private = sandbox.path("private.yaml").display().to_string();
    let refused = [
        (json!({"valueFiles": [format!("a.yaml,{private}")]}), "at a comma"),
        (json!({"valueFiles": [format!("file://{private}")]}), "scheme `file`"),
        (json!({"fileParameters": [{"name": format!("a={private},b"), "path": "a.yaml"}]}), "has `=` or `,`"),
        (json!({"releaseName": "{{ env `HOME` }}"}), "reads the environment"),
    ];
    for (helm, reason) in refused {
        let run = render(&sandbox, "--fetch", &local(helm)).says(reason).never_says(PRIVATE);
        assert_eq!(run.list("workloads")[0]["complete"], false);
    }
    fails(render(&sandbox, "", &local(json!({"valueFiles": ["../../private.yaml"]}))), "not inside the repository");
}

#[test]
fn dependencies_and_links_stay_in_the_checkout() {
    let sandbox = checkout(VALUES);
    sandbox
        .write("db/Chart.yaml", metadata("db", "1.0.0"))
        .shell("ln -s .. repo/app/top; echo top > repo/app/.helmignore");
    for path in ["../../db", "top/../db", &sandbox.path("db").display().to_string()] {
        depend_on(&sandbox, "1.0.0", &format!("file://{path}"));
        fails(render(&sandbox, "", &local(json!(null))), "is outside the repository");
    }
    sandbox.shell("rm repo/app/.helmignore");
    is_unseen(render(&sandbox, "", &local(json!(null))), "leads to a directory that holds it");
    sandbox.shell("ln -s ../../db repo/app/charts");
    fails(render(&sandbox, "", &local(json!(null))), "app/charts leads out of the repository");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_schema_reads_no_file_and_no_url_without_fetch() {
    let (sandbox, server) = (checkout("web"), Server::start());
    sandbox.write("private.json", "{}");
    let vendor = |schema: Value| {
        let files = json!({"Chart.yaml": metadata("db", "1.0.0"), "values.schema.json": schema.to_string()});
        sandbox.write("repo/app/charts/middle/Chart.yaml", metadata("middle", "1.0.0"));
        sandbox.write("repo/app/charts/middle/charts/db-1.0.0.tgz", archive("db/", &files));
    };
    let private = sandbox.path("private.json").display().to_string();
    for schema in
        [json!({"$ref": format!("file://{private}")}), json!({"$ref": private}), json!({"$schema": server.url})]
    {
        vendor(schema);
        is_unseen(render(&sandbox, "--fetch", &local(json!(null))), "outside the chart");
    }
    vendor(json!({"properties": {"port": {"$ref": format!("{}/all.json#/definitions/port", server.url)}}}));
    let port = |port: Value| local(json!({"valuesObject": {"middle": {"db": {"port": port}}}}));
    is_unseen(render(&sandbox, "", &port(json!(80))), "all.json is not in the cache");
    assert_eq!(texts(&render(&sandbox, "", &local(json!({"skipSchemaValidation": true})))), "web");
    assert!(server.requests().is_empty());
    server.put("/all.json", r#"{"definitions": {"port": {"$ref": "number.json"}}}"#);
    server.put("/number.json", r#"{"type": "integer"}"#);
    assert_eq!(texts(&render(&sandbox, "--fetch", &port(json!(80)))), "web");
    assert_eq!(server.requests().len(), 2);
    fails(render(&sandbox, "", &port(json!("http"))), "integer");
    assert!(server.requests().is_empty());
}

#[test]
fn an_archive_unpacks_only_up_to_a_limit() {
    let sandbox = checkout("web");
    depend_on(&sandbox, "1.0.0", "");
    sandbox
        .shell("mkdir db repo/app/charts; head -c 110000000 /dev/zero > db/zeros; tar czf repo/app/charts/db.tgz db");
    is_unseen(render(&sandbox, "", &local(json!(null))), "more than 100 MiB");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn helm_gets_no_variable_and_no_flag_from_outside() {
    let sandbox = checkout("{{ .Release.Namespace | quote }}").env("HELM_NAMESPACE", PRIVATE);
    let mut without_namespace = application(&local(json!(null)));
    without_namespace["spec"]["destination"]["namespace"].take();
    let run = sandbox.on(&format!("render --workloads --target kube --repo {URL}=repo"), &[without_namespace]);
    assert_eq!(texts(&run), "default");
    assert_eq!(texts(&render(&sandbox, "", &local(json!({"namespace": "--debug"})))), "--debug");
}

#[test]
fn a_plugin_is_never_run() {
    let source = json!({"repoURL": URL, "path": "app", "plugin": {"name": "sops"}});
    is_unseen(render(&checkout("web"), "", &source), "the plugin sops renders the source");
}
