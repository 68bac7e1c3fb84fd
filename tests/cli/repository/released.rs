//! What each release offered and stored still works. `testdata/released` has a folder for each release: files that it
//! wrote, and in `surface.json` its flags, its rule ids, and the exit code and JSON keys of some runs over those files.

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

/// In this order, because some of them write.
const RUNS: [&str; 18] = [
    "diff --target local:store -f demo --prune all",
    "diff --target local:store -f export --prune all",
    "export demo --target local:store",
    "export demo --target local:store --dir export",
    "apply --target local:store -f demo --yes",
    "apply --target local:store -f demo -f refused --yes",
    "apply --target local:fresh -f demo --yes",
    "diff -f demo/apps --against demo/projects",
    "validate -f demo",
    "validate -f demo -f refused",
    "render --expand -f demo",
    "test -f demo",
    "status -f live.yaml",
    "policy list -f demo",
    "rbac list --expect tenant/baseline.yaml -f tenant/instance",
    "rbac can-i --batch tenant/questions.jsonl -f tenant/instance",
    "rbac audit -f tenant/instance",
    "validate --target kube -f tenant/instance --rendered checkout=tenant/rendered/today.yaml",
];

/// A sandbox with a copy of each release's files.
fn releases() -> Vec<Sandbox> {
    let folders = fs::read_dir(repository("testdata/released")).unwrap().map(|entry| entry.unwrap().path());
    let copy = |folder: std::path::PathBuf| {
        let sandbox = Sandbox::new();
        sandbox.copy(folder.join("."));
        sandbox
    };
    let sandboxes: Vec<Sandbox> = folders.map(copy).collect();
    assert!(!sandboxes.is_empty());
    sandboxes
}

fn add_flags(sandbox: &Sandbox, command: &str, facts: &mut BTreeSet<String>) {
    let help = sandbox.run(&format!("{command}--help")).exits(0).stdout;
    for line in help.lines().filter(|line| line.len() - line.trim_start().len() <= 6) {
        let flags = line.split_whitespace().take_while(|word| word.starts_with('-'));
        facts.extend(flags.map(|flag| format!("{command}{}", flag.trim_end_matches([',', '.']))));
    }
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)) {
        add_flags(sandbox, &format!("{command}{name} "), facts);
    }
}

fn add_keys(value: &Value, path: &str, depth: usize, facts: &mut BTreeSet<String>) {
    for item in value.as_array().into_iter().flatten() {
        add_keys(item, path, depth, facts);
    }
    for (key, item) in value.as_object().into_iter().flatten().filter(|_| depth > 0) {
        facts.insert(format!("{path}.{key}"));
        add_keys(item, &format!("{path}.{key}"), depth - 1, facts);
    }
}

#[test]
fn every_released_flag_rule_exit_code_and_key_is_still_there() {
    for sandbox in releases() {
        let mut facts = BTreeSet::new();
        add_flags(&sandbox, "", &mut facts);
        let rules = sandbox.json("explain").list("rules");
        facts.extend(rules.iter().map(|rule| format!("rule {}", rule["rule"].as_str().unwrap())));
        for line in RUNS {
            let run = sandbox.json(line);
            facts.insert(format!("{line}: exit {}", run.code));
            add_keys(&run.json(), &format!("{line}: "), 2, &mut facts);
        }
        let promised: BTreeSet<String> = serde_json::from_str(&sandbox.read("surface.json")).unwrap();
        assert_eq!(Vec::from_iter(promised.difference(&facts)), Vec::<&String>::new());
    }
}

#[test]
fn a_released_store_exports_the_files_that_its_release_did() {
    for sandbox in releases() {
        sandbox.run("export demo --target local:store --dir again").exits(0);
        assert_eq!(sandbox.tree("again"), sandbox.tree("export"));
    }
}
