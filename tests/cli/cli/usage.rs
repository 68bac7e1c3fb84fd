//! Choosing a target, exit codes, colour and the output streams.

use std::process::Stdio;

use crate::support::*;

fn with_input(variables: &[(&str, &str)]) -> Sandbox {
    let sandbox = variables.iter().fold(Sandbox::new(), |sandbox, (name, value)| sandbox.env(name, value));
    sandbox.write_json("in.json", &[app("a")]);
    sandbox
}

#[test]
fn a_lost_setting_never_falls_back_to_local() {
    let server = ("AKUITY_SERVER_URL", "http://127.0.0.1:1");
    let cases: [(&[(&str, &str)], &str); 9] = [
        (&[("CI", "true")], "apply"),
        (&[("CI", "true")], "diff"),
        (&[("ARGOPLAN_TARGET", "")], "apply"),
        (&[server, ("AKUITY_API_KEY_ID", "")], "apply"),
        (&[("AKUITY_SERVER_URL", "")], "apply"),
        (&[server], "argocd apply"),
        (&[], "apply --kubeconfig config"),
        (&[], "apply --target local:"),
        (&[], "apply --target locl"),
    ];
    for (variables, command) in cases {
        let sandbox = with_input(variables);
        let run = sandbox.json(&format!("{command} -f in.json")).exits(2);
        assert_eq!(run.rules("error").len(), 1, "{command}");
        assert!(!sandbox.path(".argoplan").exists(), "{command}");
    }
}

#[test]
fn ci_needs_no_target_to_compare_files_or_use_a_named_store() {
    let sandbox = with_input(&[("CI", "true"), ("AKUITY_API_KEY_ID", ""), ("KUBECONFIG", "missing")]);
    sandbox.run("validate -f in.json").exits(0);
    sandbox.run("validate -f in.json --target kube").exits(0);
    sandbox.run("diff -f in.json --against in.json").exits(0);
    sandbox.run("argocd apply -f in.json --target local --no-color").exits(0);
}

#[test]
fn json_is_one_object_whatever_goes_wrong() {
    let sandbox = with_input(&[]);
    for line in [
        "diff --no-such-flag",
        "validate",
        "validate -f missing",
        "explain nothing",
        "validate -f in.json --allow nothing",
        "export a --name b",
    ] {
        let finding = &sandbox.json(line).exits(2).list("diagnostics")[0];
        for key in ["rule", "severity", "message", "file", "line", "column", "object", "field", "help"] {
            assert!(finding.get(key).is_some(), "{line}: no {key}");
        }
    }
    assert_eq!(sandbox.json("diff -f missing --target locl").exits(2).list("changes"), [] as [Value; 0]);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let has_colour = |variables: &[(&str, &str)], flags: &str| {
        with_input(variables).run(&format!("diff -f in.json {flags}")).text().contains('\x1b')
    };
    assert!(!has_colour(&[], ""));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")], ""));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1")], "--no-color"));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")], ""));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = with_input(&[]);
    for line in ["render -f in.json", "render -f in.json -o json", "explain", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(sandbox.command(line).stdout(writer).stderr(Stdio::piped())).exits(2);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn every_fixed_rule_is_explained() {
    let families = [
        ("input", "duplicate unsupported-kind"),
        ("schema", "unknown-field"),
        ("cel", "compile"),
        (
            "platform",
            "resource operation params no-binding orphan-binding name policy-count policy-size total-size unsupported-version",
        ),
        ("admission", "denied warned undetermined locked"),
        (
            "hazard",
            "blocks-status blocks-finalizer null-on-delete blocks-delete unguarded-field unknown-field no-visible-effect",
        ),
        ("project", "source destination resource resource-namespace missing no-effect denial-widens cluster-rbac"),
        ("prune", "cascade empty-input project-in-use cluster-in-use unseen"),
        ("wave", "not-awaited"),
        ("sync", "gave-up"),
        (
            "rbac",
            "cluster-admin wildcard writes-rbac reads-secrets tenant-cluster-role no-service-account aggregation-miss unwatchable",
        ),
    ];
    let sandbox = Sandbox::new();
    for (family, names) in families {
        for name in names.split(' ') {
            sandbox.run(&format!("explain {family}/{name}")).exits(0).says("Why: ").says("Fix: ");
        }
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Sandbox::new().run(&format!("completions {shell}")).exits(0).says("validate").says("prune");
    }
}
