//! On a real API server.

use std::time::Duration;

use serde_json::{Value, json};

use super::starters;
use crate::lab::Lab;
use crate::support::{Run, Sandbox};

/// Takes the objects of a file off the cluster when it is dropped.
struct Installed<'a>(&'a Lab, &'a Sandbox, &'a str);

impl<'a> Installed<'a> {
    fn new(lab: &'a Lab, sandbox: &'a Sandbox, file: &'a str) -> Self {
        let installed = Self(lab, sandbox, file);
        lab.kubectl(sandbox, &["apply", "-n", "argocd", "-f", file]).exits(0);
        installed
    }
}

impl Drop for Installed<'_> {
    fn drop(&mut self) {
        self.0.kubectl(self.1, &["delete", "--ignore-not-found", "-n", "argocd", "-f", self.2]);
    }
}

/// Sends a `PolicyTest` case as a dry run.
fn send(lab: &Lab, sandbox: &Sandbox, case: &Value) -> Run {
    let dry_run = |verb, file| lab.kubectl(sandbox, &[verb, "--dry-run=server", "-n", "argocd", "-f", file]).exits(0);
    sandbox.write("old.json", case["oldObject"].to_string()).write("new.json", case["object"].to_string());
    let _old = (!case["oldObject"].is_null()).then(|| Installed::new(lab, sandbox, "old.json"));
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
    let _policies = Installed::new(&lab, &sandbox, "policies");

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
