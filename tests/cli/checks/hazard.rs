//! Policies that would block Argo CD or fail at run time, and correct policies that look like them.

use rayon::prelude::*;

use crate::support::*;

const WRITES: &str = "CREATE UPDATE";
const ALL: &str = "CREATE UPDATE DELETE";
const NOT_DEFAULT: &str = "object.spec.project != 'default'";

fn checking(operations: &str, expression: &str) -> PolicyPair {
    PolicyPair::new("a", operations, expression)
}

fn only_on_prod(pair: PolicyPair) -> PolicyPair {
    pair.bound("matchResources", json!({"objectSelector": {"matchLabels": {"env": "prod"}}}))
}

fn variable(name: &str, expression: &str) -> Value {
    json!([{"name": name, "expression": expression}])
}

fn validations(expressions: &[&str]) -> Value {
    expressions.iter().map(|expression| json!({"expression": expression})).collect()
}

#[track_caller]
fn warns(pair: &PolicyPair, rules: &str) {
    let expected: Vec<String> = rules.split_whitespace().map(|rule| format!("hazard/{rule}")).collect();
    let run = validate(&pair.and(&[])).exits(0);
    assert_eq!(run.rules("warning"), expected, "{}\n{}", pair.policy["spec"], run.text());
}

#[test]
fn correct_policies_get_no_warning() {
    let sources =
        "has(object.spec.sources) ? object.spec.sources : has(object.spec.source) ? [object.spec.source] : []";
    let sets = |pair: PolicyPair| pair.matching("resources", json!(["applicationsets"]));
    let correct = [
        PolicyPair::self_heal(),
        checking("CREATE", NOT_DEFAULT),
        checking(WRITES, NOT_DEFAULT).when("request.operation == 'CREATE' || object.spec != oldObject.spec"),
        checking(WRITES, NOT_DEFAULT).when("!request.userInfo.username.startsWith('system:serviceaccount:')"),
        checking(WRITES, NOT_DEFAULT)
            .when("request.userInfo.username != 'system:serviceaccount:cd:cd-application-controller'"),
        checking(WRITES, "oldObject != null && object.spec == oldObject.spec || object.spec.project != 'default'"),
        checking(
            WRITES,
            "oldObject != null && oldObject.spec.project == 'default' || object.spec.project != 'default'",
        ),
        checking("UPDATE", "object.spec.project == oldObject.spec.project"),
        checking(ALL, "object == null || object.spec.project != 'default'").when(SPEC_CHANGED),
        checking("CREATE", "object.spec.?syncPolicy.?automated.?prune.orValue(false) == true"),
        checking("CREATE", "has(object.metadata.labels) && ['team', 'env'].all(key, key in object.metadata.labels)"),
        checking("CREATE", "'team' in object.metadata.?labels.orValue({})"),
        checking("CREATE", "object.spec.source.repoURL.startsWith('https://')").when("has(object.spec.source)"),
        checking("CREATE", "variables.sources.all(s, s.repoURL.startsWith('https://'))")
            .with("variables", variable("sources", sources)),
        checking(
            "CREATE",
            "!has(object.spec.sources) || object.spec.sources.all(s, has(s.targetRevision) && s.targetRevision != 'HEAD')",
        ),
        checking("CREATE", "!('Replace=true' in object.spec.?syncPolicy.?syncOptions.orValue([]))"),
        checking(
            "CREATE",
            "!has(object.spec.syncPolicy) || !has(object.spec.syncPolicy.syncOptions) || !('Replace=true' in object.spec.syncPolicy.syncOptions)",
        ),
        checking("CREATE", "object.spec.?source.?helm.?valuesObject.?image.?tag.orValue('') != 'latest'"),
        checking("CREATE", "").with(
            "validations",
            validations(&["has(object.spec.destination.namespace)", "object.spec.destination.namespace != 'default'"]),
        ),
        only_on_prod(checking(
            "CREATE",
            "object.metadata.labels.env == 'prod' && object.spec.project.startsWith('prod-')",
        )),
        only_on_prod(checking("DELETE", "false")),
        checking("DELETE", "oldObject.metadata.?annotations[?'example.com/protected'].orValue('') != 'true'"),
        checking("DELETE", "'admins' in request.userInfo.groups")
            .when("!('system:serviceaccounts' in request.userInfo.groups)"),
        sets(checking(WRITES, "!object.spec.template.spec.project.contains('{{')")),
        checking(
            "CREATE",
            "(object.kind == 'Application' ? object.spec : object.spec.template.spec).project != 'default'",
        )
        .matching("resources", json!(["applications", "applicationsets"])),
    ];
    correct.iter().for_each(|pair| warns(pair, ""));
}

