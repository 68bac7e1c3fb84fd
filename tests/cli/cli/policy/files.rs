//! `argoplan policy -f` changes the files as little as it can.

use super::{listed, shown};
use crate::support::*;

fn with_file(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/all.yaml", text);
    sandbox
}

#[test]
fn only_the_named_policy_changes() {
    let sandbox = with_file(&yaml_stream(&[&pair_yaml("a"), &app_yaml("web", "default"), &pair_yaml("z")]));
    let before = sandbox.tree("repo");
    super::target::only_the_named_policy_changes(&sandbox, "-f repo", || sandbox.json("render -f repo").list("items"));
    assert_eq!(sandbox.tree("repo"), before);
    assert!(!sandbox.path(".argoplan").exists());
}

#[test]
fn a_flag_changes_its_own_field_and_keeps_comments() {
    let narrowed = "\
policyName: a
# What it does.
validationActions: [Warn] # see the runbook
matchResources:
  # Not this one.
  excludeResourceRules:
    - {apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE], resources: [applications], resourceNames: [x]}
";
    let text = |spec: &str| {
        format!("# Heading\n\n{}--- # the binding\n{}", policy_yaml("a"), admission_yaml(BINDING, "a", spec))
    };
    let sandbox = with_file(&text(narrowed));
    sandbox.run("policy edit a -f repo --action Deny --selector team=shop").exits(0);
    let expected = narrowed.replace("[Warn]", "[Deny]") + "  objectSelector:\n    matchLabels:\n      team: shop\n";
    assert_eq!(sandbox.read("repo/all.yaml"), text(&expected));

    sandbox.run("policy edit a -f repo --wide").exits(0);
    assert_eq!(sandbox.read("repo/all.yaml"), text(expected.split("matchResources").next().unwrap()));
}

#[test]
fn narrowings_add_up_until_they_are_dropped() {
    let flow = format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: {BINDING}, metadata: {{name: a}}, spec: {{policyName: a, validationActions: [Deny]}}}}\n"
    );
    for binding in [binding_yaml("a", "a"), binding_yaml("a", "a").trim_end().into(), flow] {
        let sandbox = with_file(&yaml_stream(&[&policy_yaml("a"), &binding]));
        for (flags, expected) in [
            ("--create-only", "resourceRules"),
            ("-l a=b", "objectSelector resourceRules"),
            ("--wide -l c=d", "objectSelector"),
        ] {
            sandbox.run(&format!("policy edit a -f repo {flags}")).exits(0);
            let stored = shown(&sandbox, "a -f repo");
            let mut keys: Vec<_> = stored[1]["spec"]["matchResources"].as_object().unwrap().keys().cloned().collect();
            keys.sort();
            assert_eq!(keys.join(" "), expected);
        }
    }
}

#[test]
fn a_new_spec_keeps_the_metadata_and_the_bindings() {
    let text = |expression: &str| {
        let policy = admission_yaml(POLICY, "a", &spec_yaml(expression)).replace("name: a", "name: a # ours");
        yaml_stream(&[&format!("# Why.\n{policy}"), &binding_yaml("first", "a")])
    };
    let sandbox = with_file(&text("1 == 1"));
    sandbox.run_with_stdin("policy edit a -f repo --spec -", &spec_yaml("2 == 2 # new")).exits(0);
    assert_eq!(sandbox.read("repo/all.yaml"), text("2 == 2 # new"));
}

#[test]
fn line_ends_lists_and_json_stay_what_they_are() {
    let windows = format!("\u{feff}{}", yaml_stream(&[&pair_yaml("a"), &pair_yaml("b")]).replace('\n', "\r\n"));
    let item = |document: String| format!("- {}\n", document.trim_end().replace('\n', "\n  "));
    let items = [policy_yaml("a"), binding_yaml("a", "a"), policy_yaml("b"), binding_yaml("b", "b")].map(item).concat();
    let json = with_file(&windows).json("render -f repo").stdout.replace(",\n  \"diagnostics\": []", "");
    for (name, text) in
        [("a.yaml", windows), ("a.yaml", format!("apiVersion: v1\nkind: List\nitems:\n{items}")), ("a.json", json)]
    {
        let sandbox = Sandbox::new();
        sandbox.write(name, &text).run(&format!("policy edit a -f {name} --action Warn")).exits(0);
        assert_eq!(sandbox.read(name), text.replacen("Deny", "Warn", 1));
        sandbox.run(&format!("policy add --starter pinned-revisions -f {name}")).exits(0);
        sandbox.run(&format!("policy delete a -f {name}")).exits(0);
        assert_eq!(listed(&sandbox, &format!("-f {name}")), ["b: b", "pinned-revisions: pinned-revisions"]);
    }
}

