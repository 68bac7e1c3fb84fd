//! Parameters and Kubernetes versions, for policies on Argo CD's own kinds.

use crate::support::*;

fn only_project(action: &str) -> PolicyPair {
    PolicyPair::new("projects", "CREATE", "object.spec.project == params.data.project").with_params("ConfigMap", action)
}

fn params(project: &str) -> Value {
    config_map("params", json!({"project": project}))
}

#[test]
fn parameters_of_the_input_decide() {
    let with = |project| validate_kube(&only_project("Deny").and(&[params(project), app("web")]));
    with("shop").exits(1).says("with the parameters of ConfigMap argocd/params");
    with("default").exits(0).never_says("admission/");
}

#[test]
fn parameters_that_an_application_deploys_beside_argocd_decide() {
    let sandbox = given(&only_project("Deny").and(&[app("web")]));
    sandbox.write_json("web.json", &[params("shop").in_namespace("argocd")]);
    let run = sandbox.json("validate -f in.json --target kube --rendered web=web.json").exits(1);
    assert_eq!(run.flagged_by("admission/denied"), ["web"]);
}

#[test]
fn missing_parameters_are_undetermined_whatever_the_binding_says() {
    for action in ["Deny", "Allow"] {
        let run = validate_kube(&only_project(action).and(&[app("web")])).exits(0);
        assert_eq!(run.flagged_by("admission/undetermined"), ["web"]);
    }
}

#[test]
fn a_secret_as_parameters_stays_out_of_the_message() {
    let validation =
        json!({"expression": "params.data.key == ''", "messageExpression": "params.data.key.substring(2)"});
    let pair = only_project("Deny").with_params("Secret", "Deny").with("validations", json!([validation]));
    let manifests = pair.and(&[secret("params", "data", json!({"key": "aHVudGVyMmh1bnRlcjI="})), app("web")]);
    validate_kube(&manifests).exits(1).says("admission/denied").never_says("VudGVyMmh1bnRlcjI");
}

/// `isIP` is new in Kubernetes 1.31.
#[test]
fn each_command_compiles_for_the_given_version() {
    let pair = PolicyPair::new("ip", "CREATE", "!isIP(object.metadata.name)");
    let case = json!({"name": "a name", "object": app("web"), "expect": {"allowed": true}});
    let sandbox = given(&pair.and(&[app("web"), policy_test("suite", &[case])]));
    sandbox.write_json("spec.json", &pair.and(&[])).write_json("other.json", &[app("web")]);
    for command in [
        "validate -f in.json",
        "test -f in.json",
        "policy impact -f in.json",
        "policy add -f other.json --spec spec.json --dry-run",
    ] {
        sandbox.run(&format!("{command} --kube-version 1.31")).exits(0);
        sandbox.run(&format!("{command} --kube-version 1.30")).says("cel/compile");
    }
}
