//! Kustomize sources. Each test has its repository in `repo`, and its source in `repo/app`.

mod cache;
mod guards;
mod locations;
mod remote;

use crate::support::*;

const URL: &str = "https://git.example.com/shop.git";
const UNRESTRICTED: &str = "--enable-helm --load-restrictor LoadRestrictionsNone";
const KUSTOMIZATION: &str = "app/kustomization.yaml";

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - {name: web, image: 'web:1'}
";

pub fn map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

pub fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(&format!("repo/{path}"), text);
    }
    sandbox
}

/// `settings` are the other fields of the source.
pub fn render_with(sandbox: &Sandbox, flags: &str, mut settings: Value, argocd_cm: Option<Value>) -> Run {
    (settings["repoURL"], settings["path"]) = (json!(URL), json!("app"));
    let manifests = [Some(app("web").with("spec source", settings)), argocd_cm.map(labelled_argocd_cm)];
    let manifests: Vec<Value> = manifests.into_iter().flatten().collect();
    sandbox.on(&format!("render --workloads --target kube --repo {URL}=repo {flags}"), &manifests)
}

fn render(sandbox: &Sandbox, build_options: &str) -> Run {
    render_with(sandbox, "", json!({}), with_options(build_options))
}

fn with_options(build_options: &str) -> Option<Value> {
    Some(json!({"kustomize.buildOptions": build_options}))
}

#[track_caller]
pub fn items(run: &Run) -> Value {
    let workload = run.list("workloads").remove(0);
    assert_eq!(workload["complete"], true, "{}", run.text());
    workload["items"].clone()
}

/// The one error, which says that Argo CD would fail.
#[track_caller]
pub fn failure(run: &Run) -> Value {
    let mut errors = run.list("diagnostics");
    errors.retain(|finding| finding["severity"] == "error");
    assert_eq!(errors.len(), 1, "{}", run.text());
    errors.remove(0)
}

pub trait Failing {
    fn fails_with(self, reason: &str) -> Self;
}

impl Failing for Run {
    #[track_caller]
    fn fails_with(self, reason: &str) -> Self {
        assert!(failure(&self)["message"].as_str().unwrap().contains(reason), "{}", self.text());
        self
    }
}

/// Commits the repository with a root Application, and returns a runner for commands in it. They find the root
/// themselves, and no `argocd-cm`.
fn committed(sandbox: &Sandbox, options: Value) -> impl Fn(&str) -> Run {
    let source = json!({"repoURL": URL, "path": "app", "kustomize": options});
    sandbox.write("repo/root.yaml", app("web").with("spec source", source).to_string());
    sandbox.shell(&format!(
        "cd repo; rm -rf .git; git init -q -b main; git remote add origin {URL}; git add -A; git commit -qm all"
    ));
    |line| Run::of(sandbox.command(line).current_dir(sandbox.path("repo")))
}

/// Why the source is unseen.
#[track_caller]
pub fn unseen(run: &Run) -> String {
    assert_eq!(run.rules("error"), [""; 0], "{}", run.text());
    run.json()["coverage"]["unseen"][0]["reason"].as_str().expect("the source is unseen").to_owned()
}

/// `FILE:LINE` of a finding.
pub fn place(finding: &Value) -> String {
    format!("{}:{}", finding["file"].as_str().unwrap(), finding["line"])
}

