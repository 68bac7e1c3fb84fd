//! Which documents count as manifests, and what is said about the others.

use crate::support::*;

#[test]
fn a_broken_manifest_in_a_directory_is_an_error() {
    let secret = |label: &str| format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  {label}\n");
    for (text, help) in [
        (project_yaml("a").replace("kind:", "Kind:"), "did you mean `kind`?"),
        (project_yaml("a").replace("apiVersion:", "apiversion:"), "did you mean `apiVersion`?"),
        (project_yaml("a").replace("metadata:", "metdata:"), "did you mean `metadata`?"),
        (project_yaml("a").replace("AppProject", "Aplication"), "did you mean `Application`?"),
        (project_yaml("a").replace("AppProject", "appproject"), "did you mean `AppProject`?"),
        (project_yaml("a").replace("AppProject", "Project"), "did you mean `AppProject`?"),
        (project_yaml("a").replace("v1alpha1", "v1"), "write `apiVersion: argoproj.io/v1alpha1`"),
        (project_yaml("a").replace("argoproj.io", "argocd.io"), "write `apiVersion: argoproj.io/v1alpha1`"),
        (project_yaml("a").replace("argoproj.io/v1alpha1", "v1"), "write `apiVersion: argoproj.io/v1alpha1`"),
        (
            project_yaml("a").replace("apiVersion: argoproj.io/v1alpha1\n", ""),
            "write `apiVersion: argoproj.io/v1alpha1`",
        ),
        (project_yaml("a").replace("kind: AppProject\n", ""), "add `kind`"),
        (project_yaml("a").replace("  name: a", "  labels: {}"), "add `metadata.name`"),
        (project_yaml("a").replace("  name: a", "name: a"), "indented"),
        (project_yaml("a").replace("name:", "generateName:"), "write `name`"),
        (project_yaml("1"), "put it in quotes"),
        ("kind: Application\n".into(), "write `apiVersion"),
        ("// the project\n{\"kind\":\"AppProject\"}".into(), "JSON does not allow comments"),
        ("../projects/a.yaml".into(), "a manifest is a map"),
        ("metadata:\n  name: a\nspec: {}\n".into(), "add `kind`"),
        ("apiVersion: argoproj.io/v1al".into(), "add `kind`"),
        (project_yaml("a") + "---\nsourceRepos: []\n", "add `kind`"),
        ("apiVersion: v1\nkind: List\nitem: []\n".into(), "put the manifests under `items`"),
        (secret("labels: {argocd.argoproj.io/secret-type: repositry}"), "did you mean `repository`?"),
        (
            secret("labels: {argocd.argoproj.io/secrettype: repository}"),
            "did you mean `argocd.argoproj.io/secret-type`?",
        ),
        (secret("annotations: {argocd.argoproj.io/secret-type: repository}"), "make it a label"),
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.write("in/a.yaml", &text).json("validate -f in").exits(1);
        let findings = run.findings("input/malformed");
        assert!(findings.len() == 1 && findings[0]["help"].as_str().unwrap().contains(help), "{text}\n{findings:?}");
        sandbox.run("validate -f in --allow input/*").exits(1);
    }
}

#[test]
fn other_kinds_are_notes_until_they_would_be_left_out() {
    let sandbox = Sandbox::new();
    let other = |api_version, kind| format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n");
    let namesakes = [("postgresql.cnpg.io/v1", "Cluster"), ("core.oam.dev/v1beta1", "Application")];
    let others =
        [("apps/v1", "Deployment"), ("argoproj.io/v1alpha1", "Rollout"), ("kargo.akuity.io/v1alpha1", "Project")];
    let text: String = namesakes.into_iter().chain(others).map(|(version, kind)| other(version, kind)).collect();
    sandbox.write("a.yaml", project_yaml("a") + &text);
    assert_eq!(sandbox.json("validate -f a.yaml").exits(0).findings("input/unsupported-kind").len(), 5);
    assert_eq!(sandbox.json("diff --target local -f a.yaml").exits(2).rules("error"), ["input/unsupported-kind"; 5]);
}

#[test]
fn a_setting_outside_argo_cds_namespace_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: gitops}\n");
    assert_eq!(sandbox.json("validate --target kube -f a.yaml").exits(1).rules("error"), ["input/wrong-namespace"]);
    sandbox.run("validate --target kube -n gitops -f a.yaml").exits(0);
}

#[test]
fn a_missing_namespace_does_not_hide_a_duplicate() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", project_yaml("a")).write("b.yaml", project_yaml("a\n  namespace: argocd"));
    sandbox.run("validate -f a.yaml -f b.yaml").exits(1).says("input/duplicate").says("a.yaml:4:9").says("b.yaml:4:9");
}

#[test]
fn an_item_of_a_list_has_its_own_place() {
    let list = "apiVersion: argoproj.io/v1alpha1\nkind: AppProjectList\nitems:\n- metadata: {name: a}\n  spec: {}\n\
        - metadata: {name: b}\n  spec:\n    sourceRepo: []\n";
    let run = Sandbox::new().run_with_stdin("validate -f - -o json", list).exits(1);
    let finding = &run.findings("schema/unknown-field")[0];
    let place = ["file", "line", "column", "field"].map(|key| finding[key].to_string());
    assert_eq!(place, ["\"<stdin>\"", "8", "5", "\"spec.sourceRepo\""]);
    assert_eq!(finding["object"]["name"], "b");
}

#[test]
fn an_unknown_field_of_akuitys_kinds_warns_and_is_kept() {
    let sandbox = Sandbox::new();
    let cluster =
        "apiVersion: argocd.akuity.io/v1alpha1\nkind: Cluster\nmetadata: {name: edge}\nspec: {data: {novel: 1}}\n";
    sandbox.write("a.yaml", cluster);
    assert_eq!(sandbox.json("validate -f a.yaml").exits(0).findings("schema/unknown-field")[0]["severity"], "warning");
    sandbox.run("render -f a.yaml").says("novel: 1");
}

#[test]
fn what_a_paste_leaves_behind_is_named() {
    let manifest = project_yaml("a");
    for (text, cause) in [
        (format!("```yaml\n{manifest}```\n"), "Markdown fences"),
        (manifest.replacen("apiVersion: ", "apiVersion:\u{a0}", 1), "no-break spaces"),
        (manifest.replace("AppProject", "ＡｐｐＰｒｏｊｅｃｔ"), "not ASCII"),
    ] {
        Sandbox::new().run_with_stdin("validate -f -", &text).exits(1).says(cause);
    }
}
