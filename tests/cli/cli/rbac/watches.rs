//! `rbac watches`. The expected outcomes follow gitops-engine's `pkg/cache/cluster.go`.

use crate::support::*;

const ACCOUNT: &str = "argocd/argocd-application-controller";

fn controller(rules: &[Value], settings: Value) -> Vec<Value> {
    [granted("argocd-application-controller", ACCOUNT, rules), vec![argocd_cm(settings).in_namespace("argocd")]]
        .concat()
}

/// Under `off`, `normal` and `strict`.
fn outcomes(run: &Run, kind: &str) -> String {
    let row = run.list("kinds").into_iter().find(|row| row["kind"] == kind).unwrap();
    ["off", "normal", "strict"].map(|mode| row[mode].as_str().unwrap().to_owned()).join(" ")
}

#[test]
fn each_mode_treats_a_forbidden_list_in_its_own_way() {
    let rules = [rule("-", "pods", "list watch"), rule("-", "services", "list")];
    let run = run_on("rbac watches", &controller(&rules, json!({}))).exits(1);
    assert_eq!(outcomes(&run, "Pod"), "watched watched watched");
    assert_eq!(outcomes(&run, "Service"), "stale stale stale");
    assert_eq!(outcomes(&run, "Deployment"), "fails skipped skipped");
    assert_eq!(outcomes(&run, "Lease"), "excluded excluded excluded");
    assert_eq!(run.rules("error"), ["rbac/unwatchable", "rbac/unwatchable"]);

    let core = [rule("-", "*", "list watch")];
    let run = run_on("rbac watches", &controller(&core, json!({"resource.respectRBAC": "strict"}))).exits(1);
    assert_eq!(outcomes(&run, "Deployment"), "fails skipped fails");
    run_on("rbac watches --respect-rbac normal", &controller(&core, json!({"resource.respectRBAC": "strict"})))
        .exits(0);
}

#[test]
fn the_fix_is_a_rule_for_few_kinds_and_a_setting_for_many() {
    let sandbox = Sandbox::new();
    let watches = |manifests: &[Value]| sandbox.write_json("in.json", manifests).run("rbac watches -f in.json");
    let pods = [rule("-", "pods", "list watch")];
    watches(&controller(&pods, json!({}))).exits(1).says("resource.respectRBAC: normal");
    watches(&controller(&pods, json!({"resource.respectRBAC": "normal"}))).exits(0);
    let included = json!({"resource.inclusions": "- kinds: [Pod, Job]"});
    watches(&controller(&pods, included.clone())).exits(1).says("- jobs").never_says("resource.respectRBAC: normal");
    watches(&controller(&[rule("- batch", "pods jobs", "list watch")], included)).exits(0);
}

#[test]
fn filters_apply_to_the_clusters_that_they_name() {
    let with = |settings| run_on("rbac watches", &controller(&[], settings));
    let run =
        with(json!({"resource.inclusions": "- apiGroups: ['*.k8s.io']", "resource.exclusions": "- kinds: [Ingress]"}));
    assert_eq!(outcomes(&run, "NetworkPolicy"), "fails skipped skipped");
    assert_eq!([outcomes(&run, "Ingress"), outcomes(&run, "Pod")], ["excluded excluded excluded"; 2]);
    let elsewhere = with(json!({"resource.inclusions": "- {kinds: [Job], clusters: ['https://far.*']}"}));
    assert_eq!(outcomes(&elsewhere, "Pod"), "fails skipped skipped");
    assert_eq!(with(json!({"resource.exclusions": "- kinds: Pod"})).findings("rbac/invalid-setting").len(), 1);
}

#[test]
fn a_cluster_with_namespaces_is_listed_in_each() {
    let mut manifests = [controller(&[], json!({})), vec![in_cluster_secret("shop, depot")]].concat();
    manifests.extend(granted("shop/r", ACCOUNT, &[rule("- apps", "pods services deployments", "list watch")]));
    manifests.extend(granted("depot/r", ACCOUNT, &[rule("-", "pods", "list watch")]));
    let run = run_on("rbac watches", &manifests);
    assert_eq!(outcomes(&run, "Pod"), "watched watched watched");
    assert_eq!(outcomes(&run, "Service"), "fails skipped fails");
    assert_eq!(outcomes(&run, "Node"), "excluded excluded excluded");
}

#[test]
fn crds_count_and_a_plan_is_judged_only_on_the_whole_picture() {
    let mut manifests = controller(&[rule("-", "*", "list watch")], json!({}));
    manifests.push(crd("route.openshift.io", "Route", "Namespaced"));
    assert_eq!(outcomes(&run_on("rbac watches", &manifests), "Route"), "fails skipped fails");
    assert_eq!(validate_kube(&manifests).rbac_rules("error"), ["rbac/unwatchable"]);

    let one_more_role = granted("extra", ACCOUNT, &[rule("-", "pods", "list")]);
    validate_kube(&one_more_role).exits(0);
    run_on("rbac watches", &[argocd_cm(json!({})).in_namespace("argocd")]).exits(2).says("no application controller");
}
