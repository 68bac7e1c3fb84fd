//! Changes to policies that kubectl accepts without a word, or gets wrong.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::policies::{Pair, SELF_HEAL, healing, instance, manual, on, subjects};

const DIFF: &str = "diff --target local";
const APPLY: &str = "apply --target local";

fn stored(sandbox: &Sandbox) -> String {
    sandbox.run("export --target local").exits(0).stdout
}

#[test]
fn a_policy_refuses_the_violators_that_come_with_it() {
    let sandbox = instance(&[healing("fine", "v1")]);
    let before = stored(&sandbox);
    let change = Pair::self_heal().and(&[manual("a", "v1"), manual("z", "v1")]);
    for command in [DIFF, APPLY] {
        assert_eq!(subjects(&on(&sandbox, command, &change).exits(2), "admission/denied"), ["a", "z"]);
    }
    assert_eq!(stored(&sandbox), before);
}

#[test]
fn relaxing_a_policy_and_using_the_room_takes_one_apply() {
    let sandbox = instance(&Pair::self_heal().and(&[healing("a", "v1")]));
    let relaxed = Pair::new("self-heal", "CREATE", SELF_HEAL).and(&[manual("a", "v2")]);
    on(&sandbox, DIFF, &relaxed).exits(1).never_says("admission/");
    on(&sandbox, APPLY, &relaxed).exits(0);
    on(&sandbox, DIFF, &relaxed).exits(0);
}

#[test]
fn a_policy_acts_from_the_apply_that_adds_it_to_the_one_that_prunes_it() {
    let other = Pair::new("other", "CREATE", "true");
    let sandbox = instance(&Pair::self_heal().and(&other.and(&[])));
    on(&sandbox, APPLY, &[manual("a", "v1")]).exits(2).says("refused by self-heal");
    on(&sandbox, "apply --target local --prune admission-policies", &other.and(&[manual("a", "v1")])).exits(0);
}

#[test]
fn every_denial_appears_beside_the_whole_diff() {
    let sandbox = instance(&Pair::self_heal().and(&["a", "b", "c"].map(|name| healing(name, "v1"))));
    let before = stored(&sandbox);
    let edits = [healing("a", "v2"), manual("b", "v2"), manual("c", "v2")];
    let run = on(&sandbox, DIFF, &edits).exits(2);
    assert_eq!(run.changes(), ["update Application a", "update Application b", "update Application c"]);
    assert_eq!(subjects(&run, "admission/denied"), ["b", "c"]);
    on(&sandbox, APPLY, &edits).exits(2);
    assert_eq!(stored(&sandbox), before);
}

#[test]
fn a_renamed_binding_replaces_the_old_one() {
    let sandbox = instance(&Pair::self_heal().and(&[]));
    let mut gentle = Pair::self_heal().bound("validationActions", json!(["Warn"]));
    gentle.binding["metadata"]["name"] = json!("gentle");
    let run = on(&sandbox, APPLY, &gentle.and(&[])).exits(0);
    assert_eq!(
        run.changes(),
        ["create ValidatingAdmissionPolicyBinding gentle", "delete ValidatingAdmissionPolicyBinding self-heal"]
    );
    assert_eq!(subjects(&on(&sandbox, APPLY, &[manual("a", "v1")]).exits(0), "admission/warned"), ["a"]);
}

#[test]
fn what_would_enforce_nothing_is_refused() {
    let sandbox = instance(&Pair::self_heal().and(&[healing("a", "v1")]));
    on(&sandbox, "apply --target local --prune admission-policies", &[healing("a", "v1")]).exits(0);
    assert!(!stored(&sandbox).contains("ValidatingAdmissionPolicy"));

    let misspelt = Pair::self_heal().bound("policyName", json!("self-haal"));
    let run = on(&sandbox, APPLY, &misspelt.and(&[])).exits(2).says("did you mean `self-heal`?");
    assert_eq!(run.rules("error"), ["platform/no-binding", "platform/orphan-binding"]);

    let by_kind = Pair::self_heal().matching("resources", json!(["Application"]));
    let run = on(&sandbox, APPLY, &by_kind.and(&[])).exits(2).says("did you mean `applications`?");
    assert_eq!(run.rules("error"), ["platform/resource"]);
}

#[test]
fn a_misspelt_field_is_found_before_it_refuses_anything() {
    let typo = Pair::new("self-heal", "CREATE", &SELF_HEAL.replace("selfHeal", "selfheal"));
    let run = on(&Sandbox::new(), DIFF, &typo.and(&[])).exits(1);
    assert_eq!(run.rules("warning"), ["hazard/unknown-field"]);
    assert_eq!(run.findings("hazard/unknown-field")[0]["help"], "did you mean `selfHeal`?");
}

#[test]
fn a_syntax_error_stores_neither_policy_nor_binding() {
    let sandbox = instance(&[healing("a", "v1")]);
    let before = stored(&sandbox);
    let broken = Pair::new("broken", "CREATE", "object.spec.project ==");
    assert_eq!(on(&sandbox, APPLY, &broken.and(&[healing("b", "v1")])).exits(2).rules("error"), ["cel/compile"]);
    assert_eq!(stored(&sandbox), before);
}

#[test]
fn a_policy_that_would_strand_a_legacy_application_says_so() {
    let mut legacy = manual("legacy", "v1");
    legacy["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
    let sandbox = instance(&[legacy, healing("fine", "v1")]);
    let run = on(&sandbox, DIFF, &Pair::new("self-heal", "CREATE UPDATE", SELF_HEAL).and(&[])).exits(1);
    assert_eq!(run.rules("warning"), ["admission/locked", "hazard/blocks-finalizer", "hazard/blocks-status"]);
    run.says("refuses edits, status updates and the finalizer removal of Application argocd/legacy");
}

#[test]
fn adding_delete_to_a_policy_that_reads_object_is_caught() {
    let sandbox = instance(&Pair::self_heal().and(&[healing("a", "v1"), healing("b", "v1")]));
    let change =
        Pair::self_heal().matching("operations", json!(["CREATE", "UPDATE", "DELETE"])).and(&[healing("a", "v1")]);
    assert_eq!(on(&sandbox, DIFF, &change).exits(1).rules("warning"), ["hazard/null-on-delete"]);
    let run = on(&sandbox, "diff --target local --prune apps", &change).exits(2).says("no such key: spec");
    assert_eq!(subjects(&run, "admission/denied"), ["b"]);
}
