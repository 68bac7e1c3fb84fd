//! What `--prune` deletes, and what it spares.

use crate::support::*;

/// One object of each prunable kind, all with this name.
fn one_of_each(name: &str) -> Vec<Value> {
    let plugin = argo("ConfigManagementPlugin", name, json!({"generate": {"command": ["true"]}}));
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
fn each_word_deletes_its_kinds_and_nothing_else() {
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
    let sandbox = Sandbox::new();
    sandbox.write_json("base.json", &base).write_json("in.json", &[app("root")]);
    let run = sandbox.json("diff -f in.json --against base.json --prune all").exits(1);
    assert_eq!(run.changes(), ["delete Application self-managed", "delete Application from-helm"]);
    assert_eq!(run.findings("prune/spared").len(), 1);
}

#[test]
fn a_broken_or_empty_input_never_prunes() {
    let sandbox = holding(&[app("a"), app("b")]);
    let before = sandbox.tree(".argoplan");
    sandbox.write_json("broken/a.json", &[app("a")]).write("broken/b.yaml", "kind: [Application\n");
    sandbox.write_json("misspelt/a.json", &[app("a"), app("b").with("kind", "Aplication")]);
    sandbox.write("empty/notes.txt", "");
    for input in ["broken", "misspelt", "empty", "missing"] {
        let run = sandbox.json(&format!("apply -f {input} --prune all")).exits(2);
        assert!(input == "empty" || run.changes().is_empty(), "{input}: {:?}", run.changes());
        assert_eq!(sandbox.tree(".argoplan"), before, "{input}");
    }
    sandbox.run("apply -f broken --prune all --allow yaml/*,input/*").exits(2);
    assert_eq!(sandbox.json("apply -f empty --prune all").rules("error"), ["prune/empty-input"]);
    sandbox.run("apply -f empty --prune all --allow prune/empty-input").exits(0);
    assert!(stored(&sandbox).is_empty());
}

#[test]
fn a_dangerous_delete_needs_its_rule_allowed() {
    let on = |destination: Value| app("user").with("spec destination", destination);
    let finalized = |finalizer: String| app("old").with("metadata finalizers", json!([finalizer]));
    let preserving_but_finalized = app_set("old").with("spec template metadata finalizers", json!([CASCADE]));
    let cases = [
        ("prune/cascade", finalized(CASCADE.into()), app("user")),
        ("prune/cascade", finalized(format!("{CASCADE}/background")), app("user")),
        ("prune/cascade", app_set("old").with("spec syncPolicy", json!({})), app("user")),
        ("prune/cascade", preserving_but_finalized, app("user")),
        ("prune/project-in-use", project("old"), app("user").with("spec project", "old")),
        ("prune/project-in-use", project("old"), app_set("user").with("spec template spec project", "old")),
        ("prune/cluster-in-use", cluster("old"), on(json!({"name": "old"}))),
        ("prune/cluster-in-use", cluster("old"), on(json!({"server": "http://cluster-old:8001"}))),
    ];
    for (rule, doomed, kept) in cases {
        // The annotation is no way round a guard.
        let doomed = doomed.with("metadata annotations argoplan/allow", rule);
        let sandbox = holding(&[doomed, kept.clone()]);
        sandbox.write_json("in.json", &[kept]);
        assert_eq!(sandbox.json("apply -f in.json --prune all").exits(2).findings(rule)[0]["severity"], "error");
        assert_eq!(stored(&sandbox).len(), 2);
        sandbox.run(&format!("apply -f in.json --prune all --allow {rule}")).exits(0);
        assert_eq!(stored(&sandbox).len(), 1);
    }
}

#[test]
fn a_project_goes_quietly_together_with_its_applications() {
    let sandbox = holding(&[project("old"), app("old").with("spec project", "old"), app("web")]);
    let run = sandbox.on("apply --prune all", &[app("web")]).exits(0);
    assert_eq!(run.changes(), ["delete Application old", "delete AppProject old"]);
}

#[test]
fn an_unknown_word_is_refused() {
    Sandbox::new().run("diff -f . --prune app").exits(2).says("did you mean `apps`?");
}

#[test]
fn a_source_that_went_missing_prunes_nothing() {
    let sandbox = holding(&[app("a"), app("b")]);
    sandbox.write_json("in/a.json", &[app("a")]).write("empty/README.md", "");
    assert_eq!(sandbox.json("apply -f in -f empty --prune apps").exits(2).rules("error"), ["prune/empty-input"]);
    sandbox.run_with_stdin("apply -f in -f - --prune apps", "").exits(2).says("<stdin> declares nothing");
    assert_eq!(sandbox.json("apply -f empty").exits(2).rules("error"), ["input/empty"]);

    let mut from_inside = sandbox.command("diff --target local:../.argoplan -f . -f ../in --prune apps");
    Run::of(from_inside.current_dir(sandbox.path("empty"))).exits(2).says("prune/empty-input");
    std::os::unix::fs::symlink("../in/a.json", sandbox.path("empty/a.json")).unwrap();
    sandbox.run("diff -f in -f empty --prune apps").exits(1);

    std::os::unix::fs::symlink("../moved", sandbox.path("in/team")).unwrap();
    assert_eq!(sandbox.json("apply -f in --prune apps").exits(2).rules("error"), ["prune/incomplete-input"]);
    std::fs::remove_file(sandbox.path("in/team")).unwrap();

    let case = json!({"name": "b", "objectFile": "test/b.json", "expect": {"allowed": true}});
    let suite = policy_test("suite", &[case]);
    sandbox.write_json("in/test/b.json", &[app("b")]).write_json("in/suite.json", &[suite]);
    assert_eq!(sandbox.json("apply -f in --prune apps").exits(2).rules("error"), ["prune/incomplete-input"]);

    sandbox.write_json("headless/b.json", &[json!({"spec": app_spec()})]);
    assert_eq!(
        sandbox.json("apply -f in/a.json -f headless --prune apps").exits(2).rules("error"),
        ["input/malformed"]
    );
    assert_eq!(stored(&sandbox), ["Application a", "Application b"]);
}
