//! `rbac list`, with and without a baseline.

use crate::support::*;

#[test]
fn the_examples_commands_pass_until_its_role_is_widened() {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("examples/tenant/."));
    let readme = sandbox.read("README.md");
    let commands = || readme.lines().filter_map(|line| line.strip_prefix("argoplan "));
    let codes = || commands().map(|line| sandbox.run(line).code).collect::<Vec<_>>();
    assert_eq!(codes(), [0, 0, 0, 0]);
    sandbox.run("rbac list --as system:serviceaccount:checkout:deployer -f instance --write new.yaml").exits(0);
    assert_eq!(sandbox.read("new.yaml"), sandbox.read("baseline.yaml"));
    sandbox.write("instance/rbac.yaml", sandbox.read("instance/rbac.yaml").replace("services", "services, secrets"));
    assert_eq!(codes(), [1, 1, 0, 0]);
}

#[test]
fn permissions_are_listed_by_namespace_without_what_everyone_has() {
    let mut manifests = granted("shop/deployer", "shop/deployer", &[rule("-", "pods", "get list")]);
    manifests.extend(granted("pods", "shop/deployer", &[rule("-", "pods", "get")]));
    manifests.extend(granted("depot/guest", "shop/deployer", &[rule("apps", "deployments", "get")]));
    let list =
        |flags: &str| run_on(&format!("rbac list --as {DEPLOYER} {flags}"), &manifests).exits(0).list("permissions");
    let expected = [
        json!({"apiGroup": "", "resource": "pods", "verbs": ["get"]}),
        json!({"namespace": "shop", "apiGroup": "", "resource": "pods", "verbs": ["list"]}),
    ];
    assert_eq!(list("-n shop"), expected);
    assert_eq!(list("").len(), 3);
    assert!(list("--all").iter().any(|row| row["url"] == "/version"));
}

#[test]
fn a_baseline_compares_meaning_and_not_spelling() {
    let sandbox = Sandbox::new();
    let with = |rules: &[Value], flags: &str| {
        sandbox.write_json("in.json", &granted("shop/deployer", "shop/deployer", rules));
        sandbox.json(&format!("rbac list --as {DEPLOYER} -f in.json {flags}"))
    };
    with(&[rule("-", "pods services", "get list")], "--write baseline.yaml").exits(0);
    with(&[rule("-", "services pods", "list"), rule("-", "pods services", "get")], "--expect baseline.yaml").exits(0);

    let run = with(&[rule("-", "pods", "*"), rule("-", "services", "get")], "--expect baseline.yaml").exits(1);
    assert_eq!(run.list("widened"), [json!({"namespace": "shop", "apiGroup": "", "resource": "pods", "verbs": ["*"]})]);
    assert_eq!(
        run.list("lost"),
        [json!({"namespace": "shop", "apiGroup": "", "resource": "services", "verbs": ["list"]})]
    );
    assert_eq!(run.findings("rbac/widened")[0]["field"], "rules[0]");

    with(&[rule("-", "pods", "get")], "--expect baseline.yaml --allow rbac/narrowed").exits(0);
    with(&[], "--expect absent.yaml").exits(2);
    with(&[], "--write in.json").exits(2).says("is not a baseline");
    sandbox.run("rbac list --as kim -f in.json --expect baseline.yaml").exits(2).says("not of User kim");
}

#[test]
fn a_baseline_catches_a_widening_through_a_group_or_a_label() {
    let sandbox = Sandbox::new();
    sandbox.write_json("input/base.json", &[account_binding("shop/deployer", "view", "shop/deployer")]);
    sandbox.run(&format!("rbac list --as {DEPLOYER} -f input --write baseline.yaml")).exits(0);
    let feeder = role("feeder", &[rule("-", "secrets", "get")])
        .with("metadata labels", json!({format!("{RBAC}/aggregate-to-view"): "true"}))
        .allowing("rbac/widened");
    let everyone = account_binding("everyone", "system:node", "shop/deployer")
        .with("subjects", json!([{"kind": "Group", "name": "system:authenticated"}]));
    for addition in [feeder, everyone] {
        sandbox.write_json("input/addition.json", &[addition]);
        sandbox.run("rbac list -f input --expect baseline.yaml").exits(1).says("on secrets");
    }
    sandbox.write_json("input/addition.json", &[account_binding("unseen", "elsewhere", "shop/deployer")]);
    sandbox.run("rbac list -f input --expect baseline.yaml").exits(1).says("rbac/missing-role");
}

#[test]
fn a_baseline_keeps_its_groups_when_only_the_user_is_named() {
    let sandbox = given(&[role("unused", &[])]);
    sandbox.run("rbac list --as kim --as-group ops -f in.json --write baseline.yaml").exits(0);
    let operators = account_binding("operators", "view", "shop/deployer")
        .with("subjects", json!([{"kind": "Group", "name": "ops"}]));
    sandbox.write_json("in.json", &[operators]);
    sandbox.run("rbac list --as kim -f in.json --expect baseline.yaml").exits(1).says("rbac/widened");
}
