//! The verdicts on the writes of a plan.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::policies::{Pair, SELF_HEAL, SPEC_CHANGED, healing, instance, manual, on, subjects, validate};

fn set(generator: Value, template: &Value) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "fleet"},
        "spec": {"generators": [generator], "template": {"metadata": template["metadata"], "spec": template["spec"]}},
    })
}

fn listing(names: &[&str]) -> Value {
    json!({"list": {"elements": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()}})
}

#[test]
fn every_failing_validation_of_every_policy_is_reported() {
    let both = json!([{"expression": "false", "message": "first"}, {"expression": "1 > 2", "message": "second"}]);
    let manifests =
        Pair::new("two", "CREATE", "").with("validations", both).and(&Pair::self_heal().and(&[manual("a", "v1")]));
    let run = validate(&manifests).exits(1).says("first").says("second").says("refused by self-heal");
    assert_eq!(subjects(&run, "admission/denied"), ["a", "a", "a"]);
}

#[test]
fn a_denial_points_at_the_field_and_shows_its_value() {
    let pinned = Pair::new(
        "pinned",
        "CREATE",
        "!has(object.spec.source) || object.spec.source.?targetRevision.orValue('') != 'HEAD'",
    );
    validate(&pinned.and(&[manual("a", "HEAD")])).exits(1).says(r#"\"HEAD\""#);
    let project = Pair::new("project", "CREATE", "size(object.metadata.name) < 9 && object.spec.project != 'default'");
    assert_eq!(validate(&project.and(&[manual("a", "v1")])).findings("admission/denied")[0]["field"], "spec.project");
}

#[test]
fn an_update_sees_the_live_object() {
    let forward =
        Pair::new("forward", "UPDATE", "object.spec.source.targetRevision > oldObject.spec.source.targetRevision");
    let sandbox = instance(&forward.and(&[manual("a", "v2")]));
    on(&sandbox, "diff --target local", &[manual("a", "v3")]).exits(1);
    on(&sandbox, "diff --target local", &[manual("a", "v1")]).exits(2).says("refused by forward");
}

#[test]
fn an_object_that_is_sent_back_to_spare_it_is_an_update() {
    let sandbox = instance(&[manual("legacy", "v1"), healing("old", "v1")]);
    let strict = Pair::new("self-heal", "CREATE UPDATE", SELF_HEAL).and(&[manual("legacy", "v1")]);
    on(&sandbox, "diff --target local --prune apps", &strict).exits(2).says("spares Application argocd/legacy");
    on(&sandbox, "diff --target local --prune apps", &Pair::self_heal().and(&[manual("legacy", "v1")])).exits(1);
}

#[test]
fn the_store_enforces_its_policies_whatever_is_allowed() {
    let sandbox = instance(&Pair::self_heal().and(&[]));
    on(&sandbox, "apply --target local --allow admission/denied", &[manual("a", "v1")]).exits(2).says(
        r#"applications.argoproj.io \"a\" is forbidden: ValidatingAdmissionPolicy 'self-heal' with binding 'self-heal' denied request: refused by self-heal"#,
    );
}

#[test]
fn only_a_new_refusal_locks() {
    let sandbox = Sandbox::new();
    let objects = [manual("legacy", "v1"), healing("fine", "v1")];
    let against = |base: &[Value], change: &[Value]| {
        sandbox.write_json("base.json", base);
        subjects(&on(&sandbox, "validate --against base.json", change).exits(0), "admission/locked")
    };
    let narrow = Pair::new("self-heal", "CREATE", SELF_HEAL).and(&objects);
    let wide = Pair::self_heal().and(&objects);
    let reworded = Pair::self_heal().with("validations", json!([{"expression": SELF_HEAL}])).and(&objects);
    assert_eq!(against(&objects, &wide), ["legacy"]);
    assert_eq!(against(&narrow, &wide), ["legacy"]);
    assert_eq!(against(&objects, &narrow), [""; 0]);
    assert_eq!(against(&wide, &reworded), [""; 0]);
}

#[test]
fn hundreds_of_locked_objects_fit_on_a_screen() {
    let sandbox = instance(&(0..300).map(|index| manual(&format!("app-{index}"), "v1")).collect::<Vec<_>>());
    assert_eq!(
        on(&sandbox, "diff --target local", &Pair::self_heal().and(&[])).findings("admission/locked").len(),
        300
    );
    let text = sandbox.run("diff --target local -f input.json").says("locks 300 existing objects").stdout;
    assert!(text.lines().count() < 90, "{text}");
}

#[test]
fn generated_applications_are_reported_against_their_set() {
    let run = validate(&Pair::self_heal().and(&[set(listing(&["a", "b"]), &manual("{{name}}", "v1"))])).exits(1);
    assert_eq!(subjects(&run.says("generated Application argocd/b"), "admission/denied"), ["fleet", "fleet"]);
    validate(&Pair::self_heal().and(&[set(listing(&["a", "b"]), &healing("{{name}}", "v1"))])).exits(0);
}

#[test]
fn a_set_that_stops_generating_an_application_deletes_it() {
    let keep = Pair::new("keep", "DELETE", "oldObject.metadata.name != 'b'");
    let sandbox = instance(&keep.and(&[set(listing(&["a", "b"]), &manual("{{name}}", "v1"))]));
    let diff = |names| {
        on(&sandbox, "diff --target local --allow prune/cascade", &[set(listing(names), &manual("{{name}}", "v1"))])
    };
    diff(&["b"]).exits(1);
    diff(&["a"]).exits(2).says("the deletion of the generated Application argocd/b");
}

#[test]
fn a_template_is_judged_as_far_as_it_has_no_tags() {
    let git = json!({"git": {"repoURL": "https://git.example.com/deploy.git", "revision": "v1", "directories": [{"path": "*"}]}});
    let unexpanded = [set(git, &manual("{{path.basename}}", "v1"))];
    assert_eq!(subjects(&validate(&Pair::self_heal().and(&unexpanded)).exits(1), "admission/denied"), ["fleet"]);
    let by_name = Pair::new("names", "CREATE", "object.metadata.name.startsWith('team-')");
    assert_eq!(subjects(&validate(&by_name.and(&unexpanded)).exits(0), "admission/undetermined"), ["fleet"]);
}

#[test]
fn what_only_the_control_plane_knows_is_undetermined() {
    let unknown = [
        Pair::new("a", "CREATE", "authorizer.requestResource.check('sync').allowed()"),
        Pair::new("a", "CREATE", "'admins' in request.userInfo.groups"),
        Pair::new("a", "CREATE", "object.spec.destination.map(key, key)[0] == 'server'"),
        Pair::new("a", "CREATE", "false").when("request.userInfo.username != 'robot'"),
        Pair::new("a", "CREATE", "namespaceObject.metadata.labels['tier'] == 'gold'"),
        Pair::new("a", "CREATE", "false")
            .bound("matchResources", json!({"namespaceSelector": {"matchLabels": {"tier": "gold"}}})),
        Pair::new("a", "CREATE", "params.data.open == 'yes'")
            .with("paramKind", json!({"apiVersion": "v1", "kind": "ConfigMap"}))
            .bound("paramRef", json!({"name": "limits", "parameterNotFoundAction": "Allow"})),
    ];
    for pair in unknown {
        let run = on(&Sandbox::new(), "validate --target kube", &pair.and(&[manual("a", "v1")])).exits(0);
        assert_eq!(run.rules("warning"), ["admission/undetermined"], "{}", pair.policy);
    }
}

#[test]
fn an_unknown_that_does_not_matter_is_not_reported() {
    let by_name = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "elsewhere"}}});
    let decided = [
        Pair::new("a", "CREATE", "'admins' in request.userInfo.groups || object.spec.project == 'default'"),
        Pair::new("a", "CREATE", "true").when("request.userInfo.username != 'robot'"),
        Pair::new("a", "CREATE", "namespaceObject.metadata.name == 'argocd'"),
        Pair::new("a", "CREATE", "false").bound("matchResources", by_name),
    ];
    for pair in decided {
        validate(&pair.and(&[manual("a", "v1")])).exits(0).never_says("admission/");
    }
}

