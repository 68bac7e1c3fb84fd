//! `argoplan policy` on the local store, without a terminal.

use super::{drafts, listed, shown};
use crate::support::*;

/// Adds, edits and deletes the policy `mine` beside others, and asserts that the rest of the export stays as it was.
pub fn only_the_named_policy_changes(sandbox: &Sandbox, flags: &str, export: impl Fn() -> Vec<Value>) {
    let others = || -> Vec<Value> {
        export().into_iter().filter(|item| !item["metadata"]["name"].as_str().unwrap().starts_with("mine")).collect()
    };
    let before = export();
    assert!(before.len() >= 4, "{before:?}");
    sandbox.write("spec.yaml", spec_yaml("object.metadata.name != 'other'"));
    let steps = [
        ("add mine --starter no-default-project --binding mine-1 --binding mine-2:Warn", "create P,create 1,create 2"),
        ("edit mine --spec spec.yaml", "update P"),
        ("edit mine --binding mine-1::team=shop", "update 1"),
        ("edit mine --remove-binding mine-2", "delete 2"),
        ("edit mine --binding mine-1::all", "update 1"),
        ("edit mine --wide", ""),
        ("delete mine", "delete 1,delete P"),
    ];
    for (line, expected) in steps {
        let changes = sandbox.json(&format!("policy {line} {flags}")).exits(0).changes().join(",");
        let short = changes.replace(&format!("{BINDING} mine-"), "").replace(&format!("{POLICY} mine"), "P");
        assert_eq!(short, expected, "{line}");
        assert_eq!(others(), before, "{line}");
    }
    assert_eq!(export(), before);
}

#[test]
fn on_the_local_store_only_the_named_policy_changes() {
    let sandbox = holding_yaml(&[&pair_yaml("a"), &pair_yaml("z"), &app_yaml("web", "default")]);
    only_the_named_policy_changes(&sandbox, "", || sandbox.json("export").exits(0).list("items"));
}

#[test]
fn list_gives_bindings_actions_and_the_use_of_the_limits() {
    let sandbox = holding_yaml(&[&pair_yaml("a")]);
    sandbox
        .run("policy add --starter require-self-heal --binding new::create-only --binding shop:Warn,Audit:team=shop")
        .exits(0);
    let text = sandbox.run("policy list").exits(0).says("2 of 50 policies, with 3 bindings").stdout;
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows: Vec<String> = text.lines().map(words).collect();
    assert!(rows[2].starts_with("require-self-heal CREATE,UPDATE applications new Deny CREATE applications"), "{text}");
    assert_eq!(rows[3], "shop Warn,Audit labels team=shop");

    let limits = &sandbox.json("policy list").json()["limits"];
    assert_eq!(limits["policies"], json!({"used": 2, "limit": 50}));
    assert_eq!((&limits["policyBytes"]["limit"], &limits["totalBytes"]["limit"]), (&json!(65536), &json!(524288)));
}

#[test]
fn what_show_prints_applies_without_a_change() {
    let sandbox = holding_yaml(&[&pair_yaml("a"), &binding_yaml("second", "a"), &pair_yaml("b")]);
    let text = sandbox.run("policy show a").exits(0).never_says("name: b").stdout;
    sandbox.run_with_stdin("diff -f -", &text).exits(0).says("3 unchanged");
    assert_eq!(sandbox.run_with_stdin("policy edit --spec - -o json", &text).exits(0).changes(), [""; 0]);
}

#[test]
fn without_a_terminal_each_question_names_its_flag() {
    let sandbox = holding_yaml(&[&pair_yaml("a")]);
    sandbox.write("spec.yaml", spec_yaml("1 == 1"));
    for (line, flag, key) in [
        ("add", "--starter", "changes"),
        ("add --spec spec.yaml", "name as an argument", "changes"),
        ("add --starter allowed-repositories", "--param repositories=", "changes"),
        ("add b --edit", "--spec FILE", "changes"),
        ("edit", "name as an argument", "changes"),
        ("edit a", "--spec FILE", "changes"),
        ("delete", "name as an argument", "changes"),
        ("show", "name as an argument", "items"),
    ] {
        let run = sandbox.json(&format!("policy {line}")).exits(2).says("without a terminal").says(flag);
        assert_eq!(run.list(key), [Value::Null; 0]);
    }
    assert_eq!(listed(&sandbox, ""), ["a: a"]);
}

