//! Remote bases, files and charts. argoplan fetches them, and Kustomize never does.

use super::*;

fn fetch(sandbox: &Sandbox, flags: &str) -> Run {
    render_with(sandbox, flags, json!({}), with_options("--enable-helm"))
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_remote_base_is_fetched_on_request_and_then_kept() {
    let sandbox = with_files(&[
        (KUSTOMIZATION, "resources: ['https://git.example.com/base.git//overlay?ref=v1']"),
        ("own/kustomization.yaml", "resources: [map.yaml]"),
        ("own/map.yaml", &map("own")),
    ]);
    for (path, text) in [
        ("overlay/kustomization.yaml", format!("resources: [../base, '{URL}/own']")),
        ("base/kustomization.yaml", "resources: [map.yaml]".to_owned()),
        ("base/map.yaml", map("remote")),
        ("wide/kustomization.yaml", "resources: [../base/map.yaml]".to_owned()),
    ] {
        sandbox.write(&format!("server/base.git/{path}"), text);
    }
    sandbox.shell("git config --global url.\"file://$PWD/server/\".insteadOf https://git.example.com/");
    sandbox.shell("cd server/base.git; git init -q -b main; git add -A; git commit -qm base; git tag v1");
    unseen(&fetch(&sandbox, ""));
    assert_eq!(names(&items(&fetch(&sandbox, "--fetch"))), ["own", "remote"]);
    sandbox.shell("rm -rf server").write("repo/own/map.yaml", map("edited"));
    assert_eq!(names(&items(&fetch(&sandbox, ""))), ["edited", "remote"]);
    sandbox.write("repo/app/kustomization.yaml", "resources: ['https://git.example.com/base.git//wide?ref=v1']");
    fetch(&sandbox, "").fails_with("outside its kustomization's directory");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_url_is_asked_for_once_and_only_with_fetch() {
    let server = Mock::start(|request| match request.line().as_str() {
        "GET /map.yaml" => Reply::new(200, "", &map("remote")),
        "GET /patch.yaml" => Reply::new(200, "", &(map("remote") + "data: {a: patched}")),
        _ => Reply::new(200, "", "text"),
    });
    let url = server.url();
    let kustomization = format!(
        "resources: ['{url}/map.yaml']\ntransformers: [config.yaml]\n\
         configMapGenerator: [{{name: a, files: ['{url}/note.txt']}}]"
    );
    let config =
        format!("{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{url}/patch.yaml'}}");
    let sandbox = with_files(&[(KUSTOMIZATION, &kustomization), ("app/config.yaml", &config)]);
    unseen(&fetch(&sandbox, ""));
    let fetched = items(&fetch(&sandbox, "--fetch"));
    assert_eq!([&fetched[0]["data"], &fetched[1]["data"]], [&json!({"note.txt": "text"}), &json!({"a": "patched"})]);
    sandbox.write("repo/app/kustomization.yaml", kustomization + "\n# Built again.");
    assert_eq!(items(&fetch(&sandbox, "")), fetched);
    assert_eq!(server.stop().len(), 3);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn neither_a_chart_nor_its_schema_reaches_the_network_without_fetch() {
    let server = Mock::start(|_| Reply::new(404, "", ""));
    let url = server.url();
    let sandbox = with_files(&[(KUSTOMIZATION, &format!("helmCharts: [{{name: web, repo: '{url}'}}]"))]);
    unseen(&fetch(&sandbox, ""));
    write_chart(&sandbox, "repo/app/charts/web");
    assert_eq!(names(&items(&fetch(&sandbox, ""))), ["chart"]);
    sandbox.write("repo/app/charts/web/values.schema.json", json!({"$ref": format!("{url}/schema.json")}).to_string());
    unseen(&fetch(&sandbox, ""));
    assert_eq!(server.stop().len(), 0);
}
