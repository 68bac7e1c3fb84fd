//! Findings about broken or encrypted input show no secret.

use crate::support::*;

const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: argocd-secret\n";

const CLUSTER: &str = "apiVersion: argocd.akuity.io/v1alpha1\nkind: Cluster\nmetadata: {name: edge}\n";

const PROJECT: &str = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: a}\n";

/// Inputs that get a finding on or beside a secret value.
fn leaky_inputs() -> Vec<String> {
    let bodies = [
        "stringData: {password: hunter2, port: 22}",
        "stringData:\n  a: hunter2\n  a: hunter2 # was hunter2",
        "stringData: {password:hunter2}",
        "stringData:\n  a: *hunter2",
        "stringData:\n  a: !hunter2",
        "stringData:\n  a: !hunter2 b",
        "stringData:\n  a: &hunter2 1",
        "stringData:\n  a: {hunter2}",
        "stringData:\n  a: {{hunter2}}",
        "stringData:\n  a: [hunter2]",
        "stringData:\n  a: hunter2: b",
        "stringData:\n  a: \"hunter2",
        "stringData:\n  a: !!int hunter2",
        "stringData:\n  a: 0123456789012",
        "stringData:\n  a: |\n-----BEGIN hunter2\nhunter2\n-----END hunter2",
        "stringData:\n  a: b\n---\n  c: hunter2",
        "stringData:\n  a: b\n...\n  c: hunter2",
        "stringData: hunter2",
        "stringData:\n- hunter2",
        "strngData: {a: hunter2}",
        "password: hunter2",
        "data:\n  a: hunter2!",
        "data:\n  a: |\n    hunter2!\n    hunter2",
        "x: &pw hunter2\nstringData: {a: *pw}",
        "  annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, a: 1}",
        "stringData: {a: hunter2}\napiVersion: v1\nkind: ConfigMap",
    ];
    let one_line = r#"{"apiVersion":"v1","kind":"Secret","metadata":{"name":"A"},"data":{"a":"hunter2="}}"#;
    let others = [
        one_line.to_owned(),
        one_line.replace("Secret", "Secrett"),
        one_line.replace("\"kind\"", "\"Kind\""),
        one_line.replace("\"v1\"", "\"v2\""),
        one_line.replace("}}", "}"),
        format!("{one_line}{one_line}{}", one_line.replace("}}", ",}}")),
        format!(r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"B"}}}} {one_line}"#),
        format!("{{apiVersion: v1, kind: List, items: [{{kind: AppProject}}, {one_line}]}}"),
        format!("{CLUSTER}spec: {{data: {{directClusterSpec: {{token: hunter2, server: 1}}}}}}"),
        format!("{CLUSTER}spec:\n  data:\n    directClusterSpec:\n      tokn: hunter2"),
        format!("{CLUSTER}spec:\n  data:\n    directClusterSpec:\n      token: hunter2: a"),
        format!("{PROJECT}spec: {{sourceRepos: 'https://ci:hunter2@example.com'}}"),
        format!("{PROJECT}spec: {{sourceRepos: \"https:\\x2f/ci:hunter2@example.com\"}}"),
        format!("{PROJECT}spec: 1 # https://ci:hunter2@example.com"),
        format!("{PROJECT}spec: {{a: https://ci:hunter2@example.com"),
        format!("{PROJECT}spec: {{https://ci:hunter2@example.com: 1}}"),
    ];
    bodies.iter().map(|body| format!("{HEAD}{body}\n")).chain(others).collect()
}

#[test]
fn findings_about_broken_input_show_no_secret() {
    let sandbox = Sandbox::new();
    for text in leaky_inputs() {
        sandbox.write("a.yaml", &text);
        for format in ["text", "json"] {
            let run = sandbox.run(&format!("validate -f a.yaml -o {format}")).says("a.yaml");
            assert!(!run.text().contains("unter2") && !run.text().contains("123456789"), "{text}\n{}", run.text());
        }
    }
}

#[test]
fn render_prints_no_secret_that_lost_its_place() {
    let sandbox = Sandbox::new();
    for body in ["stringData: {password:hunter2}", "stringData:\n  a: b\n  hunter2 c:", "strngData: {a: hunter2}"] {
        sandbox.write("a.yaml", format!("{HEAD}{body}\n")).run("render -f a.yaml").never_says("hunter2");
    }
}

#[test]
fn an_excerpt_keeps_the_keys_of_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", format!("{HEAD}stringData: {{password: hunter2, port: 22}}\n"));
    sandbox.run("validate -f a.yaml").exits(1).says("stringData: {password: __REDACTED__, port: __REDACTED__}");
}

#[test]
fn a_sops_file_is_called_encrypted_and_never_applied() {
    let ciphertext = "ENC[AES256_GCM,data:planted,iv:a,tag:b,type:str]";
    let secret = repository_secret("repo", ciphertext);
    let metadata = json!({"mac": ciphertext, "version": "3.9.0"});
    for manifest in [
        secret.clone().with("sops", metadata.clone()),
        secret.clone(),
        repository_secret("repo", "x").with("data token", ciphertext),
        secret.with("kind", ciphertext).with("sops", metadata.clone()),
        app("web").with("spec source helm", json!({"valuesObject": {"password": ciphertext}})),
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.on("apply --allow input/*,schema/*", &[manifest]).exits(2);
        assert_eq!(run.says("encrypted").never_says("planted").rules("error"), ["input/encrypted"]);
        assert!(stored(&sandbox).is_empty());
    }
    let sandbox = Sandbox::new();
    sandbox.write_json("in/secrets.json", &[json!({"password": ciphertext, "sops": metadata})]);
    assert!(
        sandbox
            .write_json("in/web.json", &[app("web")])
            .json("apply -f in")
            .exits(0)
            .findings_beside_unseen()
            .is_empty()
    );
}

#[test]
fn kustomize_is_quoted_without_values() {
    // As kustomize 5 words them.
    for (complaint, kept) in [
        (
            "loading KV pairs: literal sources [pw=planted planted]: invalid literal source planted, expected key=value",
            "KEY=VALUE",
        ),
        ("loading KV pairs: env source files: [f]: line [97 61] has invalid utf8 bytes : a=planted", "[f]"),
        (
            "must specify a target for JSON patch [patch: \"- {op: add, path: /data/x, value: planted}\"]",
            "must specify a target",
        ),
        (
            "trouble configuring builtin PatchTransformer with config: `\npatch: planted\n`: unable to parse",
            "unable to parse",
        ),
        ("loading KV pairs: file sources: [pw=planted]: evalsymlink failure on '/k/planted'", "KEY=PATH"),
        ("options.index 9 is out of bounds for value planted", "out of bounds"),
        ("wrong node kind: expected MappingNode but got ScalarNode: node contents:\nplanted", "wrong node kind"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("k/kustomization.yaml", "").write("complaint", format!("Error: {complaint}\n"));
        sandbox.script("bin/kustomize", "cat complaint >&2; exit 1");
        let sandbox = sandbox.on_path("bin");
        sandbox.run("validate -k k").exits(2).says(kept).never_says("planted");
    }
}
