//! What the ApplicationSet controller does when a set is changed or deleted.

use std::collections::BTreeMap;

use crate::support::*;

/// A set whose Applications are `NAME-ENV`. They never sync, so their source need not exist.
fn set(name: &str, environments: &[&str]) -> Value {
    let template = lab_app(&format!("{name}-{{{{env}}}}"), "git://127.0.0.1:1/none.git", "v1");
    app_set_of(name, list_generator("env", environments), &template.with("metadata labels tier", "old"))
}

/// The set without `b`, with `c`, and with another path.
fn edited(set: &Value) -> Value {
    let generators = json!([list_generator("env", &["a", "c"])]);
    set.clone().with("spec generators", generators).with("spec template spec source path", "v2")
}

/// Each set before and after the change.
fn changes() -> Vec<(Value, Value)> {
    let base = |name| set(name, &["a", "b"]);
    let with_policy = |policy| base(policy).with("spec syncPolicy applicationsSync", policy);
    let ignoring = |name, entry: Value| base(name).with("spec ignoreApplicationDifferences", json!([entry]));
    let mut listed = ignoring("listed", json!({"jsonPointers": ["/spec/info/0/value"]}));
    listed["spec"]["template"]["spec"]["info"] = json!([{"name": "owner", "value": "old"}]);
    let info = |name: &str| listed.clone().with("spec template spec info", json!([{"name": name, "value": "new"}]));
    let preserving = base("preserving").with("spec preservedFields labels", json!(["tier"]));
    let alike = [
        base("plain"),
        with_policy("create-only"),
        with_policy("create-update"),
        with_policy("create-delete"),
        ignoring("pointer", json!({"jsonPointers": ["/spec/source/path"]})),
        ignoring("jq", json!({"jqPathExpressions": [".spec.source.path"]})),
        ignoring("named", json!({"name": "named-b", "jsonPointers": ["/spec/source/path"]})),
        ignoring("elsewhere", json!({"jsonPointers": ["/spec/source/targetRevision"]})),
    ];
    let mut changes: Vec<_> = alike.into_iter().map(|set| (set.clone(), edited(&set))).collect();
    changes.extend([
        (base("no-project"), edited(&base("no-project")).with("spec template spec project", "absent")),
        (
            base("no-cluster"),
            edited(&base("no-cluster")).with("spec template spec destination", json!({"name": "absent"})),
        ),
        (preserving.clone(), preserving.with("spec template metadata labels tier", "new")),
        (listed.clone(), info("owner")),
    ]);
    changes
}

/// What the controller manages of each Application that is not being deleted.
fn applications(argo: &ArgoCd) -> BTreeMap<String, Value> {
    let items = argo.api.get("applications")["items"].as_array().unwrap().clone();
    let staying = items.into_iter().filter(|live| live["metadata"]["deletionTimestamp"].is_null());
    staying
        .map(|live| {
            (live["metadata"]["name"].as_str().unwrap().into(), json!([live["spec"], live["metadata"]["labels"]]))
        })
        .collect()
}

fn reconcile(argo: &ArgoCd, sets: &[Value]) {
    sets.iter().for_each(|set| argo.refresh_set(set["metadata"]["name"].as_str().unwrap()));
}

/// `create web-a` for each Application that `appset/changes` names.
fn predicted(run: &Run) -> Vec<String> {
    let messages = run.messages("appset/changes");
    let clauses = messages.iter().flat_map(|message| message.split_once(" will ").unwrap().1.split("; "));
    let actions = clauses.flat_map(|clause| {
        let (verb, names) = clause.split_once(' ').unwrap();
        names.split(" and ").map(move |name| format!("{verb} {name}"))
    });
    actions.collect()
}

#[test]
#[ignore = "needs Argo CD"]
fn the_controller_creates_updates_and_deletes_what_was_predicted() {
    let argo = ArgoCd::start();
    let (before, after): (Vec<_>, Vec<_>) = changes().into_iter().unzip();
    argo.sandbox.on("apply --yes", &before).exits(0);
    reconcile(&argo, &before);
    let old = applications(&argo);
    assert_eq!(old.len(), 2 * before.len());

    let run = argo.sandbox.on("apply --yes --allow prune/cascade", &after).exits(0);
    reconcile(&argo, &after);
    let new = applications(&argo);
    let written = new.iter().filter(|(name, managed)| old.get(*name) != Some(managed));
    let written =
        written.map(|(name, _)| format!("{} {name}", if old.contains_key(name) { "update" } else { "create" }));
    let deleted = old.keys().filter(|name| !new.contains_key(*name)).map(|name| format!("delete {name}"));
    let (mut real, mut predicted): (Vec<String>, _) = (written.chain(deleted).collect(), predicted(&run));
    real.sort();
    predicted.sort();
    assert_eq!(predicted, real);
    let held_back = ["create-delete", "create-only", "jq", "listed", "pointer", "preserving"];
    assert_eq!(run.flagged_by("appset/not-updated"), held_back);

    // Only the finalizer and the policy together keep the Applications of a deleted set.
    let keeping = |name| set(name, &["a"]).with("spec syncPolicy applicationsSync", "create-update");
    let doomed = [keeping("both").cascading(), keeping("policy"), set("finalizer", &["a"]).cascading()];
    argo.sandbox.on("apply --yes", &doomed).exits(0);
    reconcile(&argo, &doomed);
    assert_eq!(argo.sandbox.on("diff --prune all", &after).flagged_by("prune/cascade"), ["finalizer", "policy"]);
    argo.sandbox.on("apply --yes --prune all --allow prune/cascade", &after).exits(0);
    for place in ["applications/finalizer-a", "applications/policy-a", "applicationsets/both"] {
        argo.wait_for(place, |live| live["code"] == 404 || live["metadata"]["deletionTimestamp"].is_string());
    }
    let kept = argo.wait_for("applications/both-a", |live| live["metadata"]["ownerReferences"].is_null());
    assert!(kept["kind"] == "Application" && kept["metadata"]["deletionTimestamp"].is_null(), "{kept}");
}
