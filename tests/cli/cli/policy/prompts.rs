//! The questions and the editor, on a real pseudo-terminal.

use super::{drafts, listed, shown};
use crate::support::*;

const BREAK: &str = "sed 's/!= .forbidden./!= nonsense/'";

#[test]
fn add_walks_from_a_starter_to_a_narrow_binding() {
    let sandbox = holding_yaml(&[&app_yaml("web", "default"), &app_yaml("db", "shop")]);
    Terminal::start(&sandbox, "policy add")
        .answers("Write it in the editor", "")
        .answers("Policy name [no-default-project]", "Not.A.Name")
        .answers("is not a valid policy name", "projects")
        .sees("would refuse 1 of 2 objects in the target: web")
        .answers("Binding name [projects]", "")
        .answers("Audit: write", "")
        .answers("Only objects with certain labels", "j")
        .answers("Add another binding?", "y")
        .answers("Binding name [projects-2]", "trial")
        .answers("Audit: write", "j")
        .answers("Only objects with certain labels", "jj")
        .answers("Label selector", "team=web")
        .answers("Add another binding?", "")
        .sees("create ValidatingAdmissionPolicy projects")
        .answers("Apply to local", "y")
        .exits(0);

    let stored = shown(&sandbox, "projects");
    assert_eq!(stored[1]["spec"]["validationActions"], json!(["Deny"]));
    assert_eq!(stored[1]["spec"]["matchResources"]["resourceRules"][0]["operations"], json!(["CREATE"]));
    let selector = json!({"objectSelector": {"matchLabels": {"team": "web"}}});
    assert_eq!(
        stored[2]["spec"],
        json!({"policyName": "projects", "validationActions": ["Warn"], "matchResources": selector})
    );
    assert_eq!(drafts(&sandbox), [""; 0]);
}

#[test]
fn add_asks_for_parameters_and_offers_the_tests() {
    let sandbox = Sandbox::new();
    Terminal::start(&sandbox, "policy add --starter allowed-repositories -f repo --binding all:Deny")
        .answers("Policy name", "")
        .answers("Allowed repository URLs", "https://git.example.com/*/x")
        .answers("without wildcards", "https://git.example.com/shop")
        .answers("Write its tests", "")
        .answers("Write repo/policies/", "y")
        .exits(0);
    assert!(sandbox.read("repo/policies/allowed-repositories.yaml").contains("['https://git.example.com/shop']"));
    sandbox.run("test -f repo").exits(0);
}

#[test]
fn a_refused_spec_reopens_with_the_error_at_its_line() {
    let sandbox = Sandbox::new();
    script_editor(&sandbox, &["sed 's/has(object.spec.*/nonsense == 1 # mine/'", "sed s/nonsense/1/"]);
    Terminal::start(&sandbox, "policy add own --action Deny --wide")
        .answers("Write it in the editor", "k")
        .answers("Binding name", "")
        .answers("Add another binding?", "")
        .answers("Apply to", "y")
        .exits(0);

    let reopened = sandbox.read("shown-2");
    let line = reopened.lines().position(|line| line.ends_with("expression: nonsense == 1 # mine")).unwrap() + 1;
    assert!(reopened.starts_with(&format!("#| error[cel/compile] in line {line}: undeclared")), "{reopened}");
    assert_eq!(shown(&sandbox, "own")[0]["spec"]["validations"][0]["expression"], "1 == 1");
}

#[test]
fn giving_up_keeps_the_text_and_it_can_be_taken_up_again() {
    let sandbox = holding_yaml(&[&pair_yaml("a")]);
    script_editor(&sandbox, &[BREAK, "cat", "sed \"s/!= nonsense/!= 'other'/\""]);
    let said = Terminal::start(&sandbox, "policy edit a").exits(2);
    assert!(drafts(&sandbox)[0].contains("!= nonsense") && !drafts(&sandbox)[0].contains("#|"));

    let flags = said.split("use: ").nth(1).unwrap().lines().next().unwrap();
    Terminal::start(&sandbox, &format!("policy edit {flags}")).answers("Apply to", "y").exits(0);
    assert_eq!(shown(&sandbox, "a")[0]["spec"]["validations"][0]["expression"], "object.metadata.name != 'other'");
}