/// A chart whose only object shows `.Values.a`.
fn write_chart(sandbox: &Sandbox, directory: &str) {
    sandbox.write(&format!("{directory}/Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}");
    sandbox.write(&format!("{directory}/values.yaml"), "a: chart-1");
    sandbox.write(&format!("{directory}/templates/map.yaml"), map("chart") + "data: {a: '{{ .Values.a }}'}\n");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn options_have_the_effect_of_kustomize_edit() {
    let own = "resources: [web.yaml]\nnamePrefix: own-\nlabels: [{pairs: {a: own}}]\n\
        images: [{name: web, newName: old, newTag: '5'}, {name: other, newTag: '9'}, {name: old, newTag: '6'}]\n";
    for (options, edit) in [
        (json!({"images": ["web:2"]}), "set image web:2"),
        (json!({"images": ["web=*:2"]}), "set image 'web=*:2'"),
        (json!({"images": ["web=reg:5000/new:*"]}), "set image 'web=reg:5000/new:*'"),
        (json!({"images": ["web=new@sha256:abc", "x:1"]}), "set image web=new@sha256:abc x:1"),
        (json!({"images": ["x:1"]}), "set image x:1"),
        (json!({"replicas": [{"name": "web", "count": "3"}]}), "set replicas web=3"),
        (json!({"namePrefix": "a-"}), "set nameprefix a-"),
        (json!({"commonLabels": {"b": "yes"}}), "add label b:yes"),
        (
            json!({"commonLabels": {"a": "1"}, "labelWithoutSelector": true, "forceCommonLabels": true}),
            "add label --force --without-selector a:1",
        ),
        (json!({"commonAnnotations": {"a": "\"b:c\""}}), "add annotation 'a:\"b:c\"'"),
    ] {
        let sandbox = with_files(&[(KUSTOMIZATION, own), ("app/web.yaml", DEPLOYMENT)]);
        let rendered = items(&render_with(&sandbox, "", json!({"kustomize": options}), None));
        assert_eq!(sandbox.read("repo/app/kustomization.yaml"), own);
        sandbox.shell(&format!("cd repo/app; kustomize edit {edit}; kustomize build > ../../built.yaml"));
        sandbox.shell("mv repo old; mkdir -p repo/app; mv built.yaml repo/app");
        assert_eq!(rendered, items(&render(&sandbox, "")), "{edit}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn every_field_that_names_a_file_brings_it_into_the_build() {
    let kustomization = "bases: [../base]
crds: [crd.json]
configurations: [configuration.yaml]
openapi: {path: openapi.json}
replacements: [{path: replacement.yaml}]
patchesJSON6902: [{path: json.yaml, target: {version: v1, kind: ConfigMap, name: base}}]
patcheſ: [{PATH: patch.yaml}]
secretGenerator: [{name: secret, env: a.env, files: [key=a.env]}]
validators: [validator.yaml]
transformers: [transformers.yaml]
";
    let transformers = "{apiVersion: v1, kind: List, items: [
        {apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, value: added, targetFilePath: targets.yaml},
        {apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: b}, replacements: [{path: replacement.yaml}]}]}";
    let sandbox = with_files(&[
        (KUSTOMIZATION, kustomization),
        ("base/Kustomization", "resources: [map.yaml]"),
        ("base/map.yaml", &(map("base") + "data: {name: x}")),
        ("app/crd.json", "{}"),
        ("app/configuration.yaml", "namePrefix: []"),
        ("app/openapi.json", r#"{"definitions": {}}"#),
        (
            "app/replacement.yaml",
            "{source: {kind: ConfigMap}, targets: [{select: {name: base}, fieldPaths: [data.name]}]}",
        ),
        ("app/json.yaml", "- {op: add, path: /data/json, value: x}"),
        ("app/patch.yaml", &(map("base") + "data: {patch: x}")),
        ("app/a.env", "A=1"),
        ("app/none.yaml", "- {op: remove, path: /data}"),
        (
            "app/validator.yaml",
            "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: v}, path: none.yaml, target: {name: none}}",
        ),
        ("app/transformers.yaml", &format!("---\n{transformers}")),
        ("app/targets.yaml", "targets: [{selector: {kind: ConfigMap}, fieldPath: data/value}]"),
    ]);
    let expected = json!({"name": "base", "json": "x", "patch": "x", "value": "added"});
    assert_eq!(items(&render(&sandbox, ""))[0]["data"], expected);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_option_is_assumed_only_if_the_settings_are_unknown_and_the_source_needs_it() {
    let sandbox = with_files(&[(KUSTOMIZATION, "resources: [../map.yaml]"), ("map.yaml", &map("above"))]);
    let validate = |options: Value| committed(&sandbox, options)("validate");
    validate(json!({})).exits(0).says("LoadRestrictionsNone").never_says("--enable-helm");
    assert_eq!(place(&failure(&render(&sandbox, ""))), "repo/app/kustomization.yaml:1");
    sandbox.write("repo/app/kustomization.yaml", "helmCharts: [{name: web}]");
    write_chart(&sandbox, "repo/app/charts/web");
    validate(json!({"version": "v5"})).exits(0).says("--enable-helm").never_says("LoadRestrictionsNone");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_random_value_of_a_chart_is_not_a_change() {
    let sandbox = with_files(&[(KUSTOMIZATION, "helmCharts: [{name: web}]")]);
    write_chart(&sandbox, "repo/app/charts/web");
    sandbox.write("repo/app/charts/web/templates/key.yaml", map("key") + "data: {a: 'a{{ randAlpha 20 }}'}\n");
    let run = committed(&sandbox, json!({}));
    sandbox.shell("echo '# A comment.' >> repo/app/charts/web/templates/map.yaml");
    let diff = || run("diff --base main -o json");
    diff().exits(0);
    sandbox.write("repo/app/charts/web/values.yaml", "a: other");
    let changed = diff().exits(1).list("workloads").remove(0);
    assert_eq!(changed["resources"].as_array().unwrap().iter().map(|one| &one["name"]).collect::<Vec<_>>(), ["chart"]);
}
