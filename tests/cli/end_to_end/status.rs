//! `status` on an Argo CD that is made to fail.

use crate::support::*;

/// Publishes a directory with one manifest for each name. Returns a builder of Applications that sync once.
fn publish(argo: &ArgoCd, manifests: &[(&str, Value)]) -> impl Fn(&str, &str) -> Value + use<> {
    for (name, manifest) in manifests {
        argo.sandbox.write(&format!("repo/{name}/a.json"), manifest.to_string());
    }
    let url = argo.publish("repo");
    move |name, path| {
        let policy = json!({"automated": {}, "retry": {}});
        lab_app(name, &url, path).with("spec destination namespace", "default").with("spec syncPolicy", policy)
    }
}

fn settings(name: &str) -> (&str, Value) {
    (name, config_map(name, json!({"a": "b"})))
}

fn cause(run: &Run, list: &str, name: &str) -> String {
    let row = run.list(list).into_iter().find(|row| row["name"] == name).unwrap();
    row["cause"].as_str().unwrap_or_default().into()
}

fn has_condition(kind: &str) -> impl Fn(&Value) -> bool {
    move |live| condition(live, kind).is_some()
}

#[test]
#[ignore = "needs Argo CD"]
fn each_failure_is_named_and_the_advice_mends_it() {
    let argo = ArgoCd::start();
    argo.sandbox.write("repo/chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    argo.sandbox.write("repo/chart/templates/a.yaml", r#"a: {{ required "image.tag is required" .Values.tag }}"#);
    let invalid = service("s").with("spec ports", json!([{"port": 99999}]));
    let others = [
        ("removed", object("policy/v1beta1", "PodDisruptionBudget", "p")),
        ("widget", object("example.com/v1", "Widget", "w")),
        ("invalid", invalid),
    ];
    let deploy = publish(&argo, &[&["first", "repo", "kind", "kept"].map(settings)[..], &others].concat());
    argo.kubectl_apply(&[deploy("first", "first")]);
    argo.refresh_until("first", is_synced);
    assert_eq!(argo.sandbox.json("status").exits(0).list("diagnostics"), Vec::<Value>::new());

    let manual = |name| deploy(name, "first").with("spec syncPolicy", json!({}));
    let set = |name, application: Value| app_set_of(name, list_generator("env", &["a", "b"]), &application);
    let deletes = policy_of("keep", "oldObject.metadata.name != 'kept'");
    let rule =
        json!([{"apiGroups": [""], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["configmaps"]}]);
    let kept = deploy("kept", "kept").with("metadata finalizers", json!(["resources-finalizer.argocd.argoproj.io"]));
    argo.kubectl_apply(&[
        deletes.with("spec matchConstraints resourceRules", rule),
        binding("keep", "keep"),
        project("no-repos").with("spec sourceRepos", json!([])),
        project("no-kinds").with("spec namespaceResourceWhitelist", json!([{"group": "", "kind": "Secret"}])),
        manual("second"),
        deploy("chart", "chart").with("spec source helm parameters", json!([{"name": "dsn", "value": "planted"}])),
        deploy("removed", "removed"),
        deploy("widget", "widget"),
        deploy("invalid", "invalid"),
        deploy("repo", "repo").with("spec project", "no-repos").with("spec syncPolicy", json!({})),
        deploy("kind", "kind").with("spec project", "no-kinds"),
        set("twins", manual("twin").with("spec source path", "repo")),
        set("panics", manual("p-{{.env}}"))
            .with("spec goTemplate", true)
            .with("spec goTemplateOptions", json!(["typo"])),
    ]);
    argo.refresh_until("second", has_condition("SharedResourceWarning"));
    argo.wait_for("applications/chart", has_condition("ComparisonError"));
    argo.wait_for("applications/repo", has_condition("InvalidSpecError"));
    argo.wait_for("applicationsets/twins", has_condition("ErrorOccurred"));
    for name in ["removed", "widget", "invalid", "kind"] {
        argo.refresh_until(name, has_condition("SyncError"));
    }
    eventually("the controller has panicked", || {
        argo.log("applicationset-controller").contains("Recovered from panic")
    });

    let run = argo.sandbox.json("status").exits(1).never_says("planted");
    for (list, name, part) in [
        ("applications", "second", "Applications first and second deploy the same resource"),
        ("applications", "chart", "image.tag is required"),
        ("applications", "removed", "Kubernetes 1.25 removed PodDisruptionBudget"),
        ("applications", "widget", "the cluster has no CRD for Widget"),
        ("applications", "invalid", "must be between 1 and 65535"),
        ("applicationSets", "twins", "duplicate name: twin"),
        ("applicationSets", "panics", "panics on the unknown template option `typo`"),
    ] {
        assert!(cause(&run, list, name).contains(part), "{name}: {}", run.stdout);
    }

    // Each patch mends its project, after which `status` asks for what Argo CD turns out to need.
    let patch = |rule| run.findings(rule)[0]["patch"].as_str().unwrap().to_owned();
    argo.sandbox.write("repos.yaml", patch("project/source")).write("kinds.yaml", patch("project/resource"));
    argo.kubectl("patch appproject no-kinds --type merge --patch-file kinds.yaml").exits(0);
    argo.kubectl("patch appproject no-repos --type merge --patch-file repos.yaml").exits(0);
    let run = argo.sandbox.json("status").exits(1).never_says("add to AppProject");
    assert!(cause(&run, "applications", "kind").ends_with("only a sync is needed"));
    // A refresh that was already on its way may have cleared the condition.
    let of_repo = cause(&run, "applications", "repo");
    assert!(of_repo.is_empty() || of_repo.ends_with("only a refresh is needed"), "{of_repo}");
    argo.refresh_until("repo", |live| condition(live, "InvalidSpecError").is_none());
    assert!(!is_synced(&argo.refresh("kind")));
    assert_eq!(argo.sync("kind")["status"]["operationState"]["phase"], "Succeeded");

    argo.sandbox.write_json("kept.json", &[kept]).run("apply -f kept.json --yes").exits(0);
    argo.refresh_until("kept", is_synced);
    argo.sandbox.write_json("rest.json", &[manual("rest")]);
    let prune = "apply -f rest.json --prune apps --allow prune/cascade --wait --timeout 1s --yes";
    argo.kubectl("delete application kept --wait=false").exits(0);
    argo.wait_for("applications/kept", has_condition("DeletionError"));
    assert!(cause(&argo.sandbox.json("status"), "applications", "kept").contains("the deletion fails"));
    argo.sandbox.run(prune).exits(2).says("the deletion fails: configmaps \"kept\" is forbidden");
}

/// A window that began an hour ago on the clock of `zone`, and lasts three hours.
fn current_window(kind: &str, zone: &str) -> (Value, jiff::Timestamp) {
    let start = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let schedule = start.in_tz(zone).unwrap().strftime("%-M %-H * * *").to_string();
    let window = json!({"kind": kind, "schedule": schedule, "duration": "3h", "timeZone": zone, "applications": ["*"]});
    (window, start + jiff::SignedDuration::from_hours(3))
}

#[test]
#[ignore = "needs Argo CD"]
fn windows_and_a_cache_that_cannot_start_are_judged_as_argo_cd_does() {
    let argo = ArgoCd::start();
    let ((deny, end), (allow, _)) = (current_window("deny", "Asia/Kathmandu"), current_window("allow", "Asia/Tokyo"));
    let closed = allow.clone().with("timeZone", "UTC");
    let other_namespace = deny.clone().with("namespaces", json!(["other"]));
    let cases = [
        ("deny", json!([deny]), false),
        ("deny-elsewhere", json!([deny.clone().with("timeZone", "UTC")]), true),
        ("deny-manual", json!([deny.clone().with("manualSync", true)]), false),
        ("deny-wins", json!([allow, deny]), false),
        ("allow", json!([closed, allow]), true),
        ("allow-closed", json!([closed]), false),
        ("either-list", json!([other_namespace]), false),
        ("both-lists", json!([other_namespace.clone().with("andOperator", true)]), true),
        ("unknown-zone", json!([current_window("deny", "UTC").0.with("timeZone", "Mars/Olympus")]), false),
        ("no-such-day", json!([deny.clone().with("schedule", "0 0 30 2 *")]), false),
        ("broken", json!([allow, allow.clone().with("duration", "1d")]), false),
        ("inherits", json!([]), false),
    ];
    let deploy = publish(&argo, &cases.each_ref().map(|(name, ..)| settings(name)));
    let globals = "[{projectName: deny, labelSelector: {matchLabels: {case: inherits}}}]";
    let with_windows = |(name, windows, _): &(&str, Value, bool)| {
        project(name).with("metadata labels case", *name).with("spec syncWindows", windows.clone())
    };
    argo.kubectl_apply(
        &[&[labelled_argocd_cm(json!({"globalProjects": globals}))], &cases.each_ref().map(with_windows)[..]].concat(),
    );
    argo.restart("application-controller", "");
    argo.kubectl_apply(&cases.each_ref().map(|(name, ..)| deploy(name, name).with("spec project", *name)));
    for (name, _, syncs) in &cases {
        let live = argo.refresh_until(name, |live| match syncs {
            true => is_synced(live),
            false => live["status"]["sync"]["status"] == "OutOfSync",
        });
        // Argo CD starts a sync before it writes the status.
        assert_eq!(live["operation"].is_object() || live["status"]["operationState"].is_object(), *syncs, "{name}");
    }
    let run = argo.sandbox.json("status").exits(1).says("run `argocd app sync deny-manual`");
    for (name, _, syncs) in &cases {
        let cause = cause(&run, "applications", name);
        assert!(if *syncs { cause.is_empty() } else { cause.starts_with("a sync window of") }, "{name}: {cause}");
    }
    assert!(cause(&run, "applications", "inherits").ends_with(&end.strftime("until %F %R UTC").to_string()));
    assert_eq!(run.flagged_by("sync/broken-window"), ["broken"]);
    assert_eq!(argo.sync("deny-manual")["status"]["operationState"]["phase"], "Succeeded");

    argo.kubectl("delete clusterrolebinding argocd-application-controller").exits(0);
    argo.restart("application-controller", "");
    for name in ["allow", "deny"] {
        argo.refresh_until(name, has_condition("ComparisonError"));
    }
    let mut causes: Vec<Value> =
        argo.sandbox.json("status").findings("sync/failed").iter().map(|found| found["cause"].clone()).collect();
    assert!((2..=cases.len()).contains(&causes.len()), "{causes:?}");
    causes.dedup();
    assert!(causes.len() == 1 && causes[0].as_str().unwrap().contains("may not list"), "{causes:?}");
}
