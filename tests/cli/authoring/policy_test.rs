//! `argoplan test`.

use crate::support::*;

fn case(object: Value, expect: Value) -> Value {
    json!({"name": "a <case>", "object": object, "expect": expect})
}

fn test(pair: &PolicyPair, cases: &[Value], format: &str) -> Run {
    given(&pair.and(&[policy_test("suite", cases)])).run(&format!("test -f in.json -o {format}"))
}

#[test]
fn the_sample_of_the_format_passes_and_names_its_untested_validation() {
    let line = format!("test -f {}", repository("testdata/formats/policy-test-v1.yaml"));
    Sandbox::new()
        .run(&line)
        .exits(0)
        .says("4 cases passed")
        .says("validations[2]: only admins delete")
        .never_says("validations[0]");
}

#[test]
fn a_failure_shows_the_deciding_sub_expression() {
    let off = app_at("a", "v1").self_healing().with("spec syncPolicy automated selfHeal", false);
    test(&PolicyPair::self_heal(), &[case(off, json!({"allowed": true}))], "text")
        .exits(1)
        .says("`object.spec.syncPolicy.automated.selfHeal` is false");
}

#[test]
fn an_unexpected_pass_says_why_the_policy_was_silent() {
    let denied = [case(app_at("a", "v1").self_healing(), json!({"allowed": false}))];
    test(&PolicyPair::self_heal(), &denied, "text").exits(1).says("is satisfied");
    test(&PolicyPair::self_heal().when("false"), &denied, "text").exits(1).says("match condition `when` is false");
    test(&PolicyPair::new("a", "DELETE", "false"), &denied, "text").exits(1).says("resource rules do not match CREATE");
}

#[test]
fn policy_and_message_must_fit_one_denial() {
    let manifests = |expect| {
        PolicyPair::new("other", "CREATE", "false")
            .and(&PolicyPair::self_heal().and(&[policy_test("suite", &[case(app_at("a", "v1"), expect)])]))
    };
    let run = |expect| run_on("test", &manifests(expect));
    let passing = run(json!({"allowed": false, "policy": "self-heal", "message": "by self-heal"})).exits(0);
    assert!(passing.list("cases")[0]["message"].as_str().unwrap().ends_with("refused by self-heal"));
    run(json!({"allowed": false, "policy": "self-heal", "message": "by other"})).exits(1);
    run(json!({"allowed": false, "policy": "self-haal"})).exits(1).says("did you mean `self-heal`?");
}

#[test]
fn a_suite_can_name_its_policies() {
    let run = |policy: &str| {
        let suite = policy_test("suite", &[case(app_at("a", "v1").self_healing(), json!({"allowed": true}))])
            .with("spec policies", json!([policy]));
        run_on("test", &PolicyPair::new("other", "CREATE", "false").and(&PolicyPair::self_heal().and(&[suite])))
    };
    run("self-heal").exits(0);
    run("other").exits(1);
    run("self-haal").exits(2).says("did you mean `self-heal`?");
}

