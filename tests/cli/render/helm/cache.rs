//! No edit gets a stale answer, and the cache gives no secret away.

use super::*;

#[test]
#[ignore = "needs helm and kustomize"]
fn no_edit_gets_a_stale_answer() {
    let sandbox = checkout(r#"{{ print (toJson .Values) (.Files.Get "note.txt") | quote }}"#);
    sandbox
        .write("repo/db/Chart.yaml", metadata("db", "1.0.0"))
        .write("repo/one.txt", "")
        .write("repo/two.txt", "relinked");
    sandbox.write("repo/env/a.yaml", "a: first").shell("ln -s ../one.txt repo/app/note.txt");
    depend_on(&sandbox, "1.x", "file://../db");
    let source = local(json!({"valueFiles": ["/env/*.yaml"]}));
    assert!(texts(&render(&sandbox, "", &source)).contains("first"));
    let edits = [
        ("app/values.yaml", "b: default".to_owned(), "default"),
        ("env/a.yaml", "a: edited".to_owned(), "edited"),
        ("env/b.yaml", "c: matched".to_owned(), "matched"),
        ("one.txt", "target".to_owned(), "target"),
        ("db/templates/cm.yaml", config_map("dependency"), "dependency"),
        ("app/charts/extra/Chart.yaml", metadata("extra", "1.0.0"), "extra"),
        ("app/charts/extra/templates/cm.yaml", config_map("subchart"), "subchart"),
        ("app/.argocd-source.yaml", "helm: {parameters: [{name: d, value: overridden}]}".to_owned(), "overridden"),
        ("app/templates/new.yaml", config_map("template"), "template"),
    ];
    for (file, content, word) in edits {
        sandbox.write(&format!("repo/{file}"), content);
        assert!(texts(&render(&sandbox, "", &source)).contains(word), "{file}");
    }
    sandbox.shell(
        "ln -sf ../two.txt repo/app/note.txt; rm repo/app/.argocd-source.yaml; echo new.yaml > repo/app/.helmignore",
    );
    let text = texts(&render(&sandbox, "", &source));
    assert!(text.contains("relinked") && !text.contains("overridden") && !text.contains("template"), "{text}");
    let with_parameter = local(json!({"valueFiles": ["/env/*.yaml"], "parameters": [{"name": "e", "value": "set"}]}));
    assert!(texts(&render(&sandbox, "", &with_parameter)).contains(r#""e":"set""#));
}

#[test]
fn helm_runs_again_only_in_another_version() {
    let sandbox = checkout("unused");
    let directory = sandbox.path("bin").display().to_string();
    let sandbox = sandbox.on_path(&directory);
    let run_with = |version: &str, text: &str| {
        let output =
            format!("echo '{{kind: ConfigMap, apiVersion: v1, metadata: {{name: a}}, data: {{text: {text}}}}}'");
        sandbox.script("bin/helm", &format!("if [ $1 = version ]; then echo {version}; else echo '# a'; {output}; fi"));
        texts(&render(&sandbox, "", &local(json!(null))))
    };
    assert_eq!([run_with("v3", "one"), run_with("v3", "two"), run_with("v4", "three")], ["one", "one", "three"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_among_many_files_still_reads_them() {
    let sandbox = checkout("{{ tpl .Values.text . | quote }}");
    for index in 0..300 {
        sandbox.write(&format!("repo/app/other/{index}.txt"), format!("file {index}"));
    }
    let text = |text: &str| texts(&render(&sandbox, "", &local(json!({"valuesObject": {"text": text}}))));
    assert_eq!([text("plain"), text(r#"{{ .Files.Get "other/7.txt" }}"#)], ["plain", "file 7"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn neither_an_error_nor_the_cache_shows_a_secret() {
    let secret = "tr0ub4dor-and-3";
    let sandbox = checkout(r#"{{ fail (print "cannot use " .Values.db.password) }}"#);
    sandbox.write("repo/app/secret.yaml", format!("db:\n  password: {secret}\n")).write("repo/app/secret.txt", secret);
    let ways = [
        json!({"valueFiles": ["secret.yaml"]}),
        json!({"valuesObject": {"db": {"password": secret}}}),
        json!({"parameters": [{"name": "db.password", "value": secret}]}),
        json!({"fileParameters": [{"name": "db.password", "path": "secret.txt"}]}),
    ];
    for helm in ways {
        fails(render(&sandbox, "", &local(helm)), "cannot use __REDACTED__").never_says(secret);
    }
    sandbox.write("repo/app/values.schema.json", r#"{"properties": {"dsn": {"pattern": "^x"}}}"#);
    sandbox.write("repo/app/values.yaml", format!("dsn: {secret}"));
    fails(render(&sandbox, "", &local(json!(null))), "dsn").never_says(secret);
    let cache = sandbox.tree(".cache");
    assert!(cache.len() >= 4 && cache.iter().all(|(_, content)| !content.contains(secret)));
}