#[test]
fn a_new_policy_goes_beside_the_others() {
    let place = |files: &[(&str, String)], flags: &str| {
        let sandbox = Sandbox::new();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        sandbox.json(&format!("policy add new --starter no-default-project {flags}")).exits(0).json()["files"].clone()
    };
    let only = |action: &str, path: &str| json!([{"path": path, "action": action}]);
    assert_eq!(place(&[], "-f new.yaml"), only("created", "new.yaml"));
    assert_eq!(place(&[("r/web.yaml", app_yaml("web", "shop"))], "-f r"), only("created", "r/policies/new.yaml"));
    assert_eq!(place(&[("r/rules/a.yaml", pair_yaml("a"))], "-f r"), only("created", "r/rules/new.yaml"));
    assert_eq!(
        place(&[("r/all.yaml", yaml_stream(&[&pair_yaml("a"), &pair_yaml("b")]))], "-f r"),
        only("changed", "r/all.yaml")
    );
    assert_eq!(place(&[("r/a.yaml", pair_yaml("a"))], "-f r --to r/x/y.yaml"), only("created", "r/x/y.yaml"));
}

#[test]
fn a_file_that_nothing_will_read_is_pointed_out() {
    let sandbox = with_file(&pair_yaml("a"));
    sandbox
        .run("policy add --starter no-default-project -f repo --to repo/p.txt")
        .exits(0)
        .says("repo/p.txt is outside the paths");
    sandbox.write("repo/kustomization.yaml", "resources: [all.yaml]\n");
    let run = sandbox.run("policy add --starter pinned-revisions -f repo").exits(0).never_says("is outside the paths");
    run.says("Add repo/pinned-revisions.yaml to the resources of repo/kustomization.yaml");
}

#[test]
fn delete_finds_bindings_in_other_files_and_leaves_the_suite_unless_told() {
    let sandbox = with_file(&yaml_stream(&[&app_yaml("web", "shop"), &binding_yaml("far", "p")]));
    sandbox.run("policy add p --starter no-default-project -f repo --tests --binding near").exits(0);
    assert_eq!(listed(&sandbox, "-f repo"), ["p: far near"]);
    sandbox.run("policy delete p -f repo").exits(0).says("repo/policies/p.test.yaml still names this policy");
    let left = sandbox.tree("repo");
    assert_eq!(
        (&left[0], left[1].0.as_str(), left.len()),
        (&("all.yaml".into(), app_yaml("web", "shop")), "policies/p.test.yaml", 2)
    );
}

#[test]
fn adding_deletes_no_binding_and_one_without_a_policy_can_be_deleted() {
    let sandbox = with_file(&yaml_stream(&[&binding_yaml("waiting", "a"), &binding_yaml("stray", "gone")]));
    sandbox.run_with_stdin("policy add --spec - -f repo", &pair_yaml("a")).exits(0);
    sandbox.run("policy list -f repo").says("gone (missing)");
    assert_eq!(sandbox.json("policy delete gone -f repo").exits(0).changes(), [format!("delete {BINDING} stray")]);
    assert_eq!(listed(&sandbox, "-f repo"), ["a: a waiting"]);
}

