//! Directories of manifests, and Jsonnet.

use super::kustomize::{Failing, failure, items, map, place, render_with, unseen, with_files};
use crate::support::*;

fn render(sandbox: &Sandbox, jsonnet: Value) -> Run {
    render_with(sandbox, "", json!({"directory": {"jsonnet": jsonnet}}), None)
}

/// A program whose ConfigMap has the name that `code` gives.
fn named(code: &str) -> String {
    format!("{{apiVersion: 'v1', kind: 'ConfigMap', metadata: {{name: {code}}}}}")
}

#[test]
fn a_broken_manifest_is_located() {
    let sandbox = with_files(&[("app/a.yaml", &format!("{}---\nmetadata: {{name: b}}\n", map("a")))]);
    assert_eq!(place(&failure(&render(&sandbox, json!({})))), "repo/app/a.yaml:6");
    sandbox.write("repo/app/a.yaml", map("a") + "  annotations:\n    port: 80\n");
    assert_eq!(place(&failure(&render(&sandbox, json!({})))), "repo/app/a.yaml:6");
    sandbox.write("repo/app/a.yaml", "").write("repo/app/b.json", "{\n\"kind\": }");
    assert_eq!(place(&failure(&render(&sandbox, json!({})))), "repo/app/b.json:2");
}

#[test]
fn manifests_may_total_ten_megabytes() {
    let padded = |name: &str| format!("{}# {}\n", map(name), "x".repeat(5_000_000));
    let sandbox = with_files(&[("app/a.yaml", &padded("a"))]);
    assert_eq!(names(&items(&render(&sandbox, json!({})))), ["a"]);
    sandbox.write("repo/app/b.yaml", padded("b"));
    render(&sandbox, json!({})).fails_with("more than 10 MB");
}

#[test]
fn no_edit_gets_a_stale_answer() {
    let sandbox = with_files(&[
        ("app/main.jsonnet", &named("(import 'name.libsonnet') + std.extVar('end')")),
        ("first/name.libsonnet", "importstr 'name.txt'"),
        ("first/name.txt", "one"),
    ]);
    let rendered = |end: &str| {
        let settings = json!({"libs": ["first", "last"], "extVars": [{"name": "end", "value": end}]});
        names(&items(&render(&sandbox, settings))).join(" ")
    };
    assert_eq!([rendered(""), rendered("-x")], ["one", "one-x"]);
    for (file, text, expected) in [
        ("first/name.txt", "two", "two"),
        ("last/name.libsonnet", "'library'", "library"),
        ("app/name.libsonnet", "'beside'", "beside"),
        ("app/new.yaml", &map("new"), "beside new"),
    ] {
        sandbox.write(&format!("repo/{file}"), text);
        assert_eq!(rendered(""), expected);
    }
}

#[test]
fn an_import_stays_in_the_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.txt", "hunter2");
    for path in ["../../outside.txt", &sandbox.path("outside.txt").display().to_string()] {
        sandbox.write("repo/app/main.jsonnet", named(&format!("importstr '{path}'")));
        render(&sandbox, json!({})).fails_with("is not in the repository").never_says("hunter2");
        sandbox.write("repo/app/main.jsonnet", named("std.extVar('a')"));
        let code = json!({"extVars": [{"name": "a", "value": format!("importstr '{path}'"), "code": true}]});
        render(&sandbox, code).fails_with("is not in the repository").never_says("hunter2");
    }
    render(&sandbox, json!({"libs": [".."]})).fails_with("is outside the repository");
}

#[test]
fn an_error_is_located_and_shows_no_secret() {
    let sandbox = with_files(&[("app/main.jsonnet", "import 'lib.libsonnet'")]);
    let secret = "{kind: 'Secret', stringData: {a: 'hunter2'}}";
    for code in [
        &format!("error {secret}"),
        &format!("std.assertEqual({secret}, 1)"),
        "error 'bad ' + std.extVar('password')",
        "std.parseInt('hunter2')",
        "{a: 'hunter2' 'hunter2'}",
    ] {
        sandbox.write("repo/app/lib.libsonnet", format!("// A library.\n{code}"));
        let run = render(&sandbox, json!({"extVars": [{"name": "password", "value": "hunter2"}]}));
        let failure = failure(&run);
        assert_eq!(place(&failure), "repo/app/lib.libsonnet:2", "{code}");
        assert!(!failure.to_string().contains("hunter2"), "{failure}");
    }
}

#[test]
fn a_program_that_explodes_is_stopped() {
    let sandbox = with_files(&[("app/main.jsonnet", "local f(n) = 1 + f(n + 1); f(0)")]);
    render(&sandbox, json!({})).fails_with("the recursion is too deep");
    sandbox.write("repo/app/main.jsonnet", "std.foldl(function(text, _) text + text, std.range(1, 40), 'x')");
    assert!(unseen(&render(&sandbox, json!({}))).contains("more than 1 GiB of memory"));
}
