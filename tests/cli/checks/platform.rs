//! Akuity's limits on policies, and settings that it ignores or keeps.

use crate::support::*;

fn simple(name: &str) -> PolicyPair {
    PolicyPair::new(name, "CREATE", "true")
}

fn many(prefix: &str, count: usize, message_bytes: usize) -> Vec<Value> {
    let validations = json!([{"expression": "true", "message": "m".repeat(message_bytes)}]);
    (0..count)
        .flat_map(|index| simple(&format!("{prefix}{index}")).with("validations", validations.clone()).and(&[]))
        .collect()
}

#[test]
fn akuity_refuses_what_kubernetes_accepts() {
    let cases = [
        ("platform/resource", simple("a").matching("resources", json!(["appprojects"]))),
        ("platform/resource", simple("a").matching("resources", json!(["*"]))),
        ("platform/resource", simple("a").matching("resources", json!(["applicationsets/status"]))),
        ("platform/resource", simple("a").matching("apiGroups", json!(["*"]))),
        (
            "platform/resource",
            simple("a").bound("matchResources", json!({"resourceRules": [resource_rule("CREATE", "*")]})),
        ),
        ("platform/operation", simple("a").matching("operations", json!(["*"]))),
        ("platform/operation", simple("a").matching("operations", json!(["CREATE", "CONNECT"]))),
        ("platform/params", simple("a").with("paramKind", json!({"apiVersion": "v1", "kind": "ConfigMap"}))),
        ("platform/params", simple("a").bound("paramRef", json!({"name": "a", "parameterNotFoundAction": "Deny"}))),
        ("platform/name", simple("a.example.com")),
    ];
    for (rule, pair) in cases {
        assert_eq!(validate(&pair.and(&[])).exits(1).rules("error"), [rule]);
        validate_kube(&pair.and(&[])).exits(0).never_says("platform/");
    }
}

#[test]
fn a_policy_and_its_bindings_are_sent_together() {
    let pair = simple("a");
    let sandbox = holding(&pair.and(&[]));
    assert_eq!(
        sandbox.on("diff --target local", std::slice::from_ref(&pair.policy)).exits(2).rules("error"),
        ["platform/no-binding"]
    );
    assert_eq!(
        sandbox.on("diff --target local", std::slice::from_ref(&pair.binding)).exits(2).rules("error"),
        ["platform/orphan-binding"]
    );

    let mut thief = simple("b");
    thief.binding["metadata"]["name"] = json!("a");
    assert_eq!(sandbox.on("diff --target local", &thief.and(&[])).exits(2).rules("error"), ["platform/name"]);
    sandbox.on("apply --target local --prune admission-policies", &thief.and(&[])).exits(0);
}

#[test]
fn the_count_is_that_of_the_state_after_the_apply() {
    assert_eq!(validate(&many("a", 44, 1)).rules("warning"), [""; 0]);
    assert_eq!(validate(&many("a", 45, 1)).exits(0).rules("warning"), ["platform/policy-count"]);
    let sandbox = holding(&many("a", 30, 1));
    sandbox.on("diff --target local", &many("b", 20, 1)).exits(1);
    assert_eq!(sandbox.on("diff --target local", &many("b", 21, 1)).exits(2).rules("error"), ["platform/policy-count"]);
    sandbox.on("diff --target local --prune admission-policies", &many("b", 21, 1)).exits(1).never_says("platform/");
}

#[test]
fn sizes_are_those_of_the_stored_form() {
    let stored = r#"{"name":"a0","type":"ADMISSION_POLICY_TYPE_VALIDATING","spec":{"matchConstraints":{"resourceRules":[{"apiGroups":["argoproj.io"],"apiVersions":["v1alpha1"],"operations":["CREATE"],"resources":["applications"]}]},"validations":[{"expression":"true","message":""}]},"bindings":[{"name":"a0","spec":{"policyName":"a0","validationActions":["Deny"]}}]}"#;
    let room = 64 * 1024 - stored.len();
    assert_eq!(validate(&many("a", 1, room)).exits(0).rules("warning"), ["platform/policy-size"]);
    assert_eq!(validate(&many("a", 1, room + 1)).exits(1).rules("error"), ["platform/policy-size"]);

    let sandbox = holding(&many("a", 9, 50_000));
    assert_eq!(
        sandbox.on("diff --target local", &many("b", 1, 50_000)).exits(1).rules("warning"),
        ["platform/total-size"]
    );
    assert_eq!(
        sandbox.on("diff --target local", &many("b", 2, 50_000)).exits(2).rules("error"),
        ["platform/total-size"]
    );
}

#[test]
fn what_akuity_would_ignore_round_or_refuse_is_reported() {
    let sandbox = holding(&[cluster("edge").in_namespace("akuity")]);
    let cases = [
        ("platform/ignored", argocd_cm(json!({"resource.respectRBAC": "strict"}))),
        ("platform/number", app("web").with("spec source helm valuesObject id", 9007199254740993_i64)),
        ("platform/immutable", cluster("edge").in_namespace("other")),
        ("input/instance-name", instance("other", json!({}))),
    ];
    for (rule, manifest) in cases {
        let run = sandbox.on("diff default", &[manifest]);
        assert_eq!(run.findings(rule).len(), 1, "{}", run.stdout);
    }
}

#[test]
fn a_dropped_setting_that_akuity_keeps_is_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write_json("old.json", &[instance("prod", json!({"ipAllowList": [{"ip": "192.0.2.0/24"}]}))]);
    sandbox.write_json("new.json", &[instance("prod", json!({}))]);
    let run = sandbox.json("diff -f new.json --against old.json").exits(0).says("spec.instanceSpec.ipAllowList");
    assert_eq!(run.rules("warning"), ["platform/key-stays"]);
}