#[test]
fn files_that_cannot_be_read_whole_are_left_alone() {
    for (other, rule) in [("kind: [\n".to_owned(), "yaml/syntax"), (pair_yaml("a"), "input/duplicate")] {
        let sandbox = with_file(&pair_yaml("a"));
        let before = sandbox.write("repo/other.yaml", other).tree("repo");
        for line in ["add --starter no-default-project", "edit a --action Warn", "delete a", "list", "show a", "impact"]
        {
            sandbox.run(&format!("policy {line} -f repo")).exits(2).says(rule);
        }
        assert_eq!(sandbox.tree("repo"), before);
    }
    Sandbox::new().run("policy list -f missing").exits(2).never_says("There are no policies");
}

#[test]
fn an_edit_that_an_anchor_would_carry_into_another_policy_is_refused() {
    let item = |document: String| format!("- {}\n", document.trim_end().replace('\n', "\n  "));
    let (anchor, alias) = (
        binding_yaml("a", "a").replace("[Deny]", "&shared [Deny]"),
        binding_yaml("b", "b").replace("[Deny]", "*shared"),
    );
    let text = format!(
        "apiVersion: v1\nkind: List\nitems:\n{}",
        [policy_yaml("a"), anchor, policy_yaml("b"), alias].map(item).concat()
    );
    let sandbox = with_file(&text);
    for line in ["edit a --action Warn", "delete a"] {
        sandbox.run(&format!("policy {line} -f repo")).exits(2).says("by hand");
    }
    assert_eq!(sandbox.read("repo/all.yaml"), text);
}

#[test]
fn a_dry_run_names_the_file_and_creates_nothing() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("policy add --starter no-default-project -f repo --dry-run").exits(0);
    run.says("Nothing was written to repo/policies/no-default-project.yaml");
    assert!(!sandbox.path("repo").exists());
}

#[test]
fn a_delete_keeps_the_remarks_that_follow() {
    for rest in [
        format!("\n# The shop.\n---\n{}", app_yaml("web", "default")),
        "\n# Kept for later:\n# kind: Application\n".into(),
    ] {
        let sandbox = with_file(&(pair_yaml("a") + &rest));
        sandbox.run("policy delete a -f repo --yes").exits(0);
        assert_eq!(sandbox.read("repo/all.yaml"), rest);
    }
}

#[test]
fn create_only_never_widens_a_binding() {
    let rule = "{apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [applications], resourceNames: [one]}";
    let narrow = format!("policyName: a\nvalidationActions: [Deny]\nmatchResources:\n  resourceRules: [{rule}]");
    let sandbox = with_file(&yaml_stream(&[&policy_yaml("a"), &admission_yaml(BINDING, "a", &narrow)]));
    sandbox.run("policy edit a -f repo --create-only").exits(0);
    let rule = &shown(&sandbox, "a -f repo")[1]["spec"]["matchResources"]["resourceRules"][0];
    assert_eq!((&rule["operations"], &rule["resourceNames"]), (&json!(["CREATE"]), &json!(["one"])));
}

#[test]
fn a_piped_spec_without_a_name_is_kept() {
    let sandbox = with_file(&app_yaml("web", "default"));
    sandbox.run_with_stdin("policy add --spec - -f repo", &spec_yaml("'true'")).exits(2);
    assert_eq!(super::drafts(&sandbox), [spec_yaml("'true'")]);
}

#[test]
fn concurrent_adds_to_one_file_lose_nothing() {
    let sandbox = &Sandbox::new();
    sandbox.run("policy add first --starter no-default-project -f p.yaml").exits(0);
    let add = |name: &str| sandbox.run(&format!("policy add {name} --starter no-default-project -f p.yaml --yes")).code;
    let codes: Vec<i32> = std::thread::scope(|scope| {
        let names = ["a", "b", "c", "d", "e", "f", "same", "same", "same"];
        names.map(|name| scope.spawn(move || add(name))).into_iter().map(|run| run.join().unwrap()).collect()
    });
    assert_eq!((&codes[..6], codes[6..].iter().filter(|code| **code == 0).count()), (&[0; 6][..], 1));
    assert_eq!(sandbox.json("policy list -f p.yaml").exits(0).list("policies").len(), 8);
    assert_eq!(sandbox.tree("").iter().filter(|(name, _)| !name.starts_with(".local")).count(), 1);
}
