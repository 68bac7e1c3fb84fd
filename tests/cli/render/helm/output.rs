//! Random output, APIs that only the cluster knows, and the places of errors.

use super::*;

const RANDOM: &str = r#"apiVersion: v1
kind: Secret
metadata:
  name: db
data:
  password: {{ randAlphaNum 16 | b64enc }}
  ca: {{ (genCA "db" 1).Cert | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: job-{{ randAlpha 8 | lower }}
data:
  text: |
    started={{ now | unixEpoch }}
    level={{ .Values.level }}
"#;

#[test]
#[ignore = "needs helm and kustomize"]
fn random_fields_are_no_change_and_a_line_beside_them_is() {
    let sandbox = checkout("web");
    sandbox.write("repo/app/templates/random.yaml", RANDOM).write("repo/app/values.yaml", "level: info");
    sandbox.write_json("repo/root.json", &[application(&local(json!(null)))]);
    sandbox
        .shell(&format!("cd repo; git init -q -b main; git remote add origin {URL}; git add -A; git commit -qm first"));
    let changed_kinds = |values: &str| {
        sandbox.write("repo/app/values.yaml", values);
        let run = Run::of(sandbox.command("diff --base main -f root.json -o json").current_dir(sandbox.path("repo")));
        let resources = run.list("workloads").into_iter().flat_map(|one| one["resources"].as_array().unwrap().clone());
        resources.map(|resource| format!("{} {}", resource["action"], resource["kind"])).collect::<Vec<_>>()
    };
    assert_eq!(changed_kinds("level: info\nunused: 1"), [""; 0]);
    assert_eq!(changed_kinds("level: debug"), [r#""update" "ConfigMap""#]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn only_the_api_that_a_chart_demands_is_assumed() {
    let sandbox = checkout(concat!(
        r#"{{ if not (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}{{ fail "install the operator" }}{{ end }}"#,
        r#"{{ .Capabilities.APIVersions.Has "route.openshift.io/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"#,
    ));
    assert_eq!(texts(&render(&sandbox, "", &local(json!(null)))), "false true");
    let run = fails(render(&sandbox, "", &local(json!({"apiVersions": ["v1"]}))), "install the operator");
    assert!(run.text().contains("repo/app/templates/cm.yaml"), "{}", run.text());
}

#[test]
fn a_misspelt_path_gets_a_suggestion() {
    let sandbox = checkout("web");
    sandbox.write("repo/app/production.yaml", "").write("repo/storefront/a.yaml", "");
    render(&sandbox, "", &json!({"repoURL": URL, "path": "storfront"})).says("did you mean `storefront`?");
    render(&sandbox, "", &local(json!({"valueFiles": ["prodution.yaml"]}))).says("did you mean app/production.yaml?");
}
