//! `rbac can-i` and `rbac who-can`.

use crate::support::*;

#[test]
fn a_yes_shows_each_object_on_the_way_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rbac.yaml",
        "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gadgets
  labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}
rules:
  - {apiGroups: [example.com], resources: [widgets], verbs: [get]}
  - {apiGroups: [example.com], resources: [gadgets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: editors, namespace: shop}
roleRef: {kind: ClusterRole, name: edit}
subjects:
  - {kind: Group, name: 'system:serviceaccounts:shop'}
",
    );
    let line = format!("rbac can-i get gadgets -n shop --as {DEPLOYER} -f rbac.yaml");
    let expected = "yes
ServiceAccount shop/deployer may get gadgets.example.com in namespace shop

  RoleBinding shop/editors (rbac.yaml:15) binds Group system:serviceaccounts:shop
    -> ClusterRole edit (Kubernetes default) aggregates
    -> ClusterRole view (Kubernetes default) aggregates
    -> ClusterRole gadgets (rbac.yaml:8) rules[1]: get on gadgets (group example.com)
";
    assert_eq!(sandbox.run(&line).exits(0).stdout, expected);
    let last = &sandbox.json(&line).list("grants")[0]["path"][3];
    assert_eq!((&last["name"], &last["file"], &last["line"]), (&json!("gadgets"), &json!("rbac.yaml"), &json!(8)));
    // As with kubectl, naming a group takes the account out of its usual ones.
    sandbox.run(&format!("{line} --as-group ops")).exits(1);
}

#[test]
fn a_no_shows_what_comes_close() {
    let sandbox = given(&granted("shop/deployer", "shop/deployer", &[rule("apps", "deployments", "get")]));
    let ask = |question: &str| sandbox.run(&format!("rbac can-i {question} --as {DEPLOYER} -f in.json"));
    ask("get deploy/web -n shop").exits(0).says("deployments.apps named web");
    ask("patch deployments -n shop").exits(1).says("it lacks the verb patch");
    ask("get deployments.apps").exits(1).says("it applies only in namespace shop");
    ask("get deploymnts -n shop").exits(1).says("did you mean `deployments`?");
    ask("get pods/log -n shop").exits(1).says("--subresource log");
    ask("get nodes -n shop").exits(1).says("cluster-scoped");
}

#[test]
fn input_that_cannot_be_trusted_gets_no_answer() {
    let question = format!("rbac can-i get secrets other -n shop --as {DEPLOYER}");
    let misspelt = rule("-", "secrets", "get").with("resourceName", json!(["tls"]));
    let run = run_on(&question, &granted("shop/deployer", "shop/deployer", &[misspelt])).exits(2);
    assert_eq!((run.rules("error"), run.json().get("allowed")), (vec!["schema/unknown-field".to_owned()], None));
    let twice = [role("shop/deployer", &[]), role("shop/deployer", &[rule("-", "secrets", "get")])];
    assert_eq!(run_on(&question, &twice).exits(2).rules("error"), ["input/duplicate"]);
    Sandbox::new().run(&format!("{question} -f absent.yaml")).exits(2);
    Sandbox::new().run(&question).exits(2).says("nothing to read");
    Sandbox::new().run(&format!("{question} --kubeconfig config")).exits(2).says("add --target kube");

    let dangling = run_on(&question, &[account_binding("shop/deployer", "elsewhere", "shop/deployer")]).exits(1);
    assert_eq!(dangling.rules("warning"), ["rbac/missing-role"]);
    let far_away = run_on(&question, &[account_binding("depot/deployer", "elsewhere", "shop/deployer")]).exits(1);
    assert_eq!(far_away.rules("warning"), [""; 0]);
}

#[test]
fn a_slip_in_the_identity_is_pointed_out() {
    let manifests = granted("shop/deployer", "shop/deployer", &[rule("-", "pods", "get")]);
    for command in ["can-i get pods -n shop", "list", "list --write baseline.yaml", "audit"] {
        for slip in ["deployer", "shop:deployer", "shop/deployer", "system:serviceaccounts:shop:deployer"] {
            run_on(&format!("rbac {command} --as {slip}"), &manifests)
                .says(&format!("did you mean `--as {DEPLOYER}`?"));
        }
        run_on(&format!("rbac {command} --as kim"), &manifests).never_says("rbac/unknown-subject");
    }
    run_on("rbac can-i --list --as kim", &manifests).exits(2).says("argoplan rbac list");
}

#[test]
fn who_can_names_subjects_and_sets_the_defaults_apart() {
    let mut manifests = granted("shop/reader", "shop/deployer", &[rule("-", "secrets", "get")]);
    manifests.extend(granted("depot/reader", "depot/deployer", &[rule("-", "secrets", "get")]));
    let subjects = run_on("rbac who-can get secrets -n shop", &manifests).exits(0).list("subjects");
    let names = |default: bool| -> Vec<String> {
        let chosen = subjects.iter().filter(|subject| subject["default"] == default);
        chosen
            .map(|subject| {
                format!("{}/{}", subject["namespace"].as_str().unwrap_or_default(), subject["name"].as_str().unwrap())
            })
            .collect()
    };
    assert_eq!(names(false), ["shop/deployer"]);
    assert!(names(true).contains(&"/system:masters".to_owned()));
}

#[test]
fn a_batch_fails_on_an_unexpected_answer_or_a_bad_line() {
    let sandbox = Sandbox::new();
    let ask =
        |file: &str| sandbox.run(&format!("rbac can-i --batch {file} -f {}", repository("examples/tenant/instance")));
    ask(&repository("examples/tenant/questions.jsonl")).exits(0);
    sandbox.write("wrong.jsonl", r#"{"user": "kim", "verb": "get", "nonResourceURL": "/version", "allowed": false}"#);
    ask("wrong.jsonl").exits(1).says("FAILED  line 1: User kim may get URL /version");
    sandbox.write("bad.jsonl", "\n{\"user\": \"kim\", \"verbs\": \"get\"}");
    ask("bad.jsonl").exits(2).says("bad.jsonl:2");
}

#[test]
fn a_batch_warns_of_a_denial_that_may_come_from_a_typo() {
    let sandbox = given(&granted("shop/deployer", "shop/deployer", &[rule("apps", "deployments", "patch")]));
    for (user, group, doubt) in
        [(DEPLOYER, "", "rbac/unknown-resource"), ("shop:deployer", "apps", "rbac/unknown-subject")]
    {
        let question = json!({"user": user, "verb": "patch", "group": group, "resource": "deployments", "namespace": "shop", "allowed": false});
        let run = sandbox
            .write("asked.jsonl", question.to_string())
            .json("rbac can-i --batch asked.jsonl -f in.json --deny warnings");
        assert_eq!(run.exits(1).rules("error"), [doubt]);
    }
}
