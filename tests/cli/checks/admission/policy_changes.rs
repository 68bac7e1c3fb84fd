//! Plans that change a policy, including mistakes that kubectl accepts silently.

use crate::support::*;

const DIFF: &str = "diff --target local";
const APPLY: &str = "apply --target local";

fn exported(sandbox: &Sandbox) -> String {
    sandbox.run("export --target local").exits(0).stdout
}

#[test]
fn a_policy_refuses_the_violators_that_come_with_it() {
    let sandbox = holding(&[app_at("fine", "v1").self_healing()]);
    let before = exported(&sandbox);
    let change = PolicyPair::self_heal().and(&[app_at("a", "v1"), app_at("z", "v1")]);
    for command in [DIFF, APPLY] {
        assert_eq!(sandbox.on(command, &change).exits(2).flagged_by("admission/denied"), ["a", "z"]);
    }
    assert_eq!(exported(&sandbox), before);
}

#[test]
fn relaxing_a_policy_and_making_the_edit_it_allows_takes_one_apply() {
    let sandbox = holding(&PolicyPair::self_heal().and(&[app_at("a", "v1").self_healing()]));
    let relaxed = PolicyPair::new("self-heal", "CREATE", SELF_HEAL).and(&[app_at("a", "v2")]);
    sandbox.on(DIFF, &relaxed).exits(1).never_says("admission/");
    sandbox.on(APPLY, &relaxed).exits(0);
    sandbox.on(DIFF, &relaxed).exits(0);
}

#[test]
fn a_policy_acts_from_the_apply_that_adds_it_to_the_one_that_prunes_it() {
    let other = PolicyPair::new("other", "CREATE", "true");
    let sandbox = holding(&PolicyPair::self_heal().and(&other.and(&[])));
    sandbox.on(APPLY, &[app_at("a", "v1")]).exits(2).says("refused by self-heal");
    sandbox.on("apply --target local --prune admission-policies", &other.and(&[app_at("a", "v1")])).exits(0);
}

#[test]
fn every_denial_appears_beside_the_whole_diff() {
    let sandbox = holding(&PolicyPair::self_heal().and(&["a", "b", "c"].map(|name| app_at(name, "v1").self_healing())));
    let before = exported(&sandbox);
    let edits = [app_at("a", "v2").self_healing(), app_at("b", "v2"), app_at("c", "v2")];
    let run = sandbox.on(DIFF, &edits).exits(2);
    assert_eq!(run.changes(), ["update Application a", "update Application b", "update Application c"]);
    assert_eq!(run.flagged_by("admission/denied"), ["b", "c"]);
    sandbox.on(APPLY, &edits).exits(2);
    assert_eq!(exported(&sandbox), before);
}

#[test]
fn a_renamed_binding_replaces_the_old_one() {
    let sandbox = holding(&PolicyPair::self_heal().and(&[]));
    let mut gentle = PolicyPair::self_heal().bound("validationActions", json!(["Warn"]));
    gentle.binding["metadata"]["name"] = json!("gentle");
    let run = sandbox.on(APPLY, &gentle.and(&[])).exits(0);
    assert_eq!(
        run.changes(),
        ["create ValidatingAdmissionPolicyBinding gentle", "delete ValidatingAdmissionPolicyBinding self-heal"]
    );
    assert_eq!(sandbox.on(APPLY, &[app_at("a", "v1")]).exits(0).flagged_by("admission/warned"), ["a"]);
}

#[test]
fn what_would_enforce_nothing_is_refused() {
    let sandbox = holding(&PolicyPair::self_heal().and(&[app_at("a", "v1").self_healing()]));
    sandbox.on("apply --target local --prune admission-policies", &[app_at("a", "v1").self_healing()]).exits(0);
    assert!(!exported(&sandbox).contains("ValidatingAdmissionPolicy"));

    let misspelt = PolicyPair::self_heal().bound("policyName", json!("self-haal"));
    let run = sandbox.on(APPLY, &misspelt.and(&[])).exits(2).says("did you mean `self-heal`?");
    assert_eq!(run.rules("error"), ["platform/no-binding", "platform/orphan-binding"]);

    let by_kind = PolicyPair::self_heal().matching("resources", json!(["Application"]));
    let run = sandbox.on(APPLY, &by_kind.and(&[])).exits(2).says("did you mean `applications`?");
    assert_eq!(run.rules("error"), ["platform/resource"]);
}

#[test]
fn a_misspelt_field_is_found_before_it_refuses_anything() {
    let typo = PolicyPair::new("self-heal", "CREATE", &SELF_HEAL.replace("selfHeal", "selfheal"));
    let run = run_on(DIFF, &typo.and(&[])).exits(1);
    assert_eq!(run.rules("warning"), ["hazard/unknown-field"]);
    assert_eq!(run.findings("hazard/unknown-field")[0]["help"], "did you mean `selfHeal`?");
}

#[test]
fn a_syntax_error_stores_neither_policy_nor_binding() {
    let sandbox = holding(&[app_at("a", "v1").self_healing()]);
    let before = exported(&sandbox);
    let broken = PolicyPair::new("broken", "CREATE", "object.spec.project ==");
    assert_eq!(
        sandbox.on(APPLY, &broken.and(&[app_at("b", "v1").self_healing()])).exits(2).rules("error"),
        ["cel/compile"]
    );
    assert_eq!(exported(&sandbox), before);
}

#[test]
fn a_policy_that_would_strand_a_legacy_application_says_so() {
    let legacy = app_at("legacy", "v1").cascading();
    let sandbox = holding(&[legacy, app_at("fine", "v1").self_healing()]);
    let run = sandbox.on(DIFF, &PolicyPair::new("self-heal", "CREATE UPDATE", SELF_HEAL).and(&[])).exits(1);
    assert_eq!(run.rules("warning"), ["admission/locked", "hazard/blocks-finalizer", "hazard/blocks-status"]);
    run.says("will deny edits, status updates and the finalizer removal of Application argocd/legacy");
}

#[test]
fn adding_delete_to_a_policy_that_reads_object_is_caught() {
    let sandbox =
        holding(&PolicyPair::self_heal().and(&[app_at("a", "v1").self_healing(), app_at("b", "v1").self_healing()]));
    let change = PolicyPair::self_heal()
        .matching("operations", json!(["CREATE", "UPDATE", "DELETE"]))
        .and(&[app_at("a", "v1").self_healing()]);
    assert_eq!(sandbox.on(DIFF, &change).exits(1).rules("warning"), ["hazard/null-on-delete"]);
    let run = sandbox.on("diff --target local --prune apps", &change).exits(2).says("no such key: spec");
    assert_eq!(run.flagged_by("admission/denied"), ["b"]);
}
