//! What a pull request cannot make Kustomize do.

use super::*;

/// Its `kustomize` only leaves the file `built` behind, with its arguments and its environment.
fn with_recorder(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_files(files);
    let record = sandbox.path("built").display().to_string();
    sandbox.script("bin/kustomize", &format!("test $1 = version || {{ echo \"$@\"; env; }} > {record}"));
    let directory = sandbox.path("bin").display().to_string();
    sandbox.on_path(&directory)
}

fn config(kind: &str, rest: &str) -> String {
    format!("{{apiVersion: builtin, kind: {kind}, metadata: {{name: a}}, {rest}}}")
}

#[test]
fn no_field_reads_outside_the_repository() {
    let inline = |kind: &str, rest: &str| format!("transformers: ['{}']", config(kind, rest));
    let kustomizations = [
        "resources: [PATH]",
        "ReSoUrCeſ: [PATH]",
        "<<: {bases: [PATH]}",
        "components: [PATH]",
        "crds: [PATH]",
        "configurations: [PATH]",
        "openapi: {path: PATH}",
        "patches: [{path: PATH}]",
        "patchesJson6902: [{Path: PATH}]",
        "patchesStrategicMerge: [PATH]",
        "replacements: [{path: PATH}]",
        "configMapGenerator: [{name: a, files: [key=PATH]}]",
        "configMapGenerator: [{name: a, env: PATH}]",
        "secretGenerator: [{name: a, envs: [PATH]}]",
        "generators: [PATH]",
        "validators: [PATH]",
        "transformers: [config.yaml]",
        "transformers: [configs]",
        "{helmGlobals: {chartHome: PATH}, helmCharts: [{name: web}]}",
        "helmCharts: [{name: web, valuesFile: PATH}]",
        "helmCharts: [{name: web, additionalValuesFiles: [PATH]}]",
        "helmChartInflationGenerator: [{chartName: web, values: PATH}]",
        &inline("PatchStrategicMergeTransformer", "paths: [PATH]"),
        &inline("ValueAddTransformer", "targetFilePath: PATH"),
        &inline("SecretGenerator", "FILES: [PATH]"),
        &inline("HelmChartInflationGenerator", "name: web, chartHome: PATH"),
    ];
    let sandbox = with_recorder(&[("app/configs/kustomization.yaml", "resources: [config.yaml]")]);
    sandbox.write("outside.yaml", map("outside"));
    write_chart(&sandbox, "repo/app/charts/web");
    for path in ["../../outside.yaml", &sandbox.path("outside.yaml").display().to_string()] {
        let config = config("PatchTransformer", &format!("path: {path}"));
        sandbox.write("repo/app/config.yaml", &config).write("repo/app/configs/config.yaml", &config);
        for kustomization in kustomizations {
            sandbox.write("repo/app/kustomization.yaml", kustomization.replace("PATH", path));
            render(&sandbox, UNRESTRICTED).fails_with("is outside the repository");
            assert!(!sandbox.path("built").exists(), "{kustomization}");
        }
    }
}

#[test]
fn what_could_run_a_program_or_hide_a_path_is_unseen() {
    let function = "apiVersion: example.com/v1\nkind: Maker\nmetadata:\n  name: a\n  annotations:\n    \
        config.kubernetes.io/function: 'exec: {path: ./make}'";
    let sandbox = with_recorder(&[
        ("app/function.yaml", function),
        ("app/a,b.yaml", "{}"),
        ("app/patched/kustomization.yaml", "patches: [{patch: '[]', target: {name: a}}]"),
    ]);
    write_chart(&sandbox, "repo/app/charts/web");
    for (kustomization, options, reason) in [
        ("generators: [function.yaml]", "--enable-alpha-plugins --enable-exec", "runs no plugins"),
        ("transformers: [patched]", "", "changes the config"),
        ("resources: []", "-o out.yaml", "`-o`"),
        ("resources: ['file:///srv/other.git']", "", "not one that argoplan fetches"),
        ("resources: ['https://git.example.com/shop.git/app?ref=--help']", "", "not one that argoplan fetches"),
        ("helmCharts: [{name: web}]", "--enable-helm --helm-command ./make", "other than Helm"),
        ("helmCharts: [{name: web, releaseName: --post-renderer=./make}]", UNRESTRICTED, "starts with `-`"),
        ("helmCharts: [{name: web, additionalValuesFiles: ['a,b.yaml']}]", UNRESTRICTED, "comma"),
        ("{patches: [{patch: a}], Patches: [{path: b}]}", "", "written twice"),
    ] {
        sandbox.write("repo/app/kustomization.yaml", kustomization);
        let said = unseen(&render(&sandbox, options));
        assert!(said.contains(reason) && !sandbox.path("built").exists(), "{kustomization}: {said}");
    }
    sandbox.write("repo/app/kustomization.yaml", "generators: [function.yaml]");
    render(&sandbox, "").fails_with("does not enable plugins");
    assert!(unseen(&committed(&sandbox, json!({}))("validate -o json")).contains("runs no plugins"));
    sandbox.write("repo/app/kustomization.yaml", "resources: []");
    for options in [json!({"images": ["--help"]}), json!({"components": ["-x"]}), json!({"commonLabels": {"-x": "a"}})]
    {
        assert!(unseen(&render_with(&sandbox, "", json!({"kustomize": options}), None)).contains("starts with `-`"));
    }
    assert!(!sandbox.path("built").exists());
}