#[test]
fn a_namespace_among_the_files_gives_its_labels() {
    let gold = Pair::new("a", "CREATE", "false")
        .bound("matchResources", json!({"namespaceSelector": {"matchLabels": {"tier": "gold"}}}));
    let run = |tier: &str| {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "argocd", "labels": {"tier": tier}}});
        on(&Sandbox::new(), "validate --target kube", &gold.and(&[manual("a", "v1"), namespace]))
    };
    run("gold").exits(1).says("admission/denied");
    run("tin").exits(0).never_says("admission/");
}

#[test]
fn a_secret_decides_and_is_not_shown() {
    let validation = json!([{
        "expression": "object.spec.source.repoURL.contains('hunter2') == false",
        "messageExpression": "string(object.spec.source.repoURL.upperAscii().replace('://', ''))",
    }]);
    let mut application = manual("a", "v1");
    application["spec"]["source"]["repoURL"] = json!("https://bot:my-hunter2-token@git.example.com/deploy.git");
    let leaky = Pair::new("a", "CREATE", "").with("validations", validation.clone()).when(SPEC_CHANGED);
    validate(&leaky.and(&[application.clone()])).exits(1).never_says("-token").never_says("-TOKEN");

    let mut always = validation;
    always[0]["expression"] = json!("object.spec.source.repoURL.substring(8) == ''");
    validate(&leaky.with("validations", always).and(&[application]))
        .exits(1)
        .says("REDACTED")
        .never_says("-token")
        .never_says("-TOKEN");
}

