//! `argoplan policy` through Akuity's API, where a delete is a prune that must resend every other policy.

use super::target::only_the_named_policy_changes;
use super::{drafts, listed};
use crate::support::*;

#[test]
fn only_the_named_policy_changes_on_the_instance() {
    let (_server, sandbox) =
        Served::holding("before.yaml", &yaml_stream(&[&pair_yaml("a"), &pair_yaml("z"), &app_yaml("web", "default")]));
    only_the_named_policy_changes(&sandbox, "--name prod", || sandbox.json("export prod").exits(0).list("items"));
}

#[test]
fn the_last_policy_can_be_deleted() {
    let (_server, sandbox) =
        Served::holding("before.yaml", &yaml_stream(&[&pair_yaml("a"), &app_yaml("web", "default")]));
    sandbox.run("policy impact --starter no-default-project --name prod").exits(0).says("1 of 1 object");
    sandbox.run("policy delete a --name prod --wait").exits(0);
    assert_eq!(listed(&sandbox, "prod"), [""; 0]);
    sandbox.run("export prod").says("name: web");
}

#[test]
fn a_policy_that_is_added_while_delete_asks_stays() {
    let (_server, sandbox) = Served::holding("before.yaml", &yaml_stream(&[&pair_yaml("a")]));
    let terminal = Terminal::start(&sandbox, "policy delete a --name prod").sees("Apply to");
    sandbox.run("policy add late --starter no-default-project --name prod").exits(0);
    terminal.presses("y\r").exits(0);
    assert_eq!(listed(&sandbox, "prod"), ["late: late"]);
}

#[test]
fn the_text_is_kept_if_the_instance_is_missing_or_unsupported() {
    for (flags, instance) in [("--instance prod", "prdo"), ("--instance prod --unsupported-version", "prod")] {
        let (_server, sandbox) = Served::with_sandbox(flags);
        sandbox.run_with_stdin(&format!("policy add a --spec - --name {instance}"), &spec_yaml("1 == 1")).exits(2);
        assert!(drafts(&sandbox)[0].contains("1 == 1"));
        assert_eq!(listed(&sandbox, "prod"), [""; 0]);
    }
}
