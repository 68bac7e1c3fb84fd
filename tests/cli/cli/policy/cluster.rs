//! `argoplan policy` against a real API server.

use std::time::Duration;

use super::listed;
use super::target::only_the_named_policy_changes;
use crate::authoring::starters;
use crate::support::*;

/// Sends a `PolicyTest` case as a dry run.
fn send(lab: &Lab, sandbox: &Sandbox, case: &Value) -> Run {
    let dry_run = |verb, file| lab.kubectl(sandbox, &format!("{verb} --dry-run=server -n argocd -f {file}")).exits(0);
    sandbox.write("old.json", case["oldObject"].to_string()).write("new.json", case["object"].to_string());
    let _old = (!case["oldObject"].is_null()).then(|| lab.install(sandbox, "apply", "-n argocd -f old.json"));
    match case["operation"].as_str() {
        Some("UPDATE") => dry_run("replace", "new.json"),
        Some("DELETE") => dry_run("delete", "old.json"),
        _ => dry_run("create", "new.json"),
    }
}

/// The bindings warn, because the server tells of every warning and of only one denial.
#[test]
#[ignore = "needs a cluster"]
fn the_server_saves_every_starter_and_agrees_with_its_tests() {
    let lab = Lab::take();
    let sandbox = lab.sandbox();
    let mut cases: Vec<(String, Value)> = Vec::new();
    for (name, _) in starters::all() {
        sandbox.write(
            &format!("policies/{name}.yaml"),
            sandbox.run(&format!("policy starters {name} --action Warn")).stdout,
        );
        let suite = sandbox.json(&format!("policy starters {name} --tests")).list("items").pop().unwrap();
        cases.extend(suite["spec"]["cases"].as_array().unwrap().iter().map(|case| (name.clone(), case.clone())));
    }
    let _policies = lab.install(&sandbox, "apply", "-n argocd -f policies");

    // A refusal comes first for each policy, and is awaited: until then the policy may not act yet.
    cases.sort_by_key(|(_, case)| case["expect"]["allowed"] == json!(true));
    for (name, case) in cases {
        let warnings = || {
            let said = send(&lab, &sandbox, &case).stderr;
            said.lines().filter(|line| line.contains(&format!("Policy '{name}'"))).collect::<String>()
        };
        let (mut said, is_allowed) = (warnings(), case["expect"]["allowed"] == json!(true));
        for _ in 0..100 {
            if is_allowed || !said.is_empty() {
                break;
            }
            std::thread::sleep(Duration::from_millis(200));
            said = warnings();
        }
        assert_eq!(said.is_empty(), is_allowed, "{name}, {}: {said}", case["name"]);
        assert!(said.contains(case["expect"]["message"].as_str().unwrap_or_default()), "{name}: {said}");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn only_the_named_policy_changes_whoever_applied_the_others() {
    let lab = Lab::take();
    let sandbox = lab.sandbox();
    let on_pods =
        pair_yaml("pods").replace("argoproj.io", "''").replace("v1alpha1", "v1").replace("applications", "pods");
    sandbox
        .write("theirs.yaml", yaml_stream(&[&on_pods, &app_yaml("web", "default")]))
        .write("ours.yaml", pair_yaml("ours"));
    let _theirs = lab.install(&sandbox, "apply", "-n argocd -f theirs.yaml");
    let _ours = lab.cleanup(&sandbox, "-n argocd -f ours.yaml");
    sandbox.run("apply -f ours.yaml").exits(0);
    assert_eq!(listed(&sandbox, ""), ["ours: ours", "pods: pods"]);
    sandbox.run("policy edit ours --binding pods").exits(2).says("policy `pods` already has a binding");
    sandbox.run("policy delete ours --set other").exits(2).says("was applied with `--set");
    sandbox.run("policy impact --exit-code").exits(0).never_says("pods");

    let kinds = "validatingadmissionpolicies,validatingadmissionpolicybindings,applications";
    let essence = |item: &Value| {
        let metadata = ["name", "uid", "generation", "labels", "annotations"]
            .map(|key| (key.into(), item["metadata"][key].clone()));
        json!({"metadata": serde_json::Map::from_iter(metadata), "spec": item["spec"]})
    };
    only_the_named_policy_changes(&sandbox, "", || {
        lab.kubectl(&sandbox, &format!("get {kinds} -o json")).exits(0).list("items").iter().map(essence).collect()
    });
}

#[test]
#[ignore = "needs a cluster"]
fn a_policy_that_kubectl_applied_can_be_edited_and_deleted() {
    let lab = Lab::take();
    let sandbox = lab.sandbox();
    let narrow = binding_yaml("old", "old") + "  matchResources: {objectSelector: {matchLabels: {team: none}}}\n";
    sandbox.write(
        "old.yaml",
        yaml_stream(&[&policy_yaml("old"), &narrow, &binding_yaml("spare", "old").replace("Deny", "Audit")]),
    );
    let _old = lab.install(&sandbox, "apply", "-n argocd -f old.yaml");

    sandbox.run("policy edit old --wide --remove-binding spare --wait").exits(0);
    assert_eq!(listed(&sandbox, ""), ["old: old"]);
    let live = lab.get(&sandbox, "validatingadmissionpolicybinding", "old");
    assert_eq!(live["spec"]["matchResources"]["objectSelector"]["matchLabels"], Value::Null);

    sandbox.run("policy delete old --wait").exits(0);
    assert_eq!(lab.kubectl(&sandbox, "get --ignore-not-found -f old.yaml").exits(0).stdout, "");
}
