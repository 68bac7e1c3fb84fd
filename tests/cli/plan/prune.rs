//! What `--prune` deletes, and what it spares.

use crate::support::*;

/// One object of each prunable kind, all with this name.
fn one_of_each(name: &str) -> Vec<Value> {
    let plugin = plugin(name, "true");
    let references = json!([{"namePattern": "*", "images": [{"alias": "a", "imageName": "a"}]}]);
    let updater = manifest(
        "argocd-image-updater.argoproj.io/v1alpha1",
        "ImageUpdater",
        name,
        json!({"applicationRefs": references}),
    );
    let secret = repository_secret(name, "password");
    vec![
        secret,
        cluster(name),
        plugin,
        policy(name),
        binding(name, name),
        project(name),
        app(name),
        app_set(name),
        updater,
    ]
}

#[test]
fn each_prune_value_deletes_its_kinds_and_nothing_else() {
    let policies = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];
    let everything: Vec<String> =
        one_of_each("old").iter().map(|object| object["kind"].as_str().unwrap().into()).collect();
    let cases: [(&str, Vec<&str>); 13] = [
        ("", vec![]),
        ("--prune apps", vec!["Application"]),
        ("--prune appsets", vec!["ApplicationSet"]),
        ("--prune appprojs", vec!["AppProject"]),
        ("--prune clusters", vec!["Cluster"]),
        ("--prune cmps", vec!["ConfigManagementPlugin"]),
        ("--prune repo-credentials", vec!["Secret"]),
        ("--prune image-updaters", vec!["ImageUpdater"]),
        ("--prune managed-secrets", vec![]),
        ("--prune admission-policies", policies.to_vec()),
        ("--prune admission-policies-if-declared", policies.to_vec()),
        ("--prune cmps,appprojs --prune apps", vec!["ConfigManagementPlugin", "AppProject", "Application"]),
        ("--prune all", everything.iter().map(String::as_str).collect()),
    ];
    for (flags, gone) in cases {
        let settings = argocd_cm(json!({"exec.enabled": "true"}));
        let sandbox = holding(&[one_of_each("kept"), one_of_each("old"), vec![settings]].concat());
        let mut after = stored(&sandbox);
        after.retain(|object| !gone.iter().any(|kind| *object == format!("{kind} old")));
        assert_eq!(after.len(), 19 - gone.len());

        sandbox.write_json("in.json", &one_of_each("kept")).run(&format!("apply -f in.json {flags}")).exits(0);
        assert_eq!(stored(&sandbox), after, "{flags}");
    }
}

#[test]
fn policies_if_declared_waits_for_the_first_policy() {
    let sandbox = holding(&[policy("old"), binding("old", "old"), app("web")]);
    sandbox.write_json("in.json", &[app("web")]);
    sandbox.run("diff -f in.json --prune admission-policies-if-declared").exits(0);
    sandbox.run("diff -f in.json --prune admission-policies").exits(1);
}

#[test]
fn nothing_is_deleted_without_prune_except_bindings_of_a_reapplied_policy() {
    let sandbox =
        holding(&[policy("a"), binding("a1", "a"), binding("a2", "a"), policy("b"), binding("b1", "b"), app("web")]);
    sandbox.write_json("in.json", &[policy("a"), binding("a1", "a"), binding("a3", "a")]);
    sandbox.run("diff -f in.json").exits(1).says("policy a is applied without this binding");
    assert_eq!(
        sandbox.json("apply -f in.json").exits(0).changes(),
        ["create ValidatingAdmissionPolicyBinding a3", "delete ValidatingAdmissionPolicyBinding a2"]
    );
    let names: Vec<String> = stored(&sandbox).iter().map(|object| object.split(' ').nth(1).unwrap().into()).collect();
    assert_eq!(names, ["a", "a1", "a3", "b", "b1", "web"]);
}

#[test]
fn built_in_and_owned_objects_are_never_pruned() {
    let tracked = |name: &str, parent: &str| app(name).tracked_by(parent, name);
    let labelled = |name: &str, instance: &str| app(name).with("metadata labels app.kubernetes.io/instance", instance);
    let base = [
        project("default"),
        cluster("in-cluster"),
        app("root"),
        app("generated").owned_by_set("set"),
        tracked("child", "root"),
        labelled("labelled-child", "root"),
        labelled("from-helm", "some-release"),
        tracked("self-managed", "self-managed"),
    ];
    let sandbox = given(&[app("root")]);
    sandbox.write_json("base.json", &base);
    let run = sandbox.json("diff -f in.json --against base.json --prune all").exits(1);
    assert_eq!(run.changes(), ["delete Application self-managed", "delete Application from-helm"]);
    assert_eq!(run.findings("prune/spared").len(), 1);
}

#[test]
fn an_unknown_prune_value_is_refused() {
    Sandbox::new().run("diff -f . --prune app").exits(2).says("did you mean `apps`?");
}
