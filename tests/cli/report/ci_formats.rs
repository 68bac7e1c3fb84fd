//! Markdown, GitHub annotations and SARIF.

use crate::support::*;

const HOSTILE: &str = "</details><img src=x> [a](https://example.net) @team\n```\n::error::injected\n\u{1b}[2J\u{9b}\r";

/// Hostile text in a value, in a field's name and in the file's name.
fn hostile() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut manifest = app("web").with("spec source helm values", "a\n```\n::error::injected\n");
    manifest["spec"][HOSTILE] = json!(HOSTILE);
    sandbox.write_json("in/a,b:\u{1b}[2J`c`.json", &[manifest]);
    sandbox
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let sandbox = hostile();
    for command in ["validate", "diff", "render"] {
        for format in FORMATS {
            let text = sandbox.run(&format!("{command} -f in -o {format}")).text();
            assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{command} {format}: {text:?}");
        }
    }
    assert_eq!(sandbox.json("render -f in").list("items")[0]["spec"][HOSTILE], HOSTILE);
}

/// The lines of a Markdown page that are not in a fenced block.
fn outside_fences(page: &str) -> String {
    let mut fence: Option<usize> = None;
    let mut outside = String::new();
    for line in page.lines() {
        let ticks = line.trim_start().chars().take_while(|c| *c == '`').count();
        match fence {
            Some(length) if ticks >= length => fence = None,
            Some(_) => {}
            None if ticks >= 3 => fence = Some(ticks),
            None => outside += &format!("{line}\n"),
        }
    }
    assert_eq!(fence, None, "a fence is left open");
    outside
}

#[test]
fn markdown_keeps_manifest_text_as_text() {
    let page = hostile().run("diff -f in -o markdown").exits(2).stdout;
    assert!(page.starts_with("### argoplan diff: failed\n\nPlan: 1 to create"), "{page}");
    let outside = outside_fences(&page);
    for markup in ["<img", "[a](", "@team", "https://example.net", "\n::error"] {
        assert!(!outside.contains(markup), "{markup} in:\n{outside}");
    }
    assert_eq!((outside.matches("<details>").count(), outside.matches("</details>").count()), (1, 1));
}

#[test]
fn markdown_is_cut_between_blocks_and_keeps_errors_and_deletes() {
    let big = app("big").with("spec source helm values", "ключ: значение\n".repeat(10_000));
    let mut input: Vec<Value> = (0..600).map(|index| app(&format!("new-{index}"))).collect();
    input.extend([big, app("zzz").with("spec projekt", "x")]);
    let sandbox = given(&input);
    sandbox.write_json("base.json", &[app("doomed")]);
    let run = sandbox.run("diff -f in.json --against base.json --prune apps -o markdown").exits(2);
    assert!((50_000..65_536).contains(&run.stdout.len()), "{}", run.stdout.len());
    let outside = outside_fences(&run.stdout);
    assert_eq!(outside.matches("<details>").count(), outside.matches("</details>").count());
    run.says("schema/unknown-field").says("<b>delete</b> <code>Application argocd/doomed").says("**Cut to fit:**");
}

#[test]
fn github_gets_annotations_a_summary_and_no_injected_command() {
    let sandbox = hostile().env("GITHUB_STEP_SUMMARY", "summary.md");
    sandbox.write("summary.md", "earlier step\n");
    let output = sandbox.run("diff -f in -o github").exits(2).stdout;
    let (annotations, log) = output.split_once("::stop-commands::").unwrap();
    assert!(annotations.starts_with("::error file=in/a%2Cb%3A\\u001b[2J`c`.json,line="), "{annotations}");
    assert!(annotations.lines().all(|line| line.contains("title=")), "{annotations}");
    let token = log.lines().next().unwrap();
    assert!(log.contains("::error::injected") && log.ends_with(&format!("\n::{token}::\n")));
    assert_eq!(log.matches(token).count(), 2);
    assert!(sandbox.read("summary.md").starts_with("earlier step\n### argoplan diff"));
}

#[test]
fn sarif_has_rules_results_and_places() {
    let sandbox = Sandbox::new();
    let text = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: p}\nspec:\n  sourceRepo: []\n";
    let log = sandbox.write("my apps/p.yaml", text).run("validate -f . -o sarif").exits(1).json();
    assert_eq!(log["version"], "2.1.0");
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("schema/unknown-field"), &json!("error")));
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], result["ruleId"]);
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20apps/p.yaml"}, "region": {"startLine": 5, "startColumn": 3}})
    );
    let failed = sandbox.run("diff -f . --target nowhere -o sarif").exits(2).json();
    assert_eq!(failed["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn markdown_keeps_the_sign_of_each_permission() {
    let grant = role_binding("a", "a", json!({"kind": "User", "name": "bob"}));
    let sandbox = given(&[role("a", &[rule("-", "pods", "get"), rule("-", "services", "list")]), grant.clone()]);
    sandbox.write_json("base.json", &[role("a", &[rule("-", "nodes", "get")]), grant]);
    let run = sandbox.run("diff -f in.json --against base.json --target kube -o markdown");
    run.says("\n  - \\+ get on pods").says("\n  - \\+ list on services").says("\n  - \\- get on nodes");
}

#[test]
fn a_github_log_line_has_its_file_and_line() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.yaml", "\nkind: [").run("validate -f a.yaml -o github").exits(1);
    assert!(run.stdout.lines().next().unwrap().split("::").nth(2).unwrap().starts_with("a.yaml:2:"), "{}", run.stdout);
}
