//! `argoplan rbac` and the RBAC checks against a real API server.

use std::collections::BTreeSet;

use crate::support::*;

const BASE: &str = "main-argocd-argocd-application-controller";

/// Objects on the cluster, until this is dropped.
struct Applied<'a> {
    lab: &'a Lab,
    // Fields are dropped in order, and the cleanup reads its file from the sandbox.
    _cleanup: Cleanup,
    sandbox: Sandbox,
}

impl<'a> Applied<'a> {
    fn new(lab: &'a Lab, manifests: &[Value]) -> Self {
        let sandbox = lab.sandbox();
        sandbox.write_json("applied.json", manifests);
        // The aggregation controller can bring back a role that the last test deleted.
        let _cleanup = lab.install(&sandbox, "apply --server-side --force-conflicts", "-f applied.json");
        Self { lab, _cleanup, sandbox }
    }

    fn kubectl(&self, line: &str) -> Run {
        self.lab.kubectl(&self.sandbox, line)
    }

    /// Waits for the aggregation controller.
    fn until_allowed(&self, question: &str) {
        eventually(question, || self.kubectl(&format!("auth can-i {question}")).code == 0);
    }
}

fn rule_set(rules: impl IntoIterator<Item = Value>) -> BTreeSet<String> {
    let keys = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"];
    rules.into_iter().map(|rule| keys.map(|key| rule[key].to_string()).concat()).collect()
}

fn controller_addition(name: &str, manager: &str) -> Value {
    let labels = json!({"app.kubernetes.io/managed-by": manager, "argocd/aggregate-to-admin": "true"});
    role(name, &[rule("-", name, "create patch")]).with("metadata labels", labels)
}

/// An instance with aggregated roles, one role that adds to them, and one that misses.
fn aggregating_instance() -> [Value; 3] {
    [
        operator_instance(json!({"aggregatedClusterRoles": true})),
        controller_addition("persistentvolumes", "main"),
        controller_addition("nodes", "argocd"),
    ]
}

fn expanded_cluster_roles() -> Vec<Value> {
    let mut items = run_on("render --expand", &aggregating_instance()).exits(0).list("items");
    items.retain(|item| item["kind"].as_str().unwrap().starts_with("ClusterRole"));
    items
}

#[test]
#[ignore = "needs a cluster"]
fn the_server_aggregates_the_expanded_roles_to_the_same_rules() {
    let lab = Lab::take();
    let applied = Applied::new(&lab, &expanded_cluster_roles());
    applied.until_allowed(&format!("create persistentvolumes --as {CONTROLLER}"));
    applied.until_allowed(&format!("list secrets -A --as {CONTROLLER}"));
    let real = rule_set(lab.get(&applied.sandbox, "clusterrole", BASE)["rules"].as_array().unwrap().clone());
    assert_eq!(real.len(), 3);

    let list = format!("rbac list --as {CONTROLLER}");
    for run in [run_on(&list, &aggregating_instance()), applied.sandbox.json(&list)] {
        let grants = run.exits(0).list("grants").into_iter().filter(|grant| grant["path"][0]["name"] == BASE);
        assert_eq!(rule_set(grants.map(|grant| grant["rule"].clone())), real);
    }
}

#[test]
#[ignore = "needs a cluster"]
fn files_laid_over_a_cluster_replace_its_objects() {
    let lab = Lab::take();
    let applied = Applied::new(&lab, &expanded_cluster_roles());
    applied.until_allowed(&format!("create persistentvolumes --as {CONTROLLER}"));
    let sandbox = &applied.sandbox;
    let can_create = |what: &str| sandbox.run(&format!("rbac can-i create {what} --as {CONTROLLER}"));
    can_create("pv").exits(0).says("ClusterRole persistentvolumes (on the cluster)").says("target: ");
    can_create("nodes").exits(1);
    sandbox.write_json("fixed.json", &[controller_addition("nodes", "main")]);
    can_create("nodes -f fixed.json").exits(0).says("fixed.json:");
    // The live aggregated rules must not outlive their only source.
    sandbox.write_json("unlabelled.json", &[controller_addition("persistentvolumes", "nobody")]);
    can_create("pv -f unlabelled.json").exits(1);
    sandbox.run("diff -f fixed.json").says("+ create, patch on nodes cluster-wide");

    let audit = sandbox.json("rbac audit").exits(1);
    assert_eq!(audit.findings("rbac/aggregation-miss")[0]["object"]["name"], "nodes");
    assert_eq!(audit.findings("rbac/reads-secrets").len(), 1);
    sandbox.run("rbac watches").exits(0).says("Application.argoproj.io");
}

