//! Policies on the resources that an Application deploys.

use crate::support::*;

const TOKEN: &str = "wombat-tulip-lantern";

fn deployed(resources: &[Value]) -> Run {
    let sandbox = given(&[app("web")]);
    sandbox.write_json("web.json", resources).json("validate -f in.json --rendered web=web.json")
}

fn denying(resource: &str, expression: &str, message: &str) -> PolicyPair {
    let validations = json!([{"expression": expression, "messageExpression": message}]);
    PolicyPair::new("guard", "CREATE", "").over(resource).with("validations", validations)
}

fn pod_template(name: &str) -> Value {
    let container = json!({"name": "app", "image": "app:1", "env": [{"name": "GREETING", "value": TOKEN}]});
    object("v1", "PodTemplate", name).with("template spec containers", json!([container]))
}

#[test]
fn an_undetermined_policy_gets_one_finding_for_all_its_resources() {
    let pair = denying("podtemplates", "params.data.open == 'yes'", "'closed'").with_params("ConfigMap", "Deny");
    let resources: Vec<Value> = (0..20).map(|number| pod_template(&format!("t{number}"))).collect();
    assert_eq!(deployed(&pair.and(&resources)).exits(0).flagged_by("admission/undetermined"), ["guard"]);
}

#[test]
fn an_unknown_namespace_matters_only_to_a_policy_that_would_deny() {
    let selector = json!({"namespaceSelector": {"matchLabels": {"env": "prod"}}});
    let with = |expression| {
        let pair = denying("podtemplates", expression, "'no'").bound("matchResources", selector.clone());
        deployed(&pair.and(&[pod_template("t")])).exits(0).findings("admission/undetermined").len()
    };
    assert_eq!((with("true"), with("false")), (0, 1));
}

#[test]
fn no_message_shows_a_secret_or_the_value_of_a_variable() {
    let value = "object.template.spec.containers[0].env[0].value";
    for expression in [format!("{value} == ''"), format!("{value}.startsWith('x')"), format!("object[{value}] == 1")] {
        let pair = denying("podtemplates", &expression, &format!("{value}.substring(1)"));
        deployed(&pair.and(&[pod_template("t")])).exits(1).says("admission/denied").never_says("tulip");
    }
    let login = secret("login", "data", json!({"key": "d29tYmF0dHVsaXAx"}));
    let pair = denying("secrets", "object.data.key.startsWith('x')", "object.data.key.substring(1)");
    deployed(&pair.and(std::slice::from_ref(&login))).exits(1).says("admission/denied").never_says("YmF0dHVs");

    let copying = PolicyPair::add_team("CREATE", "object.data.key.substring(1)").over("secrets");
    let pair = denying("secrets", "object.metadata.labels.team == ''", "string(object.metadata.labels.team)");
    deployed(&copying.and(&pair.and(&[login]))).exits(1).says("admission/denied").never_says("YmF0dHVs");
}

#[test]
fn a_secrets_unknown_value_is_no_error_but_its_key_still_counts() {
    let login = secret("login", "stringData", json!({"key": "__REDACTED__"}));
    let with = |expression| deployed(&denying("secrets", expression, "'no'").and(std::slice::from_ref(&login)));
    with("size(object.data.key) > 40").exits(0).says("admission/undetermined");
    with("!('key' in object.data)").exits(1).says("admission/denied");
}

#[test]
fn a_policy_that_its_cluster_cannot_save_is_reported_once() {
    let broken = denying("podtemplates", "object.", "'no'").and(&[pod_template("t")]);
    assert_eq!(deployed(&broken).exits(1).found("error"), ["workload/invalid guard"]);
    let sandbox = given(&[app("web")]);
    let run = sandbox.write_json("web.json", &broken).json("validate -f in.json --rendered web=web.json --target kube");
    assert_eq!(run.exits(1).found("error"), ["cel/compile guard"]);
}
