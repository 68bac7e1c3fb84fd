//! Saving policies, and enforcing them.

use super::Api;
use crate::support::*;

fn saving(policies: &[Value], bindings: &[Value]) -> Value {
    json!({"validatingAdmissionPolicies": policies, "validatingAdmissionPolicyBindings": bindings})
}

/// Saves one policy named `p`.
fn bound(policy: Value) -> Value {
    saving(&[policy], &[binding("p", "p")])
}

fn forbidden() -> Value {
    json!({"applications": [app("fine"), app("forbidden")]})
}

#[test]
fn the_platform_refuses_what_kubernetes_and_its_own_rules_refuse() {
    let validating = |validation: Value| bound(policy("p").with("spec validations", json!([validation])));
    let names: Vec<String> = (0..50).map(|index| format!("p{index}")).collect();
    let fifty: (Vec<_>, Vec<_>) = names.iter().map(|name| (policy(name), binding(name, name))).unzip();
    let cases = [
        (validating(json!({"expression": "object.spec.project =="})), "spec.validations[0].expression"),
        (validating(json!({"expression": "'a' + 1 == 2"})), "spec.validations[0].expression"),
        (validating(json!({"expression": "true", "message": "m".repeat(70_000)})), "64 KiB"),
        (bound(policy("p").with("spec failurePolicy", "Never")), "failurePolicy"),
        (bound(policy("p").with("spec paramKind", json!({"apiVersion": "v1", "kind": "ConfigMap"}))), "paramKind"),
        (bound(policy("p").with("apiVersion", "admissionregistration.k8s.io/v1beta1")), "apiVersion"),
        (bound(policy("p").matching("resources", json!(["appprojects"]))), "appprojects"),
        (bound(policy("p").matching("operations", json!(["*"]))), "operation"),
        (saving(&[policy("a.b")], &[binding("b", "a.b")]), "name"),
        (saving(&[policy("p")], &[]), "no binding"),
        (saving(&[policy("old")], &[]), "no binding"),
        (saving(&[], &[binding("b", "absent")]), "absent"),
        (saving(&[], &[binding("b", "old")]), "old"),
        (saving(&[policy("p")], &[binding("old", "p")]), "already has a binding"),
        (saving(&fifty.0, &fifty.1), "51 policies"),
    ];
    let api = Api::new("");
    api.apply(saving(&[policy("old")], &[binding("old", "old")])).ok();
    let stored = api.stored();
    for (body, words) in cases {
        api.apply(body).fails(400, 3, words);
    }
    assert_eq!(api.stored(), stored);
    api.apply(saving(&fifty.0, &fifty.1).with("pruneResourceTypes", json!([10]))).ok();
}

#[test]
fn a_policy_sent_again_replaces_all_its_bindings() {
    let api = Api::new("");
    api.apply(saving(&[policy("p"), policy("q")], &[binding("one", "p"), binding("two", "p"), binding("q", "q")])).ok();
    api.apply(saving(&[policy("p")], &[binding("three", "p")])).ok();
    assert_eq!(api.names("validatingAdmissionPolicyBindings"), ["q", "three"]);
}

#[test]
fn the_policies_own_route_replaces_the_whole_set() {
    let api = Api::new("");
    api.apply(saving(&[policy("old")], &[binding("old", "old")])).ok();
    let route = format!("{}/admission-policies", api.by_id());
    let set = |owner: &str| {
        let bindings = json!([{"name": "b", "spec": {"policyName": owner, "validationActions": ["Deny"]}}]);
        let spec = policy("p")["spec"].take();
        json!({"admissionPolicies": [
            {"name": "p", "type": "ADMISSION_POLICY_TYPE_VALIDATING", "spec": spec, "bindings": bindings},
        ]})
    };
    assert_eq!(api.call(&format!("PUT {route}"), &set("whatever").to_string()).ok(), set("p"));
    assert_eq!(api.get(&route).ok(), set("p"));
    api.apply(forbidden()).fails(400, 3, "denied request");
    api.call(&format!("PUT {route}"), &set("p").to_string().replace("bindings", "binds")).fails(400, 3, "binds");
    api.get(&format!("{}/prod/admission-policies?idType=NAME", super::INSTANCES)).fails(404, 5, "prod");
    assert_eq!(api.call(&format!("PUT {route}"), "{}").ok(), json!({"admissionPolicies": []}));
}

#[test]
fn stored_policies_judge_creates_updates_and_prunes() {
    let api = Api::new("");
    api.apply(bound(policy("p"))).ok();
    let denial = "applications.argoproj.io \"forbidden\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'p' \
        denied request: failed expression: object.metadata.name != 'forbidden'";
    api.apply(forbidden()).fails(400, 3, denial);
    assert!(api.names("applications").is_empty());

    // The policy of the same request does not act yet, and the one that it replaces still does.
    let on_update = bound(policy("p").matching("operations", json!(["UPDATE"])));
    api.apply(on_update.clone().with("applications", json!([app("forbidden")]))).fails(400, 3, denial);
    api.apply(on_update).ok();
    api.apply(forbidden()).ok();
    api.apply(forbidden()).fails(400, 3, denial);

    let keeps = json!([{"expression": "oldObject.metadata.name != 'fine'", "message": "keep it"}]);
    api.apply(bound(policy("p").matching("operations", json!(["DELETE"])).with("spec validations", keeps))).ok();
    api.apply(json!({"pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_APPLICATIONS"]})).fails(400, 3, "keep it");
    assert_eq!(api.names("applications"), ["fine", "forbidden"]);
}

#[test]
fn a_binding_that_only_warns_refuses_nothing() {
    let api = Api::new("");
    api.apply(saving(&[policy("p")], &[binding("p", "p").with("spec validationActions", json!(["Warn"]))])).ok();
    assert_eq!(api.apply(forbidden()).body, "{}");
}

#[test]
fn a_slow_instance_keeps_its_old_policies_until_it_has_reconciled() {
    let codes = |instance: Value| ["healthStatus", "reconciliationStatus"].map(|key| instance[key]["code"].clone());
    let api = Api::new("--reconcile-delay 1h");
    api.apply(bound(policy("p"))).ok();
    assert_eq!(codes(api.instance("prod")), ["STATUS_CODE_HEALTHY", "STATUS_CODE_PROGRESSING"]);
    api.apply(forbidden()).ok();
    api.apply_to("new", json!({"argocd": instance("new", json!({}))})).ok();
    assert_eq!(codes(api.instance("new")), ["STATUS_CODE_PROGRESSING", "STATUS_CODE_PROGRESSING"]);

    let api = Api::new("--reconcile-delay 100ms");
    api.apply(bound(policy("p"))).ok();
    let is_done = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        codes(api.instance("prod")) == ["STATUS_CODE_HEALTHY", "STATUS_CODE_SUCCESSFUL"]
    };
    assert!((0..100).any(is_done));
    api.apply(forbidden()).fails(400, 3, "denied request");
}

#[test]
fn an_unsupported_version_freezes_the_policies_and_nothing_else() {
    let api = Api::new("");
    api.apply(bound(policy("p"))).ok();
    let api = api.restart("--unsupported-version");
    assert_eq!(api.instance("prod")["unsupportedVersion"], true);
    api.apply(saving(&[policy("q")], &[binding("q", "q")])).fails(400, 9, "unsupported");
    api.apply(json!({"pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_ALL"]})).fails(400, 9, "unsupported");
    api.apply(bound(policy("p")).with("applications", json!([app("a")]))).ok();
    api.apply(forbidden()).fails(400, 3, "denied request");
}
