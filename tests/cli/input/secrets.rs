//! No excerpt and no message of a finding about input shows a secret.

use crate::support::*;

const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: argocd-secret\n";

const CLUSTER: &str = "apiVersion: argocd.akuity.io/v1alpha1\nkind: Cluster\nmetadata: {name: edge}\n";

const PROJECT: &str = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: a}\n";

/// Each draws a finding on or beside the secret.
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
