//! The operator's `ArgoCD`, and ClusterRoles whose labels miss an aggregation rule.

use crate::support::*;

fn volumes_role(labels: Value) -> Value {
    role("volumes", &[rule("-", "persistentvolumes", "create")]).with("metadata labels", labels)
}

#[test]
fn expanding_adds_the_setting_and_the_roles_and_says_what_it_assumes() {
    let instance =
        [operator_instance(json!({"aggregatedClusterRoles": true, "controller": {"respectRBAC": "strict"}}))];
    assert_eq!(run_on("render", &instance).list("items").len(), 1);
    let run = run_on("render --expand", &instance).exits(0);
    assert_eq!(run.rbac_rules("note"), ["operator/cluster-scoped"]);
    let items = run.list("items");
    let find = |kind: &str, name: &str| {
        items.iter().find(|item| item["kind"] == kind && item["metadata"]["name"] == name).unwrap()
    };
    assert_eq!(find("ConfigMap", "argocd-cm")["data"]["resource.respectRBAC"], "strict");
    let selectors = &find("ClusterRole", "main-argocd-argocd-application-controller-admin")["aggregationRule"]["clusterRoleSelectors"];
    assert_eq!(
        *selectors,
        json!([{"matchLabels": {"app.kubernetes.io/managed-by": "main", "argocd/aggregate-to-admin": "true"}}])
    );
    assert_eq!(
        find("ClusterRoleBinding", "main-argocd-argocd-application-controller")["subjects"][0]["name"],
        "main-argocd-application-controller"
    );

    let akuitys = object("argocd.akuity.io/v1alpha1", "ArgoCD", "main").with("spec", json!({"version": "v3.1.0"}));
    assert_eq!(run_on("render --expand", &[akuitys]).list("items").len(), 1);
}

#[test]
fn what_the_operator_ignores_is_an_error_and_what_it_overrides_a_warning() {
    let mut older = operator_instance(json!({"controller": {"respectRBAC": "normal"}}));
    validate_kube(&[older.clone()]).exits(0);
    older["apiVersion"] = json!("argoproj.io/v1alpha1");
    let slips = [
        json!({"controller": {"respectRBAC": "Strict"}}),
        json!({"controller": {"respectRBAC": true}}),
        json!({"respectRBAC": "normal"}),
        json!({"extraConfig": {"resource.respectRbac": "normal"}}),
        json!({"aggregatedClusterRoles": "true"}),
        json!({"aggregateClusterRoles": true}),
        json!({"controller": {"aggregatedClusterRoles": true}}),
    ];
    for ignored in slips.map(operator_instance).into_iter().chain([older]) {
        assert_eq!(validate_kube(&[ignored]).exits(1).rbac_rules("error"), ["operator/ignored-value"]);
    }
    let extra = |value: &str| {
        operator_instance(
            json!({"controller": {"respectRBAC": "strict"}, "extraConfig": {"resource.respectRBAC": value}}),
        )
    };
    assert_eq!(validate_kube(&[extra("normal")]).exits(0).rbac_rules("warning"), ["operator/overridden"]);
    assert_eq!(validate_kube(&[extra("true")]).rbac_rules("error"), ["rbac/invalid-setting"]);
    let both = operator_instance(json!({"aggregatedClusterRoles": true, "defaultClusterScopedRoleDisabled": true}));
    assert_eq!(validate_kube(&[both]).rbac_rules("error"), ["operator/conflict"]);
}

#[test]
fn a_role_adds_to_the_controller_only_with_the_instances_name() {
    let instance = operator_instance(json!({"aggregatedClusterRoles": true}));
    let managed_by =
        |name: &str| volumes_role(json!({"app.kubernetes.io/managed-by": name, "argocd/aggregate-to-admin": "true"}));
    let question = format!("rbac can-i create pv --as {CONTROLLER}");
    let right = [instance.clone(), managed_by("main")];
    assert_eq!(run_on(&question, &right).exits(0).list("grants")[0]["path"].as_array().unwrap().len(), 4);
    assert_eq!(validate_kube(&right).rbac_rules("warning"), [""; 0]);

    let wrong = [instance, managed_by("argocd")];
    run_on(&question, &wrong).exits(1);
    for command in ["validate", "rbac audit"] {
        let misses = run_on(command, &wrong).findings("rbac/aggregation-miss");
        assert!(
            misses[0]["message"].as_str().unwrap().contains("`app.kubernetes.io/managed-by: \"main\"`"),
            "{misses:?}"
        );
    }
    validate_kube(&[operator_instance(json!({})), managed_by("main")]).says("does not set `aggregatedClusterRoles`");
}

#[test]
fn near_labels_are_misses_and_other_labels_are_not() {
    let misses =
        |key: &str, value: &str| validate_kube(&[volumes_role(json!({key: value}))]).findings("rbac/aggregation-miss");
    for (key, value) in [
        ("rbac.authorization.k8s.io/aggregate-to-view", "True"),
        ("rbac.authorization.k8s.io/agregate-to-view", "true"),
        ("rbac.authorization.kubernetes.io/aggregate-to-view", "true"),
        ("aggregate-to-view", "true"),
    ] {
        assert!(misses(key, value)[0]["message"].as_str().unwrap().contains("into ClusterRole view"), "{key}");
    }
    for (key, value) in [
        ("rbac.authorization.k8s.io/aggregate-to-view", "true"),
        ("rbac.authorization.k8s.io/aggregate-to-view", "false"),
        ("rbac.authorization.k8s.io/aggregate-to-cluster-reader", "true"),
        ("rbac.crossplane.io/aggregate-to-view", "true"),
    ] {
        assert_eq!(misses(key, value), [Value::Null; 0], "{key}");
    }
}

#[test]
fn an_open_selector_and_overwritten_rules_are_warnings() {
    let warnings = |selector: Value| {
        let aggregating = role("all", &[rule("-", "nodes", "delete")])
            .with("aggregationRule", json!({"clusterRoleSelectors": [selector]}));
        validate_kube(&[aggregating, volumes_role(json!({"team": "shop"}))]).rules("warning")
    };
    assert_eq!(warnings(json!({})), ["rbac/open-selector", "rbac/rules-overwritten"]);
    assert_eq!(warnings(json!({"matchLabels": {"team": "shop"}})), ["rbac/rules-overwritten"]);
    assert_eq!(warnings(json!({"matchLabels": {"team": "depot"}})), [""; 0]);
}