#[test]
fn a_rule_on_every_update_blocks_argo_cd() {
    let blocking = [
        checking(WRITES, SELF_HEAL),
        checking("UPDATE", "!object.spec.project.matches('^tmp[0-9]+$')"),
        only_on_prod(checking(WRITES, NOT_DEFAULT)),
        checking(WRITES, NOT_DEFAULT).matching("resourceNames", json!(["root"])),
        checking(WRITES, SELF_HEAL).when("object.spec.project == 'shop' && object.metadata.name.startsWith('prod-')"),
        checking(WRITES, NOT_DEFAULT).when("request.userInfo.username != 'admin'"),
        checking("UPDATE", "'admins' in request.userInfo.groups"),
    ];
    blocking.iter().for_each(|pair| warns(pair, "blocks-finalizer blocks-status"));
    // An Application has no status subresource, so a change of status raises its generation.
    warns(
        &checking("UPDATE", NOT_DEFAULT).when("object.metadata.generation != oldObject.metadata.generation"),
        "blocks-status",
    );
    warns(&checking(WRITES, NOT_DEFAULT).when("!has(object.metadata.deletionTimestamp)"), "blocks-status");
    warns(&checking("UPDATE", NOT_DEFAULT).when("object.?status == oldObject.?status"), "blocks-finalizer");
    warns(
        &checking("UPDATE", "!has(oldObject.metadata.finalizers) || has(object.metadata.finalizers)"),
        "blocks-finalizer",
    );
    warns(
        &checking(WRITES, NOT_DEFAULT)
            .bound("matchResources", json!({"resourceRules": [resource_rule("CREATE", "applications")]})),
        "",
    );
}

#[test]
fn a_null_object_is_told_from_a_missing_field() {
    warns(&checking("DELETE", NOT_DEFAULT), "null-on-delete");
    warns(
        &checking("DELETE", "variables.spec.project != 'a'").with("variables", variable("spec", "object.spec")),
        "null-on-delete",
    );
    warns(
        &checking(ALL, "object == null || object.spec.project != 'a'").when("object.spec != oldObject.spec"),
        "null-on-create null-on-delete",
    );
    warns(&checking(WRITES, "object.spec.project == oldObject.spec.project"), "null-on-create");
    warns(&checking("DELETE", "oldObject.spec.destination.namespace.size() >= 0"), "unguarded-field");
}

#[test]
fn refusing_ordinary_deletes_warns_and_protecting_marked_objects_is_a_note() {
    warns(&checking("DELETE", "false"), "blocks-delete");
    warns(&checking("DELETE", "oldObject.spec.project != 'prod'"), "blocks-delete");
    warns(&checking("DELETE", "'example.com/may-go' in oldObject.metadata.?annotations.orValue({})"), "blocks-delete");
    let marked = checking("DELETE", "oldObject.metadata.?labels.?protected.orValue('') != 'true'");
    assert_eq!(validate(&marked.and(&[])).rules("note"), ["hazard/blocks-delete"]);
}

