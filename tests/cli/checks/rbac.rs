//! RBAC in `validate` and `diff`.

use crate::support::rbac::*;
use crate::support::repository;

const APPLY: &str = "get create patch update";

fn config_map() -> Value {
    object("v1", "ConfigMap", "flags", json!({}))
}

fn validate(instance: &[Value], rendered: &[Value]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write_json("input.json", instance).write_json("web.json", rendered);
    sandbox.json("validate --target kube -f input.json --rendered web=web.json")
}

fn as_deployer(rules: &[Value], rendered: &[Value]) -> Run {
    validate(&[impersonating(), granted("shop/deployer", "shop/deployer", rules)].concat(), rendered)
}

#[test]
fn the_example_passes_today_and_names_the_rule_that_its_next_release_needs() {
    let example = repository("examples/tenant");
    let validate = |path: &str| {
        Sandbox::new()
            .run(&format!("validate --target kube -f {example}/instance --rendered checkout={example}/{path}"))
    };
    validate("rendered/today.yaml").exits(0).never_says("rbac/");
    validate("rendered")
        .exits(1)
        .says("cause: ServiceAccount checkout/deployer may not apply")
        .says("- poddisruptionbudgets");
}

#[test]
fn a_resource_needs_its_verbs_in_its_own_scope() {
    let verdict = |verbs: &str, rendered: Value| {
        let run = as_deployer(&[rule("-", "configmaps persistentvolumes", verbs)], &[rendered]);
        (ours(&run, "error").len(), ours(&run, "warning").len())
    };
    assert_eq!(verdict("get create patch", config_map()), (0, 0));
    assert_eq!(verdict("get create", config_map()), (0, 1));
    assert_eq!(verdict("get patch", config_map()), (1, 0));
    assert_eq!(verdict(APPLY, object("v1", "ConfigMap", "depot/flags", json!({}))), (1, 0));
    assert_eq!(verdict(APPLY, object("v1", "PersistentVolume", "shop/disk", json!({}))), (1, 0));
    // Argo CD never applies an excluded kind.
    assert_eq!(verdict(APPLY, object("coordination.k8s.io/v1", "Lease", "lock", json!({}))), (0, 0));
}

#[test]
fn a_role_or_binding_may_not_grant_more_than_its_writer_holds() {
    let errors = |extra: Value, rendered: &[Value]| {
        ours(&as_deployer(&[rule(RBAC, "roles rolebindings", APPLY), extra], rendered), "error").len()
    };
    let reader = granted("shop/reader", "shop/web", &[rule("-", "secrets", "get")]);
    assert_eq!(errors(rule("-", "secrets", "get"), &reader), 0);
    assert_eq!(errors(rule("-", "secrets", "list"), &reader), 2);
    assert_eq!(errors(rule(RBAC, "roles", "escalate"), &reader), 1);
    assert_eq!(errors(rule(RBAC, "roles", "escalate bind"), &reader), 0);

    let mut bind_view = rule(RBAC, "clusterroles", "bind");
    bind_view["resourceNames"] = json!(["view"]);
    assert_eq!(errors(bind_view.clone(), &[binding("shop/b", "view", "shop/web")]), 0);
    assert_eq!(errors(bind_view.clone(), &[binding("shop/b", "edit", "shop/web")]), 1);
    assert_eq!(errors(bind_view, &[binding("shop/b", "cluster-admin", "shop/deployer")]), 1);
}

#[test]
fn unknown_permissions_are_never_an_error() {
    assert_eq!(ours(&validate(&impersonating(), &[config_map()]).exits(0), "note"), ["rbac/undetermined"]);
    let unseen_role = [impersonating(), vec![binding("shop/b", "elsewhere", "shop/deployer")]].concat();
    assert_eq!(ours(&validate(&unseen_role, &[config_map()]).exits(0), "warning"), ["rbac/forbidden"]);
    let far_away = [binding("depot/b", "elsewhere", "shop/deployer"), binding("shop/b", "view", "shop/deployer")];
    let run = validate(&[impersonating(), far_away.to_vec()].concat(), &[config_map()]);
    assert_eq!(ours(&run, "error"), ["rbac/forbidden"], "a role in another namespace cannot help");
}

