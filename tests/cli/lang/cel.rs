//! The CEL engine, through the binary.

use crate::support::*;

/// Runs `argoplan test` on one validation, with 2 GB of data and two minutes of processor time at most.
fn judge(expression: &str) -> Run {
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["*"]});
    let application = argo("Application", "web", json!({"project": "default", "destination": {}}));
    let policy = policy_of("heavy", expression).with("spec matchConstraints resourceRules", json!([rule]));
    let suite = policy_test("heavy", &[json!({"name": "web", "object": application, "expect": {"allowed": true}})]);
    let sandbox = given(&[policy, binding("heavy", "heavy"), suite]);
    let capped = r#"ulimit -d 2000000; ulimit -t 120; exec "$0" test -f in.json -o json"#;
    Run::of(sandbox.program("sh").args(["-c", capped, BINARY]))
}

#[test]
fn a_runaway_expression_is_denied_in_the_words_of_the_server() {
    let loops = format!("{}true{}", "[0,1,2,3,4,5,6,7,8,9].all(i, ".repeat(12), ")".repeat(12));
    judge(&loops).exits(1).says("operation cancelled: actual cost limit exceeded");
}

#[test]
fn an_expression_that_would_fill_the_memory_is_no_pass() {
    let run = judge(&format!("[[1]]{}.size() == 1", ".map(x, x + x)".repeat(100))).exits(1);
    assert_eq!(run.list("cases")[0]["allowed"], Value::Null);
}

#[test]
fn deep_nesting_is_refused_or_evaluated_without_a_crash() {
    judge(&"[".repeat(90_000)).exits(2).says("expression recursion limit exceeded: 250");
    judge(&format!("{}1{} == 1", "size([".repeat(120), "])".repeat(120))).exits(0);
}

#[test]
fn a_cel_error_is_placed_inside_a_folded_scalar() {
    let policy = "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: a}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE], resources: [applications]}]
  validations:
    - expression: >-
        has(object.spec.source) &&
        objet.spec.project != 'default'
";
    let run = Sandbox::new().write("policy.yaml", policy).json("validate --target kube -f policy.yaml").exits(1);
    let finding = &run.findings("cel/compile")[0];
    assert_eq!([&finding["line"], &finding["column"]], [10, 9]);
    assert_eq!(finding["field"], "spec.validations[0].expression");
}