#[test]
fn a_slip_is_refused_and_writes_nothing() {
    let sandbox = holding_yaml(&[&pair_yaml("alpha"), &pair_yaml("beta")]);
    let before = sandbox.tree(".argoplan");
    sandbox.write("with-app.yaml", yaml_stream(&[&pair_yaml("new"), &app_yaml("web", "default")]));
    sandbox.write("two.yaml", yaml_stream(&[&pair_yaml("new"), &pair_yaml("beta")]));
    sandbox.write("foreign-binding.yaml", yaml_stream(&[&pair_yaml("new"), &binding_yaml("more", "beta")]));
    sandbox
        .write("beta.yaml", pair_yaml("beta"))
        .write("pods.yaml", spec_yaml("1 == 1").replace("applications", "pods"));
    for (line, message) in [
        ("add alpha --starter no-default-project", "already"),
        ("add a.b --starter no-default-project", "is not a valid policy name"),
        ("add --starter no-defualt-project", "did you mean `no-default-project`"),
        ("add --starter no-default-project --binding beta", "policy `beta` already has a binding"),
        ("add --starter no-default-project --action Block", "no action `Block`"),
        ("add --starter no-default-project --action Deny,Warn", "error[policy/"),
        ("add --starter no-default-project --selector team:shop", "not a valid label key"),
        ("add --starter fixed-destination --create-only", "does not match CREATE"),
        ("add --starter required-labels --param label=x", "has only `labels`"),
        ("add new --spec with-app.yaml", "neither a policy nor a binding"),
        ("add new --spec two.yaml", "this is policy `beta`"),
        ("add new --spec foreign-binding.yaml", "not a binding of policy `new`"),
        ("add new --spec pods.yaml", "platform/resource"),
        ("add new --spec missing.yaml", "cannot read --spec"),
        ("edit alpha --spec beta.yaml --allow input/*", "error["),
        ("edit alpha --binding beta", "policy `beta` already has a binding"),
        ("edit alpha --remove-binding beta", "has no binding `beta`"),
        ("edit alpha --remove-binding alpha", "platform/no-binding"),
        ("delete alpah", "did you mean `alpha`"),
        ("delete alpha --instance other", "no instance `other`"),
    ] {
        sandbox.run(&format!("policy {line}")).exits(2).says(message);
    }
    sandbox.run("policy delete alpha --dry-run").exits(0).says("2 to delete");
    assert_eq!(sandbox.tree(".argoplan"), before);
}

#[test]
fn a_refused_text_from_a_pipe_is_kept() {
    let sandbox = Sandbox::new();
    let run = sandbox.run_with_stdin("policy add a --spec - -o json", &spec_yaml("nonsense # mine")).exits(2);
    assert_eq!(run.rules("error"), ["cel/compile"]);
    assert!(std::fs::read_to_string(run.json()["draft"].as_str().unwrap()).unwrap().contains("nonsense # mine"));

    let sandbox = Sandbox::new();
    sandbox.run_with_stdin("policy add a --spec - --target nowhere", &spec_yaml("1 == 1")).exits(2);
    assert_eq!(drafts(&sandbox), [spec_yaml("1 == 1")]);
}

#[test]
fn a_spec_may_be_bare_or_a_manifest_in_yaml_or_json() {
    let expected = policy_of("a", "1 == 1")["spec"].take();
    let whole = admission_yaml(POLICY, "a", &spec_yaml("1 == 1"));
    let nameless_binding = admission_yaml(BINDING, "a", "validationActions: [Deny]");
    let forms = [spec_yaml("1 == 1"), expected.to_string(), json!({"spec": expected}).to_string()];
    for text in forms.into_iter().chain([yaml_stream(&[&whole, &nameless_binding]), whole.replace('\n', "\r\n")]) {
        let sandbox = Sandbox::new();
        sandbox.run_with_stdin("policy add a --spec -", &text).exits(0);
        let stored = shown(&sandbox, "a");
        assert_eq!(stored[0]["spec"], expected, "{text}");
        assert_eq!(stored[1]["spec"], json!({"policyName": "a", "validationActions": ["Deny"]}));
    }
}

#[test]
fn the_change_is_checked_and_the_rest_of_the_instance_is_not() {
    let unguarded = admission_yaml(POLICY, "old", &spec_yaml("object.spec.syncPolicy.automated.prune == true"));
    let sandbox = holding_yaml(&[&app_yaml("web", "default")]);
    sandbox.write("old.yaml", yaml_stream(&[&unguarded, &binding_yaml("old", "old")]));
    sandbox.run("apply -f old.yaml").exits(0).says("hazard/unguarded-field");

    let wide = sandbox.json("policy add --starter no-default-project --deny warnings").exits(2);
    assert_eq!(wide.rules("error"), ["admission/locked"]);
    sandbox.run("policy add --starter no-default-project --create-only --deny warnings").exits(0);
    assert_eq!(sandbox.json("policy edit old --selector a=b").rules("warning"), ["hazard/unguarded-field"]);
    sandbox.write("new.yaml", app_yaml("new", "default")).run("apply -f new.yaml").exits(2).says("other than default");
}

#[test]
fn a_binding_with_an_owner_survives_an_edit() {
    let owner = "  ownerReferences: [{apiVersion: v1, kind: Namespace, name: x, uid: u}]\nspec:";
    let sandbox = holding_yaml(&[
        &policy_yaml("a"),
        &binding_yaml("a", "a"),
        &binding_yaml("owned", "a").replace("spec:", owner),
    ]);
    assert_eq!(sandbox.json("policy edit a --binding a:Warn").exits(0).changes(), [format!("update {BINDING} a")]);
}

#[test]
fn in_ci_the_local_store_is_not_assumed() {
    let sandbox = holding_yaml(&[&pair_yaml("a")]).env("CI", "true");
    for line in ["add --starter no-default-project", "edit a --wide", "delete a", "impact --exit-code"] {
        sandbox.run(&format!("policy {line}")).exits(2).says("CI is set");
    }
}
