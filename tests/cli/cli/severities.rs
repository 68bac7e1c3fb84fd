//! `--allow`, `--deny`, the `argoplan/allow` annotation, and what else sets the severity of a finding.

use crate::support::*;

#[test]
fn severities_follow_allow_and_deny() {
    let sandbox = given(&[argocd_cm(json!({"url": "https://cd.example.com"}))]);
    let cases = [
        ("", "warning", 0),
        ("--allow platform/ignored", "note", 0),
        ("--deny platform/*", "error", 1),
        ("--deny warnings", "error", 1),
        ("--deny warnings --allow platform/*", "note", 0),
        ("--deny platform/* --allow platform/ignored", "note", 0),
        ("--allow platform/* --deny platform/ignored", "error", 1),
    ];
    for (flags, severity, code) in cases {
        let run = sandbox.json(&format!("validate -f in.json {flags}")).exits(code);
        assert_eq!(run.findings("platform/ignored")[0]["severity"], severity, "{flags}");
    }
    sandbox.run("validate -f in.json --allow prune/cascad").exits(2).says("did you mean `prune/cascade`?");
}

#[test]
fn the_annotation_silences_advice_for_one_object_but_no_refusal() {
    let resting = |name: &str| cluster(name).with("spec data maintenanceMode", true);
    let sandbox = Sandbox::new();
    let refused = app("forbidden").allowing("admission/denied");
    sandbox.write_json(
        "in.json",
        &[resting("one").allowing("wave/*, platform/ignored"), resting("two"), refused, policy("p"), binding("p", "p")],
    );
    let run = sandbox.json("validate -f in.json").exits(1);
    let ignored = run.findings("platform/ignored");
    assert_eq!((ignored.len(), &ignored[0]["object"]["name"]), (1, &json!("two")));
    assert_eq!(run.rules("error"), ["admission/denied"]);
    assert_eq!(run.findings("input/allow-annotation").len(), 1);
}

#[test]
fn an_old_problem_in_an_untouched_object_only_warns() {
    let typo = app("old").with("spec prunee", true);
    let sandbox = Sandbox::new();
    sandbox.write_json("base.json", std::slice::from_ref(&typo)).write_json("same.json", &[typo.clone(), app("new")]);
    sandbox.write_json("edited.json", &[typo.with("spec source path", "elsewhere")]);
    let run = sandbox.json("validate -f same.json --against base.json").exits(0);
    assert_eq!(run.findings("schema/unknown-field")[0]["severity"], "warning");
    sandbox.run("validate -f same.json").exits(1);
    sandbox.run("validate -f edited.json --against base.json").exits(1);
}