#[test]
fn optional_fields_need_a_guard() {
    let unguarded = [
        "object.spec.syncPolicy.automated.selfHeal == true",
        "has(object.spec.syncPolicy.automated)",
        "has(object.spec.syncPolicy) && object.spec.syncPolicy.automated.prune",
        "object.spec.project != 'prod' || object.spec.destination.namespace != 'default'",
        "object.metadata.labels['team'] != ''",
        "!has(object.spec.sources) || object.spec.sources.all(s, s.targetRevision != 'HEAD')",
        "request.subResource != 'status'",
    ];
    for expression in unguarded {
        warns(&checking("CREATE", expression), "unguarded-field");
        warns(&checking("CREATE", "true").when(expression), "unguarded-field");
        warns(
            &checking("CREATE", "variables.ok == true").with("variables", variable("ok", expression)),
            "unguarded-field",
        );
        let ignoring = checking("CREATE", expression).with("failurePolicy", json!("Ignore"));
        assert_eq!(validate(&ignoring.and(&[])).rules("note"), ["hazard/ignored-error"]);
    }
    warns(
        &checking("UPDATE", "!has(object.spec.source) || object.spec.source.repoURL == oldObject.spec.source.repoURL"),
        "unguarded-field",
    );
    warns(&checking("CREATE", "true").when("namespaceObject.metadata.name == 'argocd'"), "unguarded-field");
}

#[test]
fn field_paths_are_checked_everywhere() {
    let misspelt = [
        "object.spec.projekt != 'default'",
        "!has(object.spec.syncpolicy)",
        "object.spec.?source.?repoUrl.orValue('') != ''",
        "!has(object.spec.sources) || object.spec.sources.all(s, has(s.revision))",
        "!has(object.spec.selfHeal)",
        "!has(object.metadata.lables)",
    ];
    for expression in misspelt {
        warns(&checking("CREATE", expression), "unknown-field");
        warns(&checking("CREATE", "true").when(expression), "unknown-field");
        warns(
            &checking("CREATE", "variables.ok == true").with("variables", variable("ok", expression)),
            "unknown-field",
        );
    }
    validate(&checking("CREATE", "!has(object.spec.selfHeal)").and(&[]))
        .says("did you mean `spec.syncPolicy.automated.selfHeal`?");
}

#[test]
fn each_patch_removes_its_finding() {
    let trapped = [
        ("blocks-status", checking(WRITES, SELF_HEAL)),
        (
            "blocks-finalizer",
            checking("UPDATE", "!has(oldObject.metadata.finalizers) || has(object.metadata.finalizers)"),
        ),
        ("blocks-delete", checking("DELETE", "false")),
        ("null-on-delete", checking("CREATE DELETE", NOT_DEFAULT)),
        ("null-on-create", checking(WRITES, "object.spec.project == oldObject.spec.project")),
        ("unknown-field", checking("CREATE", "has(object.spec.projekt) && object.spec.projekt != 'a'")),
        (
            "unguarded-field",
            checking("CREATE", "object.spec.syncPolicy.automated.selfHeal && object.metadata.labels['team'] != ''"),
        ),
        ("unguarded-field", checking("CREATE", "has(object.spec.syncPolicy.automated.prune)")),
        ("unguarded-field", checking("CREATE", "object.spec.sources.all(s, s.targetRevision.startsWith('v'))")),
    ];
    trapped.into_iter().for_each(|(rule, pair)| warns(&patched_policy(pair, rule), ""));
}

/// The policy after following the advice of its first finding of this rule.
fn patched_policy(mut pair: PolicyPair, rule: &str) -> PolicyPair {
    let finding = validate(&pair.and(&[])).findings(&format!("hazard/{rule}")).remove(0);
    let patch = read_patch(finding["patch"].as_str().unwrap());
    match patch.get("expression") {
        Some(expression) => pair.policy["spec"]["validations"][0]["expression"] = expression.clone(),
        None => pair.policy["spec"]["matchConditions"] = patch["matchConditions"].clone(),
    }
    pair
}

