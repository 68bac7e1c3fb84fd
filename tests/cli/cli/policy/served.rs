//! Through Akuity's API, where a delete is a prune that must carry every other policy.

use super::target::only_the_named_policy_changes;
use super::terminal::Terminal;
use super::{app, drafts, listed, spec, stream, unit};
use crate::support::Sandbox;
use crate::support::served::Served;

fn serving(documents: &[&str]) -> (Served, Sandbox) {
    let (server, sandbox) = Served::with_sandbox("--instance prod");
    sandbox.write("before.yaml", stream(documents)).run("apply prod -f before.yaml").exits(0);
    (server, sandbox)
}

#[test]
fn only_the_named_policy_changes_on_the_instance() {
    let (_server, sandbox) = serving(&[&unit("a"), &unit("z"), &app("web", "default")]);
    only_the_named_policy_changes(&sandbox, "--name prod", || sandbox.json("export prod").exits(0).list("items"));
}

#[test]
fn the_last_policy_can_be_deleted() {
    let (_server, sandbox) = serving(&[&unit("a"), &app("web", "default")]);
    sandbox.run("policy impact --starter no-default-project --name prod").exits(0).says("1 of 1 object");
    sandbox.run("policy delete a --name prod --wait").exits(0);
    assert_eq!(listed(&sandbox, "prod"), [""; 0]);
    sandbox.run("export prod").says("name: web");
}

#[test]
fn a_policy_that_is_added_while_delete_asks_stays() {
    let (_server, sandbox) = serving(&[&unit("a")]);
    let terminal = Terminal::start(&sandbox, "policy delete a --name prod").sees("Apply to");
    sandbox.run("policy add late --starter no-default-project --name prod").exits(0);
    terminal.presses("y\r").exits(0);
    assert_eq!(listed(&sandbox, "prod"), ["late: late"]);
}

#[test]
fn an_instance_that_is_missing_or_frozen_costs_no_text() {
    for (flags, instance) in [("--instance prod", "prdo"), ("--instance prod --unsupported-version", "prod")] {
        let (_server, sandbox) = Served::with_sandbox(flags);
        sandbox.run_with_stdin(&format!("policy add a --spec - --name {instance}"), &spec("1 == 1")).exits(2);
        assert!(drafts(&sandbox)[0].contains("1 == 1"));
        assert_eq!(listed(&sandbox, "prod"), [""; 0]);
    }
}
