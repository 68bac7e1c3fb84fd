//! What the ApplicationSet controller sends, as a policy sees it.

use crate::support::*;

#[test]
#[ignore = "needs Argo CD"]
fn a_field_that_renders_empty_is_absent_for_a_policy() {
    let argo = ArgoCd::start();
    argo.sandbox.write("repo/web/.keep", "");
    let template = lab_app("web-{{env}}", &argo.publish("repo"), "web")
        .with("spec destination namespace", "{{namespace}}")
        .with("spec source directory recurse", false);
    let elements = json!([{"env": "named", "namespace": "shop"}, {"env": "empty", "namespace": ""}]);
    let set = app_set_of("web", json!({"list": {"elements": elements}}), &template);
    // As written, the template passes the first half of the expression and fails the second.
    let expression = "has(object.spec.destination.namespace) && !has(object.spec.source.directory)";
    let policy = [policy_of("namespaced", expression), binding("namespaced", "namespaced")];

    let files = argo.sandbox.write_json("policy.json", &policy).write_json("set.json", std::slice::from_ref(&set));
    let predicted = files.json("validate -f policy.json -f set.json").exits(1).messages("admission/denied");
    assert!(matches!(&predicted[..], [only] if only.contains("web-empty")), "{predicted:?}");

    // The server needs a moment to load a policy, and the controller must not get ahead of it.
    argo.kubectl_apply(&policy);
    argo.sandbox.write_json("probe.json", &[template.with("metadata name", "probe")]);
    argo.wait_for("appprojects/default", |_| {
        argo.kubectl("create --dry-run=server -f probe.json").text().contains("denied")
    });
    argo.kubectl_apply(&[set]);
    let failed = argo.wait_for("applicationsets/web", |live| condition(live, "ErrorOccurred").is_some());
    let error = condition(&failed, "ErrorOccurred").unwrap();
    assert!(error.contains(r#""web-empty" is forbidden: ValidatingAdmissionPolicy 'namespaced'"#), "{error}");

    let generated = argo.sandbox.json("render --expand -f set.json").list("items");
    let named = generated.iter().find(|item| item["metadata"]["name"] == "web-named").unwrap();
    assert_eq!(argo.api.get("applications/web-named")["spec"], named["spec"]);
}
