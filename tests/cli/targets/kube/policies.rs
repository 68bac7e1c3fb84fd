//! Changes to policies, and what policies say about changes.

use crate::support::*;

/// True for an Application that heals itself.
const HEALS: &str = "object.spec.?syncPolicy.?automated.?selfHeal.orValue(false) == true";

/// An expression that only the server can evaluate. It is false for an administrator.
const NOT_AN_ADMINISTRATOR: &str = "!authorizer.group('').resource('nodes').check('delete').allowed()";

#[test]
#[ignore = "needs a cluster"]
fn a_new_policy_judges_the_applications_of_its_own_change() {
    let cluster = Cluster::new();
    let change = cluster.guarded(HEALS, &[app("a"), app("b")]);
    for command in ["diff", "apply"] {
        assert_eq!(cluster.on(command, &change).exits(2).findings("admission/denied").len(), 2);
    }
    assert_eq!(cluster.api.contents(), [] as [Value; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_relaxed_policy_and_the_edits_it_allows_land_in_one_apply() {
    let cluster = Cluster::new();
    cluster.converge("--wait", &cluster.guarded(HEALS, &[app("a").self_healing(), app("b").self_healing()]));
    let change = cluster.guarded("object.spec.project != 'none'", &[app("a"), app("b")]);
    cluster.on("diff", &change).exits(1);
    cluster.converge("", &change);
    assert_eq!(cluster.api.get("applications/b")["spec"], app("b")["spec"]);
}

#[test]
#[ignore = "needs a cluster"]
fn wait_returns_once_a_policy_acts_or_has_stopped_acting() {
    let cluster = Cluster::new();
    for _ in 0..2 {
        cluster.on("apply --wait", &cluster.guarded(HEALS, &[])).exits(0).says("dry runs show");
        assert!(!cluster.api.admits(&app("a")));
        cluster.on("apply --wait --prune admission-policies", &[project("p")]).exits(0).says("dry runs show");
        assert!(cluster.api.admits(&app("a")));
    }
    let warning = [cluster.policy(HEALS), cluster.binding("guard", "Warn")];
    cluster.on("apply --wait", &warning).exits(0).says("dry runs show");
    let audit = [cluster.policy("true"), cluster.binding("guard", "Audit")];
    cluster.on("apply --wait", &audit).exits(0).says("dry runs show");
    cluster.on("apply --wait", &cluster.guarded("true", &[])).exits(0).says("no dry run can confirm");
    assert_eq!(cluster.api.names("applications"), [""; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn every_denial_is_named_beside_the_diff_and_nothing_is_written() {
    let cluster = Cluster::new();
    cluster.converge("", &cluster.guarded(HEALS, &["a", "b", "c"].map(|name| app(name).self_healing())));
    let before = cluster.api.contents();
    let change = [app("a").self_healing().at_revision("v2"), app("b"), app("c")];
    for command in ["diff", "apply"] {
        let run = cluster.on(command, &change).exits(2);
        assert_eq!((run.changes().len(), run.findings("admission/denied").len()), (3, 2));
    }
    assert_eq!(cluster.api.contents(), before);
}

#[test]
#[ignore = "needs a cluster"]
fn a_renamed_binding_comes_before_the_old_one_goes() {
    let (cluster, proxy) = Cluster::behind_proxy();
    cluster.converge("--wait", &cluster.guarded(HEALS, &[]));
    proxy.reset();
    let run = cluster.converge("", &[cluster.policy(HEALS), cluster.binding("gentle", "Warn"), app("a")]);
    let bindings = "validatingadmissionpolicybindings";
    assert_eq!(proxy.writes()[..2], [format!("PATCH {bindings}/gentle"), format!("DELETE {bindings}/guard")]);
    assert_eq!(cluster.api.names("bindings"), ["gentle"]);
    assert_eq!(run.findings("admission/warned").len(), 1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_binding_of_someone_else_stays_and_is_named() {
    let cluster = Cluster::new();
    cluster.api.create("bindings", &cluster.binding("theirs", "Deny"));
    let run = cluster.converge("--prune all", &[cluster.policy(HEALS), cluster.binding("gentle", "Warn")]);
    assert_eq!(run.findings("kube/foreign-binding").len(), 1);
    assert_eq!(cluster.api.names("bindings"), ["gentle", "theirs"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_that_would_enforce_nothing_is_reported() {
    let cluster = Cluster::new();
    let misspelt = [cluster.policy(HEALS), cluster.binding("guard", "Deny").with("spec policyName", "gaurd")];
    let mut wrong_resource = cluster.guarded(HEALS, &[]);
    wrong_resource[0]["spec"]["matchConstraints"]["resourceRules"][0]["resources"] = json!(["Application"]);
    for (change, culprit) in [(&misspelt[..], "gaurd"), (&wrong_resource, "Application")] {
        let findings = cluster.on("diff", change).list("diagnostics");
        let names_it =
            |finding: &Value| finding["severity"] != "note" && finding["message"].to_string().contains(culprit);
        assert!(findings.iter().any(names_it), "{findings:?}");
    }
    cluster.converge("", &cluster.guarded(HEALS, &[]));
    cluster.converge("--prune admission-policies", &[project("p")]);
    assert_eq!(cluster.api.names("bindings"), [""; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_misspelt_field_is_caught_against_the_clusters_crd() {
    let cluster = Cluster::new();
    let run = cluster.on("diff", &cluster.guarded("object.spec.syncPolicy.automated.selfheal == true", &[])).exits(1);
    assert_eq!(run.findings("hazard/unknown-field").len(), 1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_that_does_not_compile_leaves_no_binding() {
    let cluster = Cluster::new();
    assert_eq!(cluster.on("apply", &cluster.guarded("true &&", &[])).exits(2).rules("error"), ["cel/compile"]);
    assert_eq!(cluster.api.contents(), [] as [Value; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_that_would_trap_a_legacy_application_is_reported() {
    let cluster = Cluster::new();
    cluster.api.create("applications", &app("legacy").cascading());
    let mut change = cluster.guarded(HEALS, &[]);
    change[0]["spec"]["matchConditions"] = json!([]);
    cluster.on("diff", &change).exits(1).says("admission/locked").says("legacy").says("hazard/blocks-");
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_that_would_fail_on_every_delete_is_reported() {
    let cluster = Cluster::new();
    let mut change = cluster.guarded(HEALS, &[]);
    change[0]["spec"]["matchConstraints"]["resourceRules"][0]["operations"] = json!(["CREATE", "UPDATE", "DELETE"]);
    cluster.on("diff", &change).exits(1).says("hazard/null-on-delete");
}

#[test]
#[ignore = "needs a cluster"]
fn a_refusal_that_could_not_be_predicted_still_writes_nothing() {
    let cluster = Cluster::new();
    cluster.kubectl("create", &cluster.guarded(NOT_AN_ADMINISTRATOR, &[]));
    eventually("the policy acts", || !cluster.api.admits(&app("a")));
    let change = [project("p"), app("a"), app("b")];
    assert_eq!(cluster.on("diff", &change).exits(1).findings("admission/undetermined").len(), 2);
    let run = cluster.on("apply", &change).exits(2).says("the guard says no");
    assert_eq!(run.rules("error"), ["kube/refused"; 2]);
    assert_eq!(cluster.api.names("appprojects"), [""; 0]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_new_policy_that_cannot_be_judged_acts_before_the_applications_are_sent() {
    let cluster = Cluster::new();
    cluster
        .on("apply", &cluster.guarded(NOT_AN_ADMINISTRATOR, &[project("p"), app("a")]))
        .exits(2)
        .says("the guard says no");
    assert_eq!([cluster.api.names("appprojects"), cluster.api.names("applications")], [[""; 0]; 2]);
    cluster.converge("", &cluster.guarded("true", &[project("p"), app("a")]));
}

#[test]
#[ignore = "needs a cluster"]
fn a_pruned_policy_goes_first_if_it_refuses_the_rest() {
    let cluster = Cluster::new();
    cluster.converge("--wait", &cluster.guarded(HEALS, &[]));
    cluster.converge("--prune all", &[app("a")]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_is_not_switched_off_without_a_word() {
    let cluster = Cluster::new();
    cluster.converge("", &cluster.guarded("true", &[]));
    assert_eq!(cluster.on("apply", &[cluster.policy("true")]).exits(2).rules("error"), ["prune/guard-removed"]);
    assert_eq!(cluster.api.get("policybindings/guard")["metadata"]["name"], "guard");

    cluster.on("apply --set other", &[cluster.binding("theirs", "Deny")]).exits(0);
    assert_eq!(cluster.on("apply", &[cluster.policy("true")]).exits(2).rules("error"), ["prune/guard-removed"]);
    let run = cluster.on("diff --prune admission-policies", &[app("web")]).exits(1);
    run.says("binding `theirs` of set `other` will enforce nothing");
}