#[test]
fn an_invalid_object_does_not_count_as_refused_by_the_policy() {
    let invalid = app_at("a", "v1").with("spec projekt", "a");
    let cases = [case(invalid, json!({"allowed": false, "policy": "self-heal"}))];
    test(&PolicyPair::self_heal(), &cases, "text").exits(1).says(r#"unknown field "spec.projekt""#);
}

#[test]
fn an_undetermined_case_never_passes() {
    let asks = PolicyPair::new("a", "CREATE", "authorizer.requestResource.check('sync').allowed()");
    let cases = [true, false].map(|allowed| case(app_at("a", "v1"), json!({"allowed": allowed})));
    for answer in test(&asks, &cases, "json").exits(1).list("cases") {
        assert_eq!([&answer["passed"], &answer["allowed"]], [&json!(false), &Value::Null]);
    }
}

#[test]
fn an_undetermined_warning_is_not_no_warning() {
    let asks = PolicyPair::new("a", "CREATE", "authorizer.requestResource.check('sync').allowed()")
        .bound("validationActions", json!(["Warn"]));
    test(&asks, &[case(app_at("a", "v1"), json!({"allowed": true}))], "text").exits(0);
    test(&asks, &[case(app_at("a", "v1"), json!({"allowed": true, "warnings": []}))], "text").exits(1).says("offline");
}

#[test]
fn a_pass_that_no_policy_earned_is_a_warning() {
    let alone = [policy_test("suite", &[case(app_at("a", "v1"), json!({"allowed": true}))])];
    assert_eq!(run_on("test", &alone).exits(0).rules("warning"), ["test/proves-nothing"]);
    run_on("test --deny warnings", &alone).exits(1);

    let invalid = app_at("a", "v1").self_healing().with("spec projekt", "a");
    let warnings =
        |expect| test(&PolicyPair::self_heal(), &[case(invalid.clone(), expect)], "json").exits(0).rules("warning");
    assert_eq!(warnings(json!({"allowed": false})), ["test/proves-nothing"]);
    assert_eq!(warnings(json!({"allowed": false, "message": "unknown field"})), [""; 0]);
}

#[test]
fn what_cannot_be_run_is_an_error() {
    let allowed = json!({"allowed": true});
    assert_eq!(test(&PolicyPair::self_heal(), &[], "json").exits(2).rules("error"), ["test/no-cases"]);
    assert_eq!(run_on("test", &PolicyPair::self_heal().and(&[])).exits(2).rules("error"), ["test/no-cases"]);
    let broken = PolicyPair::new("a", "CREATE", "nope");
    test(&broken, &[case(app_at("a", "v1"), allowed.clone())], "json --allow cel/compile").exits(2);
    let unusable = [
        json!({"name": "a", "operation": "UPDATE", "object": app_at("a", "v1"), "expect": allowed}),
        json!({"name": "a", "operation": "UPDATE", "object": app_at("a", "v1"), "oldObject": app_at("b", "v1"), "expect": allowed}),
        json!({"name": "a", "objectFile": "absent.yaml", "expect": allowed}),
        json!({"name": "a", "object": {"kind": "Application"}, "expect": allowed}),
    ];
    assert_eq!(test(&PolicyPair::self_heal(), &unusable, "json").exits(2).rules("error"), ["test/invalid"; 4]);
}

#[test]
fn junit_counts_failures_and_errors() {
    let cases = [true, false].map(|allowed| case(app_at("a", "v1"), json!({"allowed": allowed})));
    test(&PolicyPair::self_heal(), &cases, "junit")
        .exits(1)
        .says(r#"<testsuite name="suite" tests="2" skipped="0" errors="0" failures="1">"#)
        .says(r#"<testcase name="a &lt;case&gt;" classname="suite""#)
        .says(r#"<failure message="expected the request to be allowed, but the request is denied">"#);
    test(&PolicyPair::self_heal(), &[], "junit").exits(2).says(r#"tests="1" skipped="0" failures="0" errors="1""#);
}

#[test]
fn junit_keeps_a_newline_in_an_attribute_and_the_text_after_an_escape() {
    let cases = [case(app_at("a", "v1"), json!({"allowed": false, "policy": "one\ntwo\u{1b}[1m"}))];
    test(&PolicyPair::self_heal(), &cases, "junit").exits(1).says("one&#10;two [1m");
}

#[test]
fn a_denial_that_is_only_an_error_proves_nothing() {
    let typo = PolicyPair::new("a", "CREATE", "object.spec.projekt != 'default'");
    test(&typo, &[case(app_at("a", "v1"), json!({"allowed": false}))], "json --deny warnings")
        .exits(1)
        .says("an expression fails");
}

#[test]
fn a_kind_needs_its_crd_and_a_workloads_unknown_field_is_dropped_with_a_warning() {
    let pair = PolicyPair::new("sized", "CREATE", "!has(object.spec.colour)").over("widgets");
    let widget = manifest("example.com/v1", "Widget", "one", json!({"colour": "red"}));
    let suite = policy_test("suite", &[case(widget, json!({"allowed": true}))]);
    run_on("test", &pair.and(std::slice::from_ref(&suite))).exits(2).says("add the kind's CRD to the input");

    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object"}}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
    let definition = crd("example.com", "Widget", "Namespaced").with("spec versions", versions);
    assert_eq!(run_on("test", &pair.and(&[definition, suite])).exits(0).rules("warning"), ["workload/unknown-field"]);
}

#[test]
fn a_case_that_passes_for_want_of_parameters_gets_a_warning() {
    for (action, allowed) in [("Deny", false), ("Allow", true)] {
        let pair = PolicyPair::new("a", "CREATE", "params.data.open == 'yes'").with_params("ConfigMap", action);
        test(&pair, &[case(app("a"), json!({"allowed": allowed}))], "text").exits(0).says("finds no parameters");
    }
}

#[test]
fn a_cases_labels_replace_those_of_the_inputs_namespace() {
    let pair = PolicyPair::new("a", "CREATE", "!('frozen' in namespaceObject.metadata.labels)");
    let namespace = object("v1", "Namespace", "argocd").with("metadata labels frozen", "yes");
    let thawed = case(app("a"), json!({"allowed": true})).with("namespaceLabels env", "dev");
    let suite = policy_test("suite", &[case(app("a"), json!({"allowed": false})), thawed]);
    run_on("test", &pair.and(&[namespace, suite])).exits(0);
}

#[test]
fn a_suite_that_names_its_policies_runs_only_those_mutations() {
    let suite = |names: &[&str], allowed| {
        policy_test(&names.join("."), &[case(app("a"), json!({"allowed": allowed}))])
            .with("spec policies", json!(names))
    };
    let suites = [suite(&["need-team"], false), suite(&["need-team", "add-team"], true)];
    run_on("test", &PolicyPair::add_team("CREATE", "'shop'").and(&PolicyPair::need_team().and(&suites))).exits(0);
}
