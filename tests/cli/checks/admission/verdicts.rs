//! Which writes of a plan a policy denies, warns of, or cannot be evaluated for.

use crate::support::*;

#[test]
fn every_failing_validation_of_every_policy_is_reported() {
    let both = json!([{"expression": "false", "message": "first"}, {"expression": "1 > 2", "message": "second"}]);
    let manifests = PolicyPair::new("two", "CREATE", "")
        .with("validations", both)
        .and(&PolicyPair::self_heal().and(&[app_at("a", "v1")]));
    let run = validate(&manifests).exits(1).says("first").says("second").says("refused by self-heal");
    assert_eq!(run.flagged_by("admission/denied"), ["a", "a", "a"]);
}

#[test]
fn a_denial_points_at_the_field_and_shows_its_value() {
    let pinned = PolicyPair::new(
        "pinned",
        "CREATE",
        "!has(object.spec.source) || object.spec.source.?targetRevision.orValue('') != 'HEAD'",
    );
    validate(&pinned.and(&[app_at("a", "HEAD")])).exits(1).says(r#"\"HEAD\""#);
    let project =
        PolicyPair::new("project", "CREATE", "size(object.metadata.name) < 9 && object.spec.project != 'default'");
    assert_eq!(validate(&project.and(&[app_at("a", "v1")])).findings("admission/denied")[0]["field"], "spec.project");
}

#[test]
fn an_update_sees_the_live_object() {
    let forward = PolicyPair::new(
        "forward",
        "UPDATE",
        "object.spec.source.targetRevision > oldObject.spec.source.targetRevision",
    );
    let sandbox = holding(&forward.and(&[app_at("a", "v2")]));
    sandbox.on("diff --target local", &[app_at("a", "v3")]).exits(1);
    sandbox.on("diff --target local", &[app_at("a", "v1")]).exits(2).says("refused by forward");
}

#[test]
fn an_object_that_a_prune_must_resend_is_judged_as_an_update() {
    let sandbox = holding(&[app_at("legacy", "v1"), app_at("old", "v1").self_healing()]);
    let strict = PolicyPair::new("self-heal", "CREATE UPDATE", SELF_HEAL).and(&[app_at("legacy", "v1")]);
    sandbox
        .on("diff --target local --prune apps", &strict)
        .exits(2)
        .says("keeps Application argocd/legacy from being pruned");
    sandbox.on("diff --target local --prune apps", &PolicyPair::self_heal().and(&[app_at("legacy", "v1")])).exits(1);
}

#[test]
fn the_store_enforces_its_policies_whatever_is_allowed() {
    let sandbox = holding(&PolicyPair::self_heal().and(&[]));
    sandbox.on("apply --target local --allow admission/denied", &[app_at("a", "v1")]).exits(2).says(
        r#"applications.argoproj.io \"a\" is forbidden: ValidatingAdmissionPolicy 'self-heal' with binding 'self-heal' denied request: refused by self-heal"#,
    );
}

#[test]
fn only_a_new_refusal_locks() {
    let sandbox = Sandbox::new();
    let objects = [app_at("legacy", "v1"), app_at("fine", "v1").self_healing()];
    let against = |base: &[Value], change: &[Value]| {
        sandbox.write_json("base.json", base);
        sandbox.on("validate --against base.json", change).exits(0).flagged_by("admission/locked")
    };
    let narrow = PolicyPair::new("self-heal", "CREATE", SELF_HEAL).and(&objects);
    let wide = PolicyPair::self_heal().and(&objects);
    let reworded = PolicyPair::self_heal().with("validations", json!([{"expression": SELF_HEAL}])).and(&objects);
    assert_eq!(against(&objects, &wide), ["legacy"]);
    assert_eq!(against(&narrow, &wide), ["legacy"]);
    assert_eq!(against(&objects, &narrow), [""; 0]);
    assert_eq!(against(&wide, &reworded), [""; 0]);
}

#[test]
fn hundreds_of_locked_objects_fit_on_a_screen() {
    let sandbox = holding(&(0..300).map(|index| app_at(&format!("app-{index}"), "v1")).collect::<Vec<_>>());
    assert_eq!(
        sandbox.on("diff --target local", &PolicyPair::self_heal().and(&[])).findings("admission/locked").len(),
        300
    );
    let text = sandbox.run("diff --target local -f in.json").says("will deny updates to 300 existing objects").stdout;
    assert!(text.lines().count() < 90, "{text}");
}

#[test]
fn generated_applications_are_reported_against_their_set() {
    let run = validate(&PolicyPair::self_heal().and(&[app_set_of(
        "fleet",
        list_generator("name", &["a", "b"]),
        &app_at("{{name}}", "v1"),
    )]))
    .exits(1);
    assert_eq!(run.says("generated Application argocd/b").flagged_by("admission/denied"), ["fleet", "fleet"]);
    validate(&PolicyPair::self_heal().and(&[app_set_of(
        "fleet",
        list_generator("name", &["a", "b"]),
        &app_at("{{name}}", "v1").self_healing(),
    )]))
    .exits(0);
}

#[test]
fn a_set_that_stops_generating_an_application_deletes_it() {
    let keep = PolicyPair::new("keep", "DELETE", "oldObject.metadata.name != 'b'");
    let sandbox =
        holding(&keep.and(&[app_set_of("fleet", list_generator("name", &["a", "b"]), &app_at("{{name}}", "v1"))]));
    let diff = |names| {
        sandbox.on(
            "diff --target local --allow prune/cascade",
            &[app_set_of("fleet", list_generator("name", names), &app_at("{{name}}", "v1"))],
        )
    };
    diff(&["b"]).exits(1);
    diff(&["a"]).exits(2).says("the deletion of the generated Application argocd/b");
}

#[test]
fn the_fields_of_a_template_without_parameters_are_judged() {
    let git = json!({"git": {"repoURL": "https://git.example.com/deploy.git", "revision": "v1", "directories": [{"path": "*"}]}});
    let unexpanded = [app_set_of("fleet", git, &app_at("{{path.basename}}", "v1"))];
    assert_eq!(validate(&PolicyPair::self_heal().and(&unexpanded)).exits(1).flagged_by("admission/denied"), ["fleet"]);
    let by_name = PolicyPair::new("names", "CREATE", "object.metadata.name.startsWith('team-')");
    assert_eq!(validate(&by_name.and(&unexpanded)).exits(0).flagged_by("admission/undetermined"), ["fleet"]);
}

#[test]
fn what_only_the_control_plane_knows_is_undetermined() {
    let unknown = [
        PolicyPair::new("a", "CREATE", "authorizer.requestResource.check('sync').allowed()"),
        PolicyPair::new("a", "CREATE", "'admins' in request.userInfo.groups"),
        PolicyPair::new("a", "CREATE", "object.spec.destination.map(key, key)[0] == 'server'"),
        PolicyPair::new("a", "CREATE", "false").when("request.userInfo.username != 'robot'"),
        PolicyPair::new("a", "CREATE", "namespaceObject.metadata.labels['tier'] == 'gold'"),
        PolicyPair::new("a", "CREATE", "false")
            .bound("matchResources", json!({"namespaceSelector": {"matchLabels": {"tier": "gold"}}})),
        PolicyPair::new("a", "CREATE", "params.data.open == 'yes'")
            .with("paramKind", json!({"apiVersion": "v1", "kind": "ConfigMap"}))
            .bound("paramRef", json!({"name": "limits", "parameterNotFoundAction": "Allow"})),
    ];
    for pair in unknown {
        let run = validate_kube(&pair.and(&[app_at("a", "v1")])).exits(0);
        assert_eq!(run.rules("warning"), ["admission/undetermined"], "{}", pair.policy);
    }
}

#[test]
fn an_unknown_that_does_not_matter_is_not_reported() {
    let by_name = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "elsewhere"}}});
    let decided = [
        PolicyPair::new("a", "CREATE", "'admins' in request.userInfo.groups || object.spec.project == 'default'"),
        PolicyPair::new("a", "CREATE", "true").when("request.userInfo.username != 'robot'"),
        PolicyPair::new("a", "CREATE", "namespaceObject.metadata.name == 'argocd'"),
        PolicyPair::new("a", "CREATE", "false").bound("matchResources", by_name),
    ];
    for pair in decided {
        validate(&pair.and(&[app_at("a", "v1")])).exits(0).never_says("admission/");
    }
}

