//! The default admission plugins. The verdicts on Pods are in `testdata/conformance/workloads-crd.jsonl`.

use super::pull_request::*;
use crate::support::*;

fn limit_range(limits: Value) -> Value {
    manifest("v1", "LimitRange", "bounds", json!({"limits": [limits]}))
}

fn warnings_for(beside: Value, workload: Value) -> Vec<Value> {
    let sandbox = shop();
    sandbox.put("web/beside.yaml", beside).put("web/deployment.yaml", workload).branch();
    sandbox.json("validate").exits(0).findings("workload/pods-refused")
}

#[test]
fn a_controller_gets_one_warning_with_everything_that_pod_security_wants() {
    let namespace = |mode: &str| {
        let labels = json!({format!("pod-security.kubernetes.io/{mode}"): "restricted"});
        object("v1", "Namespace", "web").with("metadata labels", labels)
    };
    let warnings = warnings_for(namespace("enforce"), deployment("web", "web:v1"));
    let wanted = ["allowPrivilegeEscalation", "capabilities.drop", "runAsNonRoot", "seccompProfile"];
    assert!(warnings.len() == 1 && wanted.iter().all(|field| warnings[0]["help"].as_str().unwrap().contains(field)));
    assert!(warnings_for(namespace("warn"), deployment("web", "web:v1")).is_empty());
}

#[test]
fn a_template_meets_a_limit_range_as_the_pod_that_it_becomes() {
    let range = limit_range(json!({"type": "Container", "default": {"cpu": "1"}, "min": {"cpu": "100m"}}));
    for (resources, refusals) in [
        (json!({}), 0),
        (json!({"limits": {"cpu": "500m"}}), 0),
        (json!({"limits": {"cpu": "50m"}}), 1),
        (json!({"requests": {"cpu": "2"}}), 1),
    ] {
        let mut workload = deployment("web", "web:v1");
        workload["spec"]["template"]["spec"]["containers"][0]["resources"] = resources.clone();
        assert_eq!(warnings_for(range.clone(), workload).len(), refusals, "{resources}");
    }
}

#[test]
fn a_policy_sees_what_the_plugins_add_to_a_pod() {
    let is_untouched = "object.spec.serviceAccountName != 'default' || object.spec.priority != 0 \
        || size(object.spec.tolerations) != 2 || object.spec.containers[0].resources.limits.cpu != '1' \
        || !object.spec.volumes[0].name.startsWith('kube-api-access-')";
    let pods = resource_rule("CREATE", "pods").with("apiGroups", json!([""])).with("apiVersions", json!(["v1"]));
    let policy = policy_of("plain", is_untouched).with("spec matchConstraints resourceRules", json!([pods]));
    let sandbox = shop();
    sandbox
        .put("db/policy.yaml", policy.with("spec failurePolicy", "Ignore"))
        .put("db/binding.yaml", binding("plain", "plain"));
    sandbox.put("web/range.yaml", limit_range(json!({"type": "Container", "max": {"cpu": "1"}})));
    sandbox
        .put("web/pod.yaml", manifest("v1", "Pod", "p", json!({"containers": [{"name": "a", "image": "a:1"}]})))
        .branch();
    assert_eq!(sandbox.json("validate").rules("error"), ["admission/denied"]);
}