#[test]
fn kustomize_gets_no_variable_and_no_option_that_it_does_not_need() {
    let sandbox = with_recorder(&[(KUSTOMIZATION, "resources: []")]).env("DEPLOY_TOKEN", "hunter2");
    sandbox.script("repo/own", "exit 1");
    let settings = json!({
        "kustomize.buildOptions": "--enable-alpha-plugins --enable-exec --network --mount a --enable-helm",
        "kustomize.path.v5": sandbox.path("repo/own"),
    });
    items(&render_with(&sandbox, "", json!({"kustomize": {"version": "v5"}}), Some(settings)));
    let recorded = sandbox.read("built");
    assert!(recorded.starts_with("build repo/app\n") && !recorded.contains("hunter2"), "{recorded}");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_error_is_one_line_without_secrets_or_temporary_paths() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  a: hunter2\n";
    let sandbox = with_files(&[
        ("app/secret.yaml", secret),
        ("app/nameless.yaml", &secret.replace("metadata: {name: db}\n", "")),
        ("app/broken.yaml", &secret.replace("hunter2", "*hunter2")),
        ("app/part/kustomization.yaml", "kind: Component\nsecretGenerator: [{name: a, literals: [hunter2]}]"),
    ]);
    write_chart(&sandbox, "repo/app/charts/web");
    sandbox.write("repo/app/charts/web/templates/fail.yaml", "{{ fail (print \"bad \" .Values.password) }}");
    let patched =
        |patch: &str| format!("resources: [secret.yaml]\npatches: [{{target: {{name: db}}, patch: '{patch}'}}]");
    for kustomization in [
        "resources: [nameless.yaml]",
        "resources: [broken.yaml]",
        "components: [part]",
        "secretGenerator: [{name: a, literals: [hunter2]}]",
        "secretGenerator: [{name: a, literals: [a=hunter2, a=hunter2]}]",
        "secretGenerator: [{name: a, files: [a=hunter2]}]",
        "secretGenerator: [{name: a, literals: [a=hunter2], envs: [none.env]}]",
        "kind: Kustomization\nsecretGenerator: [{name: a, literals: [a=hunter2}]",
        "secretGenerator: [{name: db, behavior: merge, literals: [a=hunter2]}]",
        "patchesStrategicMerge: ['a: hunter2']",
        "patchesStrategicMerge: [\"a: hunter2\\nb: [\"]",
        "helmCharts: [{name: web, valuesInline: {password: hunter2}}]",
        "helmCharts: [{name: web, valuesMerge: other, valuesInline: {a: hunter2}}]",
        &patched("a: [hunter2"),
        &patched("[{op: add, path: /a, value: hunter2}]"),
        &patched("- {op: add, path: /a/b/c, value: hunter2}"),
        "configMapGenerator: [{name: db, behavior: merge, literals: [a=hunter2]}]",
        "transformers: [\"{apiVersion: builtin, kind: PatchJson6902Transformer, metadata: {name: a}, target: {name: db}, jsonOp: '[hunter2'}\"]",
        &patched("- {op: test, path: /stringData/a, value: hunter2-}"),
        &patched("{kind: Secret, metadata: {name: db}, stringData: [hunter2]}"),
    ] {
        sandbox.write("repo/app/kustomization.yaml", kustomization);
        let run = render(&sandbox, UNRESTRICTED).never_says("hunter2").never_says("argoplan-");
        let message = failure(&run)["message"].as_str().unwrap().to_owned();
        assert!(!message.contains('\n'), "{message}");
        sandbox.run(&format!("validate --target kube -f in.json --repo {URL}=repo")).exits(1).never_says("hunter2");
    }
    assert!(sandbox.tree(".cache").iter().all(|(_, content)| !content.contains("hunter2")));
}