#[test]
fn on_a_cluster_a_policy_may_match_any_kind() {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "repo", "labels": {"argocd.argoproj.io/secret-type": "repository"}},
        "stringData": {"url": "https://git.example.com/deploy.git", "password": "short"},
    });
    let long = Pair::new("long", "CREATE", "size(object.data.password) > 8")
        .matching("apiGroups", json!([""]))
        .matching("apiVersions", json!(["v1"]))
        .matching("resources", json!(["secrets"]));
    let run = on(&Sandbox::new(), "validate --target kube", &long.and(&[secret])).exits(1).never_says("c2hvcnQ");
    assert_eq!(subjects(&run, "admission/denied"), ["repo"]);
}

#[test]
fn a_template_that_passes_by_its_tag_is_not_known_to_pass() {
    let requests = json!({"pullRequest": {"github": {"owner": "acme", "repo": "shop"}}});
    let unexpanded = [set(requests, &manual("web", "{{branch}}"))];
    let undetermined = |expression| {
        subjects(&validate(&Pair::new("a", "CREATE", expression).and(&unexpanded)).exits(0), "admission/undetermined")
    };
    assert_eq!(undetermined("object.spec.source.targetRevision != 'main'"), ["fleet"]);
    assert_eq!(undetermined("object.spec.project == 'default'"), [""; 0]);
}

#[test]
fn an_object_that_is_spared_or_only_relabelled_is_still_locked() {
    let sandbox = instance(&[manual("spared", "v1"), manual("relabelled", "v1"), manual("gone", "v1")]);
    let mut relabelled = manual("relabelled", "v1");
    relabelled["metadata"]["labels"] = json!({"team": "shop"});
    let run =
        on(&sandbox, "diff --target local --prune all", &Pair::self_heal().and(&[manual("spared", "v1"), relabelled]));
    assert_eq!(subjects(&run.exits(1), "admission/locked"), ["relabelled", "spared"]);
}

#[test]
fn a_prune_that_a_policy_would_leave_in_deletion_is_warned_of() {
    let mut finalized = manual("old", "v1");
    finalized["metadata"]["finalizers"] = json!(["example.com/cleanup"]);
    let every_update = Pair::new("a", "UPDATE", SELF_HEAL);
    let run =
        on(&instance(&every_update.and(&[finalized])), "diff --target local --prune apps", &every_update.and(&[]));
    assert_eq!(subjects(&run.says("will stay in deletion"), "admission/locked"), ["old"]);
}
