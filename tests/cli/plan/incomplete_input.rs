//! No object is pruned because its file was hidden or damaged.

use crate::support::*;

const BOTH: [&str; 2] = ["Application one", "Application two"];

/// `in/one.json` and `in/team/two.json`, applied, and a copy of them in `base`.
fn applied() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("in/one.json", &[app("one")]).write_json("in/team/two.json", &[app("two")]);
    sandbox.shell("cp -R in base").run("apply -f in").exits(0);
    sandbox
}

#[test]
fn an_excluded_file_gives_the_same_guarded_plan_against_files_and_on_a_target() {
    let sandbox = applied();
    for command in ["diff --against base", "diff", "apply"] {
        for pattern in ["team", "two.json", "in/team/*"] {
            let run = sandbox.json(&format!("{command} -f in --exclude {pattern} --prune all")).exits(2);
            assert_eq!(run.changes(), ["delete Application two"], "{command} {pattern}");
            assert_eq!(run.rules("error"), ["prune/excluded"]);
            assert_eq!(run.findings("prune/excluded")[0]["file"], "in/team/two.json");
        }
    }
    assert_eq!(stored(&sandbox), BOTH);
    sandbox.run("diff -f in --against base --exclude team").exits(0);
    sandbox.run("diff -f in --against base --exclude team --prune appsets").exits(0);
    sandbox.run("diff -f in --against base --exclude team --exclude base/team --prune all").exits(0);
    sandbox.run("apply -f in --exclude team --prune all --allow prune/excluded:two").exits(0);
    assert_eq!(stored(&sandbox), ["Application one"]);
}

#[test]
fn excluding_files_that_hold_no_deleted_object_is_quiet() {
    let sandbox = applied();
    sandbox.write_json("in/examples/three.json", &[app("three")]).write("in/examples/broken.yaml", "kind: [");
    let run = sandbox.shell("rm -r in/team").json("apply -f in --exclude examples --prune all").exits(0);
    assert_eq!((run.changes(), run.findings_beside_unseen()), (vec!["delete Application two".to_owned()], vec![]));
}

#[test]
fn excluding_a_broken_file_does_not_prune_what_it_names() {
    for (name, text) in [("apps.yaml", "kind: Application\nmetadata: {name: two\n"), ("two.yaml", "404: Not Found")] {
        let sandbox = applied();
        sandbox.shell("rm -r in/team").write(&format!("in/{name}"), text);
        let run = sandbox.json(&format!("apply -f in --exclude {name} --prune apps")).exits(2);
        assert_eq!(run.rules("error"), ["prune/excluded"], "{name}");
    }
}

#[test]
fn a_hidden_or_emptied_binding_is_guarded_without_a_prune() {
    let sandbox = Sandbox::new();
    sandbox.write_json("in/p.json", &[policy("p"), binding("a", "p")]).write_json("in/b.json", &[binding("b", "p")]);
    sandbox.shell("cp -R in base").run("apply -f in").exits(0);
    for command in ["apply", "diff --against base"] {
        assert_eq!(sandbox.json(&format!("{command} -f in --exclude b.json")).rules("error"), ["prune/excluded"]);
    }
    sandbox.write("in/b.json", "");
    assert_eq!(sandbox.json("apply -f in").exits(2).rules("error"), ["prune/incomplete-input"]);
    assert_eq!(sandbox.json("apply -f in/p.json -f in/b.json").exits(2).rules("error"), ["prune/empty-input"]);
}

#[test]
fn a_file_that_was_emptied_or_holds_an_error_stops_a_prune() {
    let sandbox = applied();
    sandbox.shell("rm in/team/two.json");
    let blank = [
        "",
        "\n \n",
        "\u{feff}",
        "---\n",
        "# Source: chart\n",
        "null\n",
        "{}",
        "[]",
        r#"{"apiVersion": "v1", "kind": "List", "items": []}"#,
    ];
    let errors = [
        "404: Not Found",
        "Error: chart not found\r\n",
        "error: no objects passed to apply",
        "Error from server (NotFound): applications.argoproj.io \"two\" not found",
        "fatal: path 'two.yaml' does not exist in 'HEAD'",
        "curl: (6) Could not resolve host",
        "helm: command not found",
        "Pulled: registry.example.com/chart:1.0.0\nDigest: sha256:0a1b",
        r#"{"statusCode":404,"body":"Not Found"}"#,
        r#"{"success":false}"#,
        r#"{"message":"Not Found","documentation_url":"https://docs.example.com","status":"404"}"#,
        r#"{"errors":[{"code":"DENIED"}]}"#,
        r#"{"type":"error","error":{"message":"gone"}}"#,
        r#"{"detail":"Authentication credentials were not provided."}"#,
    ];
    for text in blank.iter().chain(&errors) {
        sandbox.write("in/team/apps.yaml", text);
        for command in ["apply", "diff --against base"] {
            let run = sandbox.json(&format!("{command} -f in --prune apps")).exits(2);
            assert_eq!(run.rules("error"), ["prune/incomplete-input"], "{text}");
        }
        let warnings = sandbox.json("validate -f in").exits(0).rules("warning");
        assert_eq!(warnings == ["input/incomplete"], errors.contains(text), "{text}");
    }
    assert_eq!(stored(&sandbox), BOTH);
    sandbox.run("apply -f in --prune apps --allow prune/incomplete-input:one").exits(2);
    sandbox.run("apply -f in --prune apps --allow prune/incomplete-input:two").exits(0);
}

