//! Policies that deny the update with which Argo CD starts a sync. A running Argo CD 3.4.3 gave the expected values.

use crate::support::*;

/// Applications that violate [`PolicyPair::self_heal`]. The first four have a zero value that starting a sync drops.
pub fn violators(application: impl Fn(&str) -> Value) -> Vec<Value> {
    let automated = |name| application(name).with("spec syncPolicy automated prune", true);
    let parameters = json!([{"name": "a", "value": "b", "forceString": false}]);
    vec![
        automated("empty-list").with("spec ignoreDifferences", json!([])),
        automated("empty-text").with("spec ignoreDifferences", json!([{"group": "", "kind": "Service"}])),
        automated("force-string").with("spec source helm parameters", parameters),
        automated("skip-crds").with("spec source helm", json!({"releaseName": "web", "skipCrds": false})),
        automated("plain"),
        automated("pointer").with("spec syncPolicy automated selfHeal", false),
        // The controller has removed this block before the policy comes.
        automated("tidied").with("spec source directory recurse", false),
    ]
}

pub const STOPPED: [&str; 4] = ["empty-list", "empty-text", "force-string", "skip-crds"];

/// The policy with the condition that a finding suggests.
pub fn with_suggested_condition(mut pair: PolicyPair, finding: &Value) -> PolicyPair {
    let conditions = pair.policy["spec"]["matchConditions"].as_array_mut().unwrap();
    conditions.push(read_patch(finding["patch"].as_str().unwrap())["spec"]["matchConditions"][0].clone());
    pair
}

#[test]
fn a_new_policy_names_the_applications_that_will_no_longer_sync() {
    let existing = violators(app);
    let run = diff_kube(&existing, &PolicyPair::self_heal().and(&existing)).exits(1);
    assert_eq!(run.flagged_by("admission/blocks-sync"), STOPPED);
    let run = run.says("without `spec.source.helm.skipCrds: false`");

    let patched = with_suggested_condition(PolicyPair::self_heal(), &run.findings("admission/blocks-sync")[0]);
    diff_kube(&existing, &patched.and(&existing)).never_says("blocks-sync").never_says("undetermined");
}

#[test]
fn the_suggested_condition_exempts_only_argo_cd() {
    let existing = violators(app);
    let run = diff_kube(&existing, &PolicyPair::self_heal().and(&existing));
    let patched = with_suggested_condition(PolicyPair::self_heal(), &run.findings("admission/blocks-sync")[0]);
    let case = |user: &str, allowed: bool| {
        let started = app("web").with("operation sync", json!({})).with("spec project", "other");
        json!({"name": user, "operation": "UPDATE", "oldObject": app("web"), "object": started,
               "userInfo": {"username": user}, "expect": {"allowed": allowed}})
    };
    let cases =
        [case("system:serviceaccount:argocd:argocd-server", true), case("system:serviceaccount:shop:ci", false)];
    run_on("test", &patched.and(&[policy_test("a", &cases)])).exits(0);
}

#[test]
fn a_policy_that_needs_a_zero_value_stops_a_compliant_application() {
    let pair = PolicyPair::new("a", "CREATE UPDATE", "has(object.spec.source.helm.passCredentials)").when(SPEC_CHANGED);
    let compliant = app("web").with("spec source helm", json!({"releaseName": "web", "passCredentials": false}));
    let run = validate_kube(&pair.and(&[compliant])).exits(0).says("which the policy needs");
    assert_eq!(run.flagged_by("admission/blocks-sync"), ["web"]);
}

#[test]
fn nothing_is_said_twice_or_about_a_policy_that_passes() {
    let compliant = app("web").self_healing().with("spec ignoreDifferences", json!([]));
    validate_kube(&PolicyPair::self_heal().and(&[compliant])).exits(0).never_says("blocks-sync");
    let existing = violators(app);
    validate_kube(&PolicyPair::self_heal().and(&existing)).exits(1).never_says("blocks-sync");
    let every_update = PolicyPair::new("a", "CREATE UPDATE", SELF_HEAL);
    diff_kube(&existing, &every_update.and(&existing)).says("status updates").never_says("admission/blocks-sync");
}