/// A project that syncs as `default/deployer`, which may apply ConfigMaps and RBAC in its namespace.
fn tenant() -> (Vec<Value>, Vec<Value>) {
    let mut instance = impersonating();
    instance[1]["spec"]["destinationServiceAccounts"][0]["namespace"] = json!("*");
    instance[2]["spec"]["destination"]["namespace"] = json!("default");
    let verbs = "get create patch update";
    let rules = [rule("-", "configmaps", verbs), rule(RBAC, "roles rolebindings", verbs)];
    (instance, granted("default/deployer", "default/deployer", &rules))
}

#[test]
#[ignore = "needs a cluster"]
fn a_plan_refuses_what_the_server_refuses_the_syncing_account() {
    let lab = Lab::take();
    let (instance, mut rbac) = tenant();
    let bind_view = rule(RBAC, "clusterroles", "bind").with("resourceNames", json!(["view"]));
    // Argo CD reads the Namespace of each role and binding, which a plain create does not.
    rbac.extend(granted("default/binder", "default/deployer", &[bind_view, rule("-", "namespaces", "get")]));
    let applied = Applied::new(&lab, &rbac);
    let deployer = "--as system:serviceaccount:default:deployer";
    applied.until_allowed(&format!("bind clusterroles/view -n default {deployer}"));
    applied.until_allowed(&format!("create roles -n default {deployer}"));
    let cases = [
        (object_at("v1", "ConfigMap", "default/flags"), true),
        (object_at("v1", "ServiceAccount", "default/web"), false),
        (role("default/r", &[rule("-", "configmaps", "get")]), true),
        (role("default/r", &[rule("-", "secrets", "get")]), false),
        (account_binding("default/b", "view", "default/web"), true),
        (account_binding("default/b", "edit", "default/web"), false),
        (account_binding("default/b", "default/absent", "default/web"), false),
    ];
    for (manifest, is_accepted) in cases {
        applied.sandbox.write_json("in.json", &instance).write_json("web.json", std::slice::from_ref(&manifest));
        let real = applied.kubectl(&format!("create --dry-run=server -f web.json {deployer}"));
        let plan = applied.sandbox.json("diff -f in.json --rendered web=web.json");
        assert_eq!(plan.rules("error"), plan.rbac_rules("error"), "nothing else stops the plan");
        assert_eq!((real.code == 0, plan.rbac_rules("error").is_empty()), (is_accepted, is_accepted), "{manifest}");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn credentials_that_cannot_list_every_binding_get_no_confident_answer() {
    let lab = Lab::take();
    let visitor = [
        object_at("v1", "ServiceAccount", "argocd/rbac-visitor"),
        account_binding("argocd/rbac-visitor", "cluster-admin", "argocd/rbac-visitor"),
        account_binding("default/rbac-visitor", "cluster-admin", "argocd/rbac-visitor"),
    ];
    let applied = Applied::new(&lab, &visitor);
    applied.until_allowed("list roles -n default --as system:serviceaccount:argocd:rbac-visitor");
    let token = applied.kubectl("create token rbac-visitor -n argocd").exits(0).stdout;
    let mut config = applied.kubectl("config view --raw -o json").json();
    config["users"][0]["user"] = json!({"token": token.trim()});
    applied.sandbox.write("visitor.json", config.to_string());
    let as_visitor = |line: &str| applied.sandbox.json(&format!("{line} --kubeconfig visitor.json"));
    for command in ["can-i get pods -n default --as kim", "who-can get pods", "list --as kim", "audit", "watches"] {
        let run = as_visitor(&format!("rbac {command} --allow rbac/*")).exits(2);
        assert_eq!(run.rules("error")[..4], ["rbac/unread"; 4]);
        assert_eq!(run.json().as_object().unwrap().len(), 1, "there is no answer beside the findings");
    }

    let (mut instance, rbac) = tenant();
    applied.sandbox.write_json("instance.json", &instance).write_json("rbac.json", &rbac);
    applied.sandbox.write_json("web.json", &[object("v1", "ServiceAccount", "web")]);
    let plan = as_visitor("diff -f instance.json --rendered web=web.json");
    assert_eq!(plan.rbac_rules("warning"), ["rbac/undetermined"]);
    let plan = as_visitor("diff -f instance.json -f rbac.json --rendered web=web.json");
    assert_eq!(plan.rbac_rules("warning"), ["rbac/forbidden", "rbac/undetermined"]);
    assert_eq!([plan.rbac_rules("error"), plan.rbac_rules("note")], [[""; 0]; 2]);

    instance[0] = argocd_cm(json!({})).in_namespace("argocd");
    applied.sandbox.write_json("instance.json", &instance);
    as_visitor("diff -f instance.json --rendered web=web.json").says("no known binding names Argo CD's controller");
}

#[test]
#[ignore = "needs a cluster"]
fn a_controller_is_found_by_its_workload_and_another_namespace_is_pointed_out() {
    let lab = Lab::take();
    let labels =
        json!({"app.kubernetes.io/component": "application-controller", "app.kubernetes.io/part-of": "argocd"});
    let pod = json!({"serviceAccountName": "robot", "containers": [{"name": "main", "image": "argocd"}]});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let manifests = [
        object_at("apps/v1", "StatefulSet", "argocd/engine").with("spec", spec).with("metadata labels", labels),
        account_binding("robot", "cluster-admin", "argocd/robot"),
        account_binding("second", "view", "default/argocd-application-controller"),
    ];
    let applied = Applied::new(&lab, &manifests);
    applied
        .sandbox
        .run("rbac audit")
        .exits(1)
        .says("ServiceAccount argocd/robot is bound to cluster-admin")
        .says("`-n default`");
}

#[test]
#[ignore = "needs a cluster"]
fn flux_resources_are_read_in_the_version_that_is_served() {
    let lab = Lab::take();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": "v2beta2", "served": true, "storage": true, "schema": schema}]);
    let crd = crd("helm.toolkit.fluxcd.io", "HelmRelease", "Namespaced").with("spec versions", versions);
    let defined = Applied::new(&lab, &[crd]);
    defined.kubectl("wait --for condition=Established -f applied.json").exits(0);
    let release = object_at("helm.toolkit.fluxcd.io/v2beta2", "HelmRelease", "default/web")
        .with("spec", json!({"serviceAccountName": "helm"}));
    let applied = Applied::new(&lab, &[release, account_binding("default/helm", "cluster-admin", "default/helm")]);
    applied
        .sandbox
        .run("rbac audit")
        .exits(1)
        .says("ServiceAccount default/helm is bound to cluster-admin in namespace default");
}

#[test]
#[ignore = "needs a cluster"]
fn the_built_in_defaults_are_those_of_the_server() {
    let (lab, sandbox) = (Lab::take(), Sandbox::new());
    let kubectl = |line: &str| lab.kubectl(&sandbox, line).exits(0);
    let essence = |item: &Value| {
        let rules = if item["aggregationRule"].is_null() { &item["rules"] } else { &Value::Null };
        let metadata = ["namespace", "name", "labels"].map(|key| &item["metadata"][key]);
        json!([item["kind"], metadata, rules, item["aggregationRule"], item["roleRef"], item["subjects"]])
    };
    let live =
        kubectl("get clusterroles,clusterrolebindings,roles,rolebindings -A -l kubernetes.io/bootstrapping -o json");
    let data = |name: &str| std::fs::read_to_string(repository(&format!("src/{name}"))).unwrap();
    let built_in: Vec<Value> = data("kubernetes/rbac/data/defaults.jsonl")
        .lines()
        .map(|line| essence(&serde_json::from_str(line).unwrap()))
        .collect();
    assert_eq!(built_in, live.list("items").iter().map(essence).collect::<Vec<_>>());
}