#[test]
fn real_side_files_stay_quiet() {
    let sandbox = applied();
    for (name, text) in [
        ("values.yaml", ""),
        ("values-prod.yaml", "message: Not Found"),
        ("values/two.yaml", "{}"),
        ("renovate.json", "{}"),
        ("app/config.json", "{}"),
        ("two.yaml", "replicas: 3\nimage: {tag: v1}"),
        ("ct.yaml", "remote: origin\ntarget-branch: main"),
        ("prod.yaml", "description: Cluster for failed jobs\ncluster name: prod\nusage: production"),
        ("limits.yaml", "warning: '80'\ncritical: '90'"),
        ("slack.yaml", "message: The sync has failed\nslack: {color: red}"),
        ("other.yaml", "# apiVersion: argoproj.io/v1alpha1\n# kind: Application\n# metadata: {name: other}"),
    ] {
        sandbox.write(&format!("in/{name}"), text);
    }
    let run = sandbox.shell("rm -r in/team").json("apply -f in --prune all").exits(0);
    assert_eq!((run.changes(), run.findings_beside_unseen()), (vec!["delete Application two".to_owned()], vec![]));
}

#[test]
fn a_file_that_is_commented_out_or_moved_into_a_chart_guards_its_objects() {
    for script in [
        "sed 's/^/# /' base/team/two.json > in/team/two.json",
        "mv in/team in/templates; echo 'name: c' > in/Chart.yaml",
    ] {
        let run = applied().shell(script).json("apply -f in --prune apps").exits(2);
        assert_eq!(run.findings("prune/incomplete-input")[0]["object"]["name"], json!("two"), "{script}");
    }
}

#[test]
fn a_submodule_that_is_not_checked_out_stops_a_prune() {
    let sandbox = applied();
    sandbox.shell(
        "mv in/team team; (cd team; git init -q; git add .; git commit -qm a)
         (cd in; git init -q; git submodule -q add ../team team; git add .; git commit -qm a)
         git clone -q in clone; mkdir archive; git -C in archive HEAD | tar -x -C archive
         git clone -q in copied; rmdir copied/team",
    );
    sandbox.run("diff -f in --prune apps").exits(0);
    for checkout in ["clone", "archive", "copied"] {
        let run = sandbox.json(&format!("apply -f {checkout} --prune apps")).exits(2);
        assert_eq!(run.rules("error"), ["prune/incomplete-input"]);
        run.says(&format!("{checkout}/team is a submodule that is not checked out"));
    }
    assert_eq!(sandbox.json("validate -f clone").rules("warning"), ["input/incomplete"]);
    sandbox.shell("git -C clone submodule -q update --init").run("diff -f clone --prune apps").exits(0);
}

#[test]
fn a_sparse_checkout_stops_a_prune_only_if_it_lacks_manifests() {
    let sandbox = applied();
    sandbox.write("in/docs/page.md", "").write("other/three.json", app("three").to_string());
    sandbox.shell("git init -q; git add in other; git commit -qm a; git sparse-checkout set in/docs");
    let run = sandbox.json("apply -f in --prune apps").exits(2).says("in/team/two.json");
    assert_eq!(run.rules("error"), ["prune/incomplete-input"]);
    Run::of(sandbox.command("apply -f in --prune apps").env("PATH", "")).exits(2).says("`git` cannot be run");

    sandbox.shell("git sparse-checkout set in/team; rm in/one.json").run("apply -f in --prune apps").exits(0);
    assert_eq!(stored(&sandbox), ["Application two"]);
}

#[test]
fn an_error_message_or_a_dead_link_counts_whatever_its_name() {
    for script in [
        "echo '404: Not Found' > in/config.yaml",
        "echo 'Error: no such chart' > in/values-app.yaml",
        "ln -s gone in/v1.2",
    ] {
        let run = applied().shell("rm -r in/team").shell(script).json("apply -f in --prune apps").exits(2);
        assert_eq!(run.rules("error"), ["prune/incomplete-input"], "{script}");
    }
}

#[test]
fn an_emptied_resource_of_a_kustomization_stops_a_prune() {
    let sandbox = applied();
    sandbox
        .write("in/kustomization.yaml", "resources: [one.json, team]")
        .write("in/team/kustomization.yaml", "resources: [two.json]");
    // Like kustomize, it prints nothing for an empty resource.
    sandbox.script("bin/kustomize", "cat in/one.json in/team/two.json");
    let sandbox = sandbox.on_path("bin");
    sandbox.run("diff -k in --prune apps").exits(0);
    let run = sandbox.write("in/team/two.json", "").json("apply -k in --prune apps").exits(2);
    assert_eq!(run.says("in/team/two.json is empty").rules("error"), ["prune/incomplete-input"]);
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
fn a_source_that_went_missing_prunes_nothing() {
    let sandbox = holding(&[app("a"), app("b")]);
    sandbox.write_json("in/a.json", &[app("a")]).write("empty/README.md", "");
    assert_eq!(sandbox.json("apply -f in -f empty --prune apps").exits(2).rules("error"), ["prune/empty-input"]);
    sandbox.run_with_stdin("apply -f in -f - --prune apps", "").exits(2).says("<stdin> contains no objects");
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
