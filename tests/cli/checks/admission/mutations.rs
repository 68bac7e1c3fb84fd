//! Mutating policies on Argo CD's own kinds.

use crate::support::*;

fn both(mutating: PolicyPair, application: Value) -> Vec<Value> {
    mutating.and(&PolicyPair::need_team().and(&[application]))
}

#[test]
fn a_mutation_satisfies_a_policy_and_removes_its_hazards() {
    let alone = validate_kube(&PolicyPair::need_team().and(&[app("web")])).exits(1).says("hazard/blocks-status");
    assert_eq!(alone.flagged_by("admission/denied"), ["web"]);
    let run = validate_kube(&both(PolicyPair::add_team("CREATE UPDATE", "'shop'"), app("web"))).exits(0);
    assert_eq!(run.findings_beside_unseen(), [] as [Value; 0]);
}

#[test]
fn an_update_keeps_what_a_mutation_added_at_the_creation() {
    let side = |revision| both(PolicyPair::add_team("CREATE", "'shop'"), app_at("web", revision));
    diff_kube(&side("v1"), &side("v2")).exits(1).never_says("admission/denied");
}

#[test]
fn a_mutation_that_cannot_be_run_makes_the_verdict_undetermined() {
    let run = validate_kube(&both(PolicyPair::add_team("CREATE", "request.userInfo.username"), app("web"))).exits(0);
    let messages = run.messages("admission/undetermined");
    assert!(messages.iter().any(|it| it.contains("how mutating policy `add-team` changes")), "{messages:?}");
    assert!(messages.iter().any(|it| it.contains("whether policy `need-team` denies")), "{messages:?}");
}

#[test]
fn mutations_whose_order_matters_make_the_verdict_undetermined() {
    let beside = |labels: &str| {
        let other = PolicyPair::mutating(
            "other",
            "CREATE",
            &format!("Object{{metadata: Object.metadata{{labels: {labels}}}}}"),
        );
        validate_kube(&other.and(&both(PolicyPair::add_team("CREATE", "'shop'"), app("web")))).exits(0)
    };
    beside("{'team': 'billing'}").says("the order in which the server runs the mutating policies");
    beside("{'tier': 'web'}").never_says("admission/");
}

#[test]
fn a_failing_mutation_denies_unless_errors_are_ignored() {
    let failing = PolicyPair::add_team("CREATE", "object.spec.owner");
    validate_kube(&failing.and(&[app("web")])).exits(1).says("mutating policy `add-team` denies").says("no such key");
    validate_kube(&failing.with("failurePolicy", json!("Ignore")).and(&[app("web")])).exits(0);
}

#[test]
fn deleting_a_mutation_warns_of_the_objects_that_relied_on_it() {
    let before = both(PolicyPair::add_team("CREATE UPDATE", "'shop'"), app("web"));
    let run = diff_files(&before, &before[2..], "--target kube --prune admission-policies");
    assert_eq!(run.flagged_by("admission/locked"), ["web"]);
}

#[test]
fn a_validating_and_a_mutating_policy_of_one_name_keep_their_own_bindings() {
    let mutating = PolicyPair::mutating("need-team", "CREATE", "Object{}");
    let run = validate_kube(&PolicyPair::need_team().and(&[mutating.policy]));
    assert_eq!(run.findings("hazard/no-binding")[0]["object"]["kind"], "MutatingAdmissionPolicy");
}

#[test]
fn a_mutating_policy_is_checked_and_listed_and_akuity_does_not_hold_it() {
    let broken = PolicyPair::mutating("broken", "CREATE DELETE", "{'a': 1}").and(&[]);
    assert_eq!(validate_kube(&broken).exits(1).rules("error"), ["cel/compile", "policy/invalid"]);
    let pair = PolicyPair::add_team("CREATE", "'shop'").and(&[]);
    let listed = run_on("policy list --target kube", &pair).exits(0).list("policies");
    assert_eq!((&listed[0]["mutations"], &listed[0]["bindings"][0]["name"]), (&json!(1), &json!("add-team")));
    run_on("apply --target local", &pair).exits(2).says("Akuity does not support the kind MutatingAdmissionPolicy");
}