#[test]
fn the_text_outlives_a_no_an_interrupt_and_an_editor_that_fails() {
    let edit = "sed s/forbidden/typed/";
    let failing = format!("{edit}; exit 1");
    for (filter, keys, code) in [(edit, Some("n\r"), 1), (edit, Some("\x03"), 2), (failing.as_str(), None, 2)] {
        let sandbox = holding_yaml(&[&pair_yaml("a")]);
        let before = sandbox.tree(".argoplan");
        script_editor(&sandbox, &[filter]);
        let mut terminal = Terminal::start(&sandbox, "policy edit a");
        if let Some(keys) = keys {
            terminal = terminal.sees("Apply to").presses(keys);
        }
        terminal.sees("Your text is saved in").exits(code);
        assert!(drafts(&sandbox)[0].contains("typed"));
        assert_eq!(sandbox.tree(".argoplan"), before);
    }
}

#[test]
fn an_emptied_text_cancels_even_with_yes() {
    let sandbox = Sandbox::new();
    script_editor(&sandbox, &["true"]);
    Terminal::start(&sandbox, "policy add --starter no-default-project --edit --yes").sees("cancelled").exits(2);
    assert_eq!(listed(&sandbox, ""), [""; 0]);
}

#[test]
fn an_unchanged_text_writes_nothing() {
    let sandbox = holding_yaml(&[&pair_yaml("a"), &pair_yaml("b")]);
    script_editor(&sandbox, &["cat"]);
    Terminal::start(&sandbox, "policy edit").answers("  b", "j").sees("The text is unchanged").exits(0);
    assert!(sandbox.read("shown-1").contains("name: b"));
    assert_eq!(drafts(&sandbox), [""; 0]);
}

#[test]
fn a_refused_file_can_be_corrected_in_the_editor_and_stays_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("spec.yaml", spec_yaml("nonsense"));
    script_editor(&sandbox, &["sed 's/: nonsense/: 1 == 1/'"]);
    Terminal::start(&sandbox, "policy add a --spec spec.yaml --binding a")
        .answers("Correct it in the editor?", "")
        .answers("Apply to", "y")
        .exits(0);
    assert_eq!(listed(&sandbox, ""), ["a: a"]);
    assert_eq!(sandbox.read("spec.yaml"), spec_yaml("nonsense"));
}

#[test]
fn what_another_writes_while_the_editor_is_open_is_not_overwritten() {
    let other = |line: &str| format!("{} {line} </dev/null >/dev/null 2>&1; sed s/forbidden/typed/", BINARY);
    let sandbox = holding_yaml(&[&pair_yaml("a")]);
    script_editor(&sandbox, &[&other("policy edit a --action Warn")]);
    Terminal::start(&sandbox, "policy edit a --yes").sees("someone else has changed").exits(2);
    assert_eq!(shown(&sandbox, "a")[1]["spec"]["validationActions"], json!(["Warn"]));

    let sandbox = holding_yaml(&[&pair_yaml("a")]);
    script_editor(&sandbox, &[&other("policy edit a --binding taken")]);
    sandbox.write("spec.yaml", spec_yaml("object.metadata.name != 'forbidden'"));
    Terminal::start(&sandbox, "policy add b --spec spec.yaml --binding taken --edit --yes")
        .sees("someone else")
        .exits(2);
    assert_eq!(listed(&sandbox, ""), ["a: a taken"]);
}

#[test]
fn delete_asks_first_and_the_default_is_no() {
    let sandbox = holding_yaml(&[&pair_yaml("a"), &pair_yaml("b")]);
    Terminal::start(&sandbox, "policy delete a").answers("Apply to", "").exits(1);
    assert_eq!(listed(&sandbox, ""), ["a: a", "b: b"]);
    Terminal::start(&sandbox, "policy delete").answers("  b", "").answers("Apply to", "y").exits(0);
    assert_eq!(listed(&sandbox, ""), ["b: b"]);
}

#[test]
fn a_comment_that_is_typed_reaches_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", pair_yaml("a"));
    script_editor(&sandbox, &["sed 's/^  validations:/& # mine/'"]);
    Terminal::start(&sandbox, "policy edit a -f a.yaml").answers("Write a.yaml?", "y").exits(0);
    assert_eq!(sandbox.read("a.yaml"), pair_yaml("a").replace("validations:", "validations: # mine"));
}

#[test]
fn with_yes_a_terminal_is_asked_nothing() {
    let sandbox = Sandbox::new();
    for line in
        ["add --starter required-labels --tests", "edit required-labels -l a=b", "delete required-labels --tests"]
    {
        Terminal::start(&sandbox, &format!("policy {line} -f repo --yes")).sees("Done:").exits(0);
    }
    assert_eq!(sandbox.tree("repo"), []);
}