#[test]
fn a_namespace_among_the_files_gives_its_labels() {
    let gold = PolicyPair::new("a", "CREATE", "false")
        .bound("matchResources", json!({"namespaceSelector": {"matchLabels": {"tier": "gold"}}}));
    let run = |tier: &str| {
        let namespace = object("v1", "Namespace", "argocd").with("metadata labels tier", tier);
        validate_kube(&gold.and(&[app_at("a", "v1"), namespace]))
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
    let application =
        app_at("a", "v1").with("spec source repoURL", "https://bot:my-hunter2-token@git.example.com/deploy.git");
    let leaky = PolicyPair::new("a", "CREATE", "").with("validations", validation.clone()).when(SPEC_CHANGED);
    validate(&leaky.and(std::slice::from_ref(&application))).exits(1).never_says("-token").never_says("-TOKEN");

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
    let secret = repository_secret("repo", "short").with("stringData url", "https://git.example.com/deploy.git");
    let long = PolicyPair::new("long", "CREATE", "size(object.data.password) > 8")
        .matching("apiGroups", json!([""]))
        .matching("apiVersions", json!(["v1"]))
        .matching("resources", json!(["secrets"]));
    let run = validate_kube(&long.and(&[secret])).exits(1).never_says("c2hvcnQ");
    assert_eq!(run.flagged_by("admission/denied"), ["repo"]);
}

#[test]
fn a_verdict_that_depends_on_a_template_parameter_is_undetermined() {
    let requests = pull_request_generator("shop");
    let unexpanded = [app_set_of("fleet", requests, &app_at("web", "{{branch}}"))];
    let undetermined = |expression| {
        validate(&PolicyPair::new("a", "CREATE", expression).and(&unexpanded))
            .exits(0)
            .flagged_by("admission/undetermined")
    };
    assert_eq!(undetermined("object.spec.source.targetRevision != 'main'"), ["fleet"]);
    assert_eq!(undetermined("object.spec.project == 'default'"), [""; 0]);
}

#[test]
fn an_object_that_is_spared_or_only_relabelled_is_still_locked() {
    let sandbox = holding(&[app_at("spared", "v1"), app_at("relabelled", "v1"), app_at("gone", "v1")]);
    let relabelled = app_at("relabelled", "v1").with("metadata labels", json!({"team": "shop"}));
    let run = sandbox
        .on("diff --target local --prune all", &PolicyPair::self_heal().and(&[app_at("spared", "v1"), relabelled]));
    assert_eq!(run.exits(1).flagged_by("admission/locked"), ["relabelled", "spared"]);
}

#[test]
fn a_prune_that_a_policy_would_leave_in_deletion_is_warned_of() {
    let finalized = app_at("old", "v1").with("metadata finalizers", json!(["example.com/cleanup"]));
    let every_update = PolicyPair::new("a", "UPDATE", SELF_HEAL);
    let run = holding(&every_update.and(&[finalized])).on("diff --target local --prune apps", &every_update.and(&[]));
    assert_eq!(run.says("will be stuck in deletion").flagged_by("admission/locked"), ["old"]);
}