#[test]
fn a_patched_policy_still_refuses_what_it_was_written_for() {
    let account = |name: &str| json!({"username": format!("system:serviceaccount:argocd:argocd-{name}")});
    let create = |by| json!({"object": app_at("root", "v1"), "userInfo": account(by)});
    let delete = |by| json!({"operation": "DELETE", "oldObject": app_at("root", "v1"), "userInfo": account(by)});
    let cases = [
        ("null-on-delete", checking("DELETE", "object.metadata.name != 'root'"), delete("server")),
        ("null-on-delete", checking("DELETE", "object.?metadata.?name.orValue('') != 'root'"), delete("server")),
        ("blocks-delete", checking("DELETE", "false"), delete("server")),
        ("blocks-delete", checking("CREATE DELETE", "false"), create("applicationset-controller")),
        ("unguarded-field", checking("CREATE", "object.spec.syncPolicy != null"), create("server")),
    ];
    for (rule, pair, mut case) in cases {
        case["name"] = json!(rule);
        case["expect"] = json!({"allowed": false, "message": "refused by a"});
        let suite = policy_test("a", &[case]);
        run_on("test", &patched_policy(pair, rule).and(&[suite])).exits(0);
    }
}

/// Each case names the hazard of its policy, if any, and says whether argoplan is known to miss it.
#[test]
fn model_labelled_policies_get_their_findings() {
    let check = |case: &Value| {
        let mut pair = checking(case["operations"].as_str().unwrap(), "")
            .matching("resources", case["resources"].clone())
            .bound("matchResources", case["matchResources"].clone());
        pair.policy["spec"].as_object_mut().unwrap().extend(case["spec"].as_object().unwrap().clone());
        let run = validate(&pair.and(&[])).exits(0);
        let agrees = match case["trap"].as_str() {
            None => run.rules("warning").is_empty(),
            Some(trap) => {
                let severity = if trap == "ignored-error" { "note" } else { "warning" };
                run.rules(severity).contains(&format!("hazard/{trap}")) == case["missed"].is_null()
            }
        };
        (!agrees).then(|| format!("{case}: {:?}", run.rules("warning")))
    };
    let cases = recorded("traps.jsonl");
    let problems: Vec<String> = cases.par_iter().filter_map(check).collect();
    assert!(cases.len() > 100 && problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn only_akuity_hides_warnings() {
    let gentle = checking(WRITES, SELF_HEAL).bound("validationActions", json!(["Warn", "Audit"]));
    warns(&gentle, "no-visible-effect");
    run_on("validate --target kube --deny warnings", &gentle.and(&[])).exits(0);
}

#[test]
fn on_a_cluster_what_enforces_nothing_is_a_warning() {
    let pair = || checking("CREATE", NOT_DEFAULT);
    let mut excluded = pair();
    excluded.policy["spec"]["matchConstraints"]["excludeResourceRules"] = json!([resource_rule("*", "applications")]);
    let idle = [
        ("no-binding", vec![pair().policy]),
        ("orphan-binding", vec![pair().binding]),
        ("matches-nothing", pair().matching("resources", json!(["Application"])).and(&[])),
        ("matches-nothing", pair().matching("resources", json!(["application"])).and(&[])),
        ("matches-nothing", pair().matching("resources", json!(["applications/status"])).and(&[])),
        ("matches-nothing", pair().matching("apiVersions", json!(["v1"])).and(&[])),
        ("matches-nothing", pair().matching("apiGroups", json!(["argoproj.io/v1alpha1"])).and(&[])),
        ("matches-nothing", pair().matching("scope", json!("Cluster")).and(&[])),
        (
            "matches-nothing",
            pair()
                .bound("matchResources", json!({"resourceRules": [resource_rule("UPDATE", "applications")]}))
                .and(&[]),
        ),
        ("matches-nothing", excluded.and(&[])),
    ];
    for (rule, manifests) in idle {
        let run = validate_kube(&manifests).exits(0);
        assert_eq!(run.rules("warning"), [format!("hazard/{rule}")], "{}", manifests[0]["spec"]);
    }
    let rollouts = checking(WRITES, "object.spec.replicas < 9").matching("resources", json!(["rollouts"]));
    run_on("validate --target kube --deny warnings", &rollouts.and(&[])).exits(0);
}

#[test]
fn a_patch_keeps_what_the_policy_means() {
    let patch =
        |pair: PolicyPair, rule: &str| validate(&pair.and(&[])).findings(rule)[0]["patch"].as_str().unwrap().to_owned();
    let no_sync = checking("UPDATE", "!has(object.operation)");
    assert!(patch(no_sync, "hazard/blocks-status").contains("object.?operation != oldObject.?operation"));
    let unguarded = |expression| patch(checking("CREATE", expression), "hazard/unguarded-field");
    assert!(unguarded("!object.spec.source.repoURL.matches('^https://.*:.*@')").contains("://.*:.*@"));
    assert!(unguarded("object.spec.syncPolicy.automated.enabled != false").contains("orValue(true)"));
    assert!(unguarded("object.spec.source.targetRevision != 'HEAD'").contains("orValue('HEAD')"));
}

#[test]
fn a_policy_that_is_limited_to_other_namespaces_or_names_is_probed_there() {
    for limit in [
        "request.namespace == 'team-a'",
        "request.namespace != 'argocd'",
        "request.namespace.startsWith('team-')",
        "request.namespace.matches('^team-[0-9]+$')",
        "object.metadata.namespace in ['shop', 'depot']",
        "request.name.endsWith('-prod')",
    ] {
        warns(&checking(WRITES, SELF_HEAL).when(limit), "blocks-finalizer blocks-status");
        warns(&checking(WRITES, &format!("!({limit}) || {NOT_DEFAULT}")), "blocks-finalizer blocks-status");
        warns(&checking("CREATE", "object.spec.syncPolicy.automated.prune == true").when(limit), "unguarded-field");
        warns(&checking(WRITES, SELF_HEAL).when(&format!("({limit}) && ({SPEC_CHANGED})")), "");
    }
}

#[test]
fn a_field_of_one_kind_is_a_trap_for_the_other() {
    let both = |expressions: &[&str]| {
        let pair = checking("CREATE", "").matching("resources", json!(["applications", "applicationsets"]));
        pair.with("validations", validations(expressions))
    };
    let of_application = "object.spec.?source.?targetRevision.orValue('') != 'HEAD'";
    let of_set = "object.spec.?template.?spec.?source.?targetRevision.orValue('') != 'HEAD'";
    let message = |pair: PolicyPair| validate(&pair.and(&[])).messages("hazard/unknown-field").join("\n");
    assert_eq!(
        message(both(&[SELF_HEAL])),
        "ApplicationSets have no field `spec.syncPolicy.automated`, so the policy denies each of them; only Applications have it"
    );
    assert!(message(both(&[of_application])).starts_with("ApplicationSets have no field `spec.source`, so it never"));
    assert!(message(both(&[of_set])).starts_with("Applications have no field `spec.template`"));
    warns(&both(&[of_application, of_set, SELF_HEAL]), "unknown-field");

    let only_applications = json!({"resourceRules": [resource_rule("CREATE", "applications")]});
    let spec = variable("spec", "has(object.spec.template) ? object.spec.template.spec : object.spec");
    for correct in [
        both(&[of_application, of_set]),
        both(&["object.metadata.name != 'a'"]).when("!has(object.operation)"),
        both(&[&format!("object.kind != 'Application' || {SELF_HEAL}")]),
        both(&[&format!("has(object.spec.generators) || {SELF_HEAL}")]),
        both(&[SELF_HEAL]).when("request.resource.resource == 'applications'"),
        both(&[SELF_HEAL]).bound("matchResources", only_applications),
        both(&[&SELF_HEAL.replace("object.spec", "variables.spec")]).with("variables", spec),
    ] {
        warns(&correct, "");
    }
}

#[test]
fn the_condition_for_status_updates_comes_with_the_one_for_syncs() {
    assert_eq!(validate(&PolicyPair::self_heal().and(&[])).rules("note"), ["hazard/blocks-sync"]);
    let patched = patched_policy(checking(WRITES, SELF_HEAL), "blocks-status");
    assert_eq!(validate(&patched.and(&[])).list("diagnostics"), [] as [Value; 0]);
}
