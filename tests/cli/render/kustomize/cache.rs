//! No edit gets a stale answer, and nothing else starts a build.

use super::*;

#[test]
#[ignore = "needs helm and kustomize"]
fn an_edit_of_any_input_shows() {
    let patch = |key: &str| map("base") + &format!("data: {{{key}: {key}-1}}");
    let kustomization = "resources: [../base, link.yaml]\ncomponents: [../part]\npatches: [{path: patch.yaml}]
configMapGenerator: [{name: generated, envs: [a.env]}]\ntransformers: [config.yaml]\nhelmCharts: [{name: web}]";
    let sandbox = with_files(&[
        (KUSTOMIZATION, kustomization),
        ("base/kustomization.yaml", "resources: [map.yaml]"),
        ("base/map.yaml", &patch("base")),
        ("part/kustomization.yaml", "kind: Component\ncommonAnnotations: {a: part-1}"),
        ("app/patch.yaml", &patch("patch")),
        ("app/a.env", "A=env-1"),
        ("app/config.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: other.yaml}"),
        ("app/other.yaml", &patch("other")),
        ("app/first.yaml", &map("target-1")),
        ("app/second.yaml", &map("relinked")),
    ]);
    write_chart(&sandbox, "repo/app/charts/web");
    sandbox.shell("ln -s first.yaml repo/app/link.yaml");
    for (file, word) in [
        ("base/map.yaml", "base"),
        ("part/kustomization.yaml", "part"),
        ("app/patch.yaml", "patch"),
        ("app/a.env", "env"),
        ("app/other.yaml", "other"),
        ("app/first.yaml", "target"),
        ("app/charts/web/values.yaml", "chart"),
    ] {
        let (file, old, new) = (format!("repo/{file}"), format!("{word}-1"), format!("{word}-2"));
        render(&sandbox, UNRESTRICTED).says(&old);
        sandbox.write(&file, sandbox.read(&file).replace(&old, &new));
        render(&sandbox, UNRESTRICTED).says(&new).never_says(&old);
    }
    sandbox.shell("ln -sf second.yaml repo/app/link.yaml");
    render(&sandbox, UNRESTRICTED).says("relinked");
    sandbox.write("repo/app/charts/web/templates/new.yaml", map("new-template"));
    render(&sandbox, UNRESTRICTED).says("new-template");
    render(&sandbox, "--enable-helm --enable-managedby-label").says("app.kubernetes.io/managed-by");
    render_with(&sandbox, "", json!({"kustomize": {"nameSuffix": "-x"}}), with_options(UNRESTRICTED))
        .says("relinked-x");
    render(&sandbox, "").fails_with("--enable-helm");
    sandbox.write("repo/base/Kustomization", "resources: []");
    render(&sandbox, UNRESTRICTED).fails_with("more than one kustomization file");
}

#[test]
fn only_an_input_or_another_version_of_the_tool_starts_a_build() {
    let sandbox = with_files(&[(KUSTOMIZATION, "resources: []")]);
    let (log, directory) = (sandbox.path("log").display().to_string(), sandbox.path("bin").display().to_string());
    let build = format!("echo >> {log}; printf '{}'", map("v1"));
    sandbox.script("bin/kustomize", &format!("if test $1 = version; then echo v1; else {build}; fi"));
    let script = sandbox.read("bin/kustomize");
    let sandbox = sandbox.on_path(&directory);
    assert_eq!(names(&items(&render_with(&sandbox, "", json!({}), None))), ["v1"]);
    sandbox.write("repo/app/unlisted.yaml", map("unlisted"));
    assert_eq!(names(&items(&render(&sandbox, UNRESTRICTED))), ["v1"]);
    assert_eq!(sandbox.read("log").lines().count(), 1);
    sandbox.write("bin/kustomize", script.replace("echo v1", "echo v2").replace("name: v1", "name: v2"));
    assert_eq!(names(&items(&render(&sandbox, UNRESTRICTED))), ["v2"]);
}