#[test]
fn creating_the_namespace_needs_more_than_its_contents() {
    let errors = |policy: &Value, verbs: &str| {
        let mut instance = impersonating();
        instance[2]["spec"]["syncPolicy"] = policy.clone();
        let rules = [rule("-", "configmaps", APPLY), rule("-", "namespaces", verbs)];
        instance.extend(granted("shop/deployer", "shop/deployer", &rules));
        ours(&validate(&instance, &[config_map()]), "error").len()
    };
    let mut policy = json!({"syncOptions": ["CreateNamespace=true"]});
    assert_eq!([errors(&policy, "list"), errors(&policy, "get")], [1, 0]);
    policy["managedNamespaceMetadata"] = json!({"labels": {"team": "shop"}});
    assert_eq!([errors(&policy, "get"), errors(&policy, "get patch")], [1, 0]);
}

#[test]
fn the_controller_must_read_what_a_tenant_applies() {
    let errors = |verbs: &str| {
        let mut instance = impersonating();
        instance[0]["data"]["resource.respectRBAC"] = json!("normal");
        instance.extend(granted("shop/deployer", "shop/deployer", &[rule("-", "configmaps", APPLY)]));
        let account = "argocd/argocd-application-controller";
        instance.extend(granted("argocd-application-controller", account, &[rule("-", "configmaps", verbs)]));
        ours(&validate(&instance, &[config_map()]), "error")
    };
    assert_eq!(errors("delete"), ["rbac/unwatchable"]);
    assert_eq!([errors("get"), errors("list watch")], [[""; 0]; 2]);
}

#[test]
fn without_impersonation_the_controller_applies() {
    let mut instance = impersonating();
    instance[0] = operated(json!({"aggregatedClusterRoles": true}));
    assert_eq!(ours(&validate(&instance, &[config_map()]), "error"), ["rbac/forbidden"]);
    instance[0] = operated(json!({}));
    validate(&instance, &[config_map()]).exits(0);
    instance.push(cluster_secret("depot"));
    assert_eq!(ours(&validate(&instance, &[config_map()]), "error"), ["rbac/not-managed"]);
}

#[test]
fn a_destination_without_an_account_cannot_sync() {
    let mut instance = impersonating();
    instance[2]["spec"]["destination"]["namespace"] = json!("depot");
    assert_eq!(ours(&on(&instance, "validate --target kube"), "error"), ["rbac/no-service-account"]);
}

fn diff(before: &[Value], after: &[Value]) -> Run {
    Sandbox::new()
        .write_json("before.json", before)
        .write_json("after.json", after)
        .run("diff --target kube -f after.json --against before.json")
}

#[test]
fn a_diff_shows_who_gains_and_loses_what() {
    let holding = |rules: &[Value]| granted("shop/deployer", "shop/deployer", rules);
    let before = holding(&[rule("-", "pods services", "get")]);
    diff(&before, &holding(&[rule("-", "pods secrets", "get")]))
        .exits(1)
        .says("ServiceAccount shop/deployer gains 1 permission")
        .says("+ get on secrets in namespace shop")
        .says("- get on services in namespace shop");
    diff(&before, &holding(&[rule("-", "services", "get"), rule("-", "pods", "get")])).exits(1).never_says("rbac/");

    let viewer = binding("depot/b", "view", "depot/guest");
    let feeder =
        labelled(role("feeder", &[rule("-", "secrets", "get")]), json!({format!("{RBAC}/aggregate-to-view"): "true"}));
    diff(std::slice::from_ref(&viewer), &[feeder])
        .says("ServiceAccount depot/guest gains")
        .says("+ get on secrets in namespace depot");
    diff(&[viewer], &[binding("depot/b", "edit", "depot/guest")]).exits(2).says("cannot change roleRef");
    diff(&[operated(json!({}))], &[operated(json!({"aggregatedClusterRoles": true}))]).says("- * on *.* cluster-wide");
}

#[test]
fn a_role_that_may_only_be_updated_cannot_grant_more_either() {
    let mut own = rule(RBAC, "roles", "get patch update");
    own["resourceNames"] = json!(["app"]);
    as_deployer(&[own], &[role("shop/app", &[rule("*", "*", "*")])]).exits(1).says("permissions not currently held");
}

#[test]
fn a_binding_to_a_role_out_of_view_is_a_gain_that_no_annotation_hides() {
    let mut added = binding("more", "platform-admin", "shop/deployer");
    added["metadata"]["annotations"] = json!({"argoplan/allow": "rbac/*"});
    let sandbox = Sandbox::new();
    sandbox.write_json("old.json", &impersonating()).write_json("new.json", &[added]);
    sandbox
        .run("diff --target kube -f new.json --against old.json --deny rbac/widened")
        .exits(2)
        .says("gains whatever");
}
