//! Chart repositories, registries and values URLs: only with `--fetch`, and then from the cache.

use super::super::server::{Server, archive};
use super::*;

const VERSION: &str = "{{ .Chart.Version | quote }}";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// `me:hunter22`.
const BASIC: &str = "Basic bWU6aHVudGVyMjI=";

fn pulled(repository: &str, version: &str) -> Value {
    json!({"repoURL": repository, "chart": "db", "targetRevision": version})
}

#[test]
#[ignore = "needs helm and kustomize"]
fn what_was_fetched_serves_offline_on_another_machine() {
    let (sandbox, server) = (checkout("{{ .Values.from }}"), Server::start());
    server.charts("", &[chart("db", "1.0.0", VERSION), chart("db", "2.0.0", VERSION)]);
    server.put("/values.yaml", "from: url");
    depend_on(&sandbox, "^1", &server.url);
    let sources = [
        (pulled(&server.url, "*"), "2.0.0"),
        (local(json!({"valueFiles": [format!("{}/values.yaml", server.url)]})), "1.0.0 url"),
    ];
    for (source, expected) in &sources {
        is_unseen(render(&sandbox, "", source), "is not in the cache");
        assert!(server.requests().is_empty());
        assert_eq!(texts(&render(&sandbox, "--fetch", source)), *expected);
        server.requests();
        let other = Sandbox::new();
        [".cache", "repo"].iter().for_each(|directory| other.copy(sandbox.path(directory)));
        assert_eq!(texts(&render(&other, "", source)), *expected);
        assert!(server.requests().is_empty());
    }
    server.charts("", &[chart("db", "1.1.0", VERSION), chart("db", "3.0.0", VERSION)]);
    server.put("/values.yaml", "from: changed");
    assert_eq!(sources.map(|(source, _)| texts(&render(&sandbox, "--fetch", &source))), ["3.0.0", "1.1.0 changed"]);
}

#[test]
fn a_missing_version_is_an_error_and_a_missing_server_is_not() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    server.charts("/stable", &[chart("db", "1.0.0", VERSION)]);
    for flags in ["--fetch", ""] {
        fails(render(&sandbox, flags, &pulled(&format!("{}/stable", server.url), "1.0.1")), "does not exist");
    }
    is_unseen(render(&sandbox, "--fetch", &pulled(&server.url, "1.0.0")), "answers 404");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_stored_password_goes_only_to_its_own_server() {
    let (sandbox, server, storage) = (Sandbox::new(), Server::start(), Server::start());
    storage.charts("", &[chart("db", "1.0.0", VERSION), chart("db", "2.0.0", VERSION)]);
    let releases = json!([
        {"version": "1.0.0", "urls": [format!("{}/db-1.0.0.tgz", storage.url)]},
        {"version": "2.0.0", "urls": ["moved.tgz"]},
    ]);
    server.put("/index.yaml", json!({"entries": {"db": releases}}).to_string());
    server.redirect("/moved.tgz", &format!("{}/db-2.0.0.tgz", storage.url));
    server.lock("/", BASIC, "Basic");
    let in_the_input = server.url.replace("//", "//me:hunter22@");
    is_unseen(render(&sandbox, "--fetch", &pulled(&in_the_input, "1.0.0")), "answers 401").never_says("hunter22");
    let stored =
        json!({"repositories": [{"name": "own", "url": server.url, "username": "me", "password": "hunter22"}]});
    sandbox.write("helm/repositories.yaml", stored.to_string());
    let home = sandbox.path("helm").display().to_string();
    let sandbox = sandbox.env("HELM_CONFIG_HOME", &home);
    for version in ["1.0.0", "2.0.0"] {
        assert_eq!(texts(&render(&sandbox, "--fetch", &pulled(&server.url, version))), version);
    }
    assert_eq!(storage.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), ["", ""]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_registry_gives_a_chart_for_a_docker_login() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    let host = server.url.trim_start_matches("http://");
    server.artifact("charts/db", "1.2.0_b7", CHART_LAYER, archive("db/", &chart("db", "1.2.0+b7", VERSION)));
    server.put("/v2/charts/db/tags/list", r#"{"tags": ["1.0.0", "1.2.0_b7", "2.0.0", "latest"]}"#);
    server.put("/token", r#"{"token": "granted"}"#);
    server.lock("/token", BASIC, "Basic");
    server.lock("/v2/", "Bearer granted", &format!(r#"Bearer realm="{}/token",service="test""#, server.url));
    let source = pulled(&format!("{host}/charts"), "1.x");
    is_unseen(render(&sandbox, "--fetch", &source), "helm registry login");
    sandbox.write(".docker/config.json", json!({"auths": {host: {"auth": &BASIC[6..]}}}).to_string());
    assert_eq!(["--fetch", ""].map(|flags| texts(&render(&sandbox, flags, &source))), ["1.2.0+b7"; 2]);
}

#[test]
fn an_oci_artifact_is_a_checkout_if_it_matches_its_digest() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    let files = json!({"prod/cm.yaml": config_map("packed").replace("{{ .Chart.Name }}", "web")});
    let digest = server.artifact("shop", "v1", "application/vnd.oci.image.layer.v1.tar+gzip", archive("./", &files));
    let url = format!("{}/shop", server.url.replace("http", "oci"));
    let source = json!({"repoURL": url, "targetRevision": "v1", "path": "prod"});
    assert_eq!(["--fetch", ""].map(|flags| texts(&render(&sandbox, flags, &source))), ["packed"; 2]);
    server.put(&format!("/v2/shop/blobs/{digest}"), archive("other/", &files));
    is_unseen(render(&Sandbox::new(), "--fetch", &source), "does not match its digest");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_lock_file_from_helm_is_accepted_until_the_dependencies_change() {
    let sandbox = checkout("web");
    sandbox.write("repo/db/Chart.yaml", metadata("db", "1.0.0")).write("repo/db/templates/cm.yaml", config_map("db"));
    let declare = |version: &str| {
        let dependency = json!([{
            "alias": "store", "name": "db", "version": version, "repository": "file://../db", "tags": ["a"],
            "condition": "store.enabled", "import-values": [{"parent": "p", "child": "c"}],
        }]);
        sandbox.write("repo/app/Chart.yaml", format!("{}dependencies: {dependency}\n", metadata("web", "1.0.0")));
    };
    declare(">=1.0.0 <2");
    sandbox.shell("cd repo/app; helm dependency update; rm -r charts");
    assert_eq!(texts(&render(&sandbox, "", &local(json!(null)))), "db web");
    assert!(!sandbox.path("repo/app/charts").exists());
    declare("1.x");
    fails(render(&sandbox, "", &local(json!(null))), "out of sync");
}
