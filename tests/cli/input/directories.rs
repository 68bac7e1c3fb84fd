//! Which files are read.

use crate::support::*;

/// The names of the objects that `render` prints.
#[track_caller]
fn rendered(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    sandbox.json(&format!("render {arguments}")).exits(0).item_names()
}

#[test]
fn a_directory_is_read_recursively_less_hidden_and_excluded_entries() {
    let sandbox = Sandbox::new();
    for (path, name) in [
        ("in/a.yaml", "a"),
        ("in/deep/er/b.yml", "b"),
        ("in/odd [name] é.YAML", "c"),
        ("in/old/d.yaml", "d"),
        ("in/.hidden/e.yaml", "e"),
        ("in/.f.yaml", "f"),
        ("in/g.yaml.bak", "g"),
    ] {
        sandbox.write(path, project_yaml(name));
    }
    assert_eq!(rendered(&sandbox, "-f in"), ["a", "b", "c", "d"]);
    assert_eq!(rendered(&sandbox, "-f in -f ./in/a.yaml -f in/deep/../old"), ["a", "b", "c", "d"]);
    assert_eq!(rendered(&sandbox, "-f in/.hidden -f in/g.yaml.bak"), ["e", "g"]);
    for pattern in ["old", "old/", "old/**", "in/old", "./in/old/*", "d.yaml", "**/old/*.yaml"] {
        assert_eq!(rendered(&sandbox, &format!("-f in --exclude {pattern}")), ["a", "b", "c"], "{pattern}");
    }
    assert_eq!(rendered(&sandbox, "-f in --exclude *.yml"), ["a", "c", "d"]);
}

#[test]
fn a_wrong_path_cannot_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("apps/notes.txt", "");
    sandbox.run("validate -f aps").exits(2).says("input/io").says("did you mean apps?");
    sandbox.run("validate -f apps --exclude [").exits(2).says("--exclude");
    assert_eq!(sandbox.json("validate -f apps").rules("warning"), ["input/empty"]);
}

#[test]
fn links_are_followed_once() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.yaml", project_yaml("a"))
        .write("elsewhere/b.yaml", project_yaml("b"))
        .write("c.yaml", project_yaml("c"));
    for (target, link) in
        [("../elsewhere", "x"), ("../elsewhere", "y"), (".", "loop"), ("..", "up"), ("a.yaml", "z.yaml")]
    {
        symlink(target, sandbox.path("in").join(link)).unwrap();
    }
    assert_eq!(rendered(&sandbox, "-f in"), ["a", "b"]);
    // Some file systems take only UTF-8 names.
    if std::fs::write(sandbox.path("in").join(std::ffi::OsStr::from_bytes(b"\xff.yaml")), project_yaml("d")).is_ok() {
        assert_eq!(rendered(&sandbox, "-f in"), ["a", "b", "d"]);
    }
    symlink("self.yaml", sandbox.path("in/self.yaml")).unwrap();
    symlink("absent.yaml", sandbox.path("in/gone.yaml")).unwrap();
    symlink("absent", sandbox.path("in/team")).unwrap();
    let run = sandbox.json("validate -f in").exits(2);
    assert_eq!((run.findings("input/io").len(), run.findings("input/dead-link").len()), (2, 1));
}

#[test]
fn side_files_are_skipped_and_counted() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/chart/application.yaml", project_yaml("a"))
        .write("in/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
        .write("in/chart/templates/a.yaml", "{{- range .Values.apps }}\nkind: Application\n{{- end }}\n")
        .write("in/chart/values.yaml", "kind: DaemonSet\non: 1\non: 2\n")
        .write("in/prod-values.yaml", "name: {{ .name }}-a\n")
        .write("in/kind.yaml", "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes: []\n")
        .write("in/patch.json", r#"[{"op": "remove", "path": "/spec"}]"#)
        .write("in/empty.yaml", "# nothing yet\n");
    let run = sandbox.run("validate -f in --deny warnings").exits(0);
    run.says("1 object in 1 file (7 non-manifest files skipped)");
    sandbox.run("validate -f in/chart/values.yaml").exits(1).says("input/malformed");
    sandbox.write("in/b.yaml", "not: [valid\n").run("validate -f in").exits(1).says("yaml/syntax");
}

#[test]
fn a_kustomization_that_changes_nothing_is_a_side_file() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/a.yaml", project_yaml("a"))
        .write("in/kustomization.yaml", "namespace: argocd\nresources: [a.yaml]\n");
    sandbox.run("validate -f in --deny warnings").exits(0).says("1 non-manifest file");
    sandbox.write("in/off.yaml", project_yaml("retired"));
    assert_eq!(sandbox.json("validate -f in").rules("warning"), ["input/unlisted"]);
}

#[test]
fn a_kustomization_that_changes_its_resources_stops_an_apply() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.yaml", project_yaml("a")).write("base/b.yaml", project_yaml("b"));
    for rest in ["namePrefix: x-", "namespace: other", "bases: [../base]", "bases: ['https://example.com/a.yaml']"] {
        sandbox.write("in/kustomization.yaml", format!("resources: [a.yaml]\n{rest}\n"));
        assert_eq!(sandbox.json("validate -f in").exits(0).findings("input/kustomization").len(), 1, "{rest}");
        sandbox.run("apply --target local -f in").exits(2).says("-k in");
    }
    sandbox.write("in/patch.yaml", project_yaml("a"));
    sandbox.write("in/kustomization.yaml", "resources: [a.yaml]\npatches: [{path: patch.yaml}]\n");
    assert_eq!(sandbox.json("validate -f in").exits(0).rules("warning"), ["input/kustomization"]);
}

#[test]
fn k_reads_what_kustomize_or_kubectl_prints() {
    let sandbox = Sandbox::new().env("PATH", "bin");
    sandbox.write("overlay/kustomization.yaml", "");
    sandbox.run("render -k overlay").exits(2).says("neither was found");
    sandbox.script("bin/kubectl", &format!("echo \"{}\"", project_yaml("$1")));
    assert_eq!(rendered(&sandbox, "-k overlay"), ["kustomize"]);
    sandbox.script("bin/kustomize", &format!("echo \"{}\"", project_yaml("$1")));
    assert_eq!(rendered(&sandbox, "-k overlay"), ["build"]);
    sandbox.script("bin/kustomize", "echo 'no such base' >&2; exit 1");
    sandbox.run("render -k overlay").exits(2).says("no such base");
    sandbox.script("bin/kustomize", r#"echo 'in {"stringData":{"a":"hunter2"}}' >&2; exit 1"#);
    sandbox.run("render -k overlay").exits(2).never_says("hunter2");
}

#[test]
fn a_tests_fixture_is_skipped_only_among_tests() {
    let sandbox = Sandbox::new();
    let test = "apiVersion: argoplan/v1\nkind: PolicyTest\nmetadata: {name: t}\nspec:\n  cases:\n  \
        - {name: a, operation: UPDATE, oldObjectFile: ../real.yaml, objectFile: new.yaml, expect: {allowed: true}}\n";
    sandbox
        .write("in/real.yaml", project_yaml("real"))
        .write("in/tests/new.yaml", project_yaml("new"))
        .write("in/tests/t.yaml", test);
    assert_eq!(rendered(&sandbox, "-f in"), ["real", "t"]);
}
