//! `argoplan status`.

use crate::support::*;

const NO_CRD: &str = "failed to discover server resources for group version example.com/v1: the server could not find the requested resource";

/// An Application whose automatic sync has failed and used up its retries.
fn failed(name: &str, message: &str) -> Value {
    let result = json!({"revision": "abc123", "source": shop_app(name)["spec"]["source"]});
    let message = format!("one or more synchronization tasks are not valid: {message} (retried 5 times).");
    let operation = json!({"phase": "Failed", "message": message, "syncResult": result});
    let status = json!({"sync": {"status": "OutOfSync", "revision": "abc123"}, "operationState": operation});
    shop_app(name).with("spec syncPolicy automated", json!({})).with("status", status)
}

fn status(applications: &[Value]) -> Run {
    given(&[json!({"apiVersion": "v1", "kind": "List", "items": applications})]).json("status -f in.json")
}

#[test]
fn a_missing_kind_is_traced_to_the_application_that_installs_it() {
    let refusals = "namespace kube-system is not permitted in project 'shop'; resource :Namespace is not permitted in project shop";
    let crd = json!([{"kind": "CustomResourceDefinition", "name": "widgets.example.com"}]);
    let operator = failed("operator", refusals).with("status resources", crd);
    let healthy =
        shop_app("fine").with("status", json!({"sync": {"status": "Synced"}, "health": {"status": "Healthy"}}));
    let run =
        status(&[failed("alerts", NO_CRD), healthy, operator]).exits(1).says("Application operator installs the CRD");
    let first = ["project/resource operator", "sync/missing-kind alerts", "project/resource-namespace operator"];
    assert_eq!(run.found("error")[..3], first);
    let causes: Vec<Value> = run.list("applications").iter().map(|application| application["cause"].clone()).collect();
    assert!(causes[0].is_string() && causes[0] == causes[2] && causes[1].is_null(), "{causes:?}");
}

#[test]
fn gave_up_says_what_restarts_the_sync() {
    let message = |application| status(&[application]).exits(1).findings("sync/gave-up")[0]["message"].to_string();
    assert!(
        message(failed("web", NO_CRD))
            .contains("revision abc123; a new commit, an edit of the source or `argocd app sync web`")
    );
    let unresolved = failed("web", NO_CRD).with("status operationState syncResult", Value::Null);
    assert!(message(unresolved).contains("only a manual sync"));
    let elsewhere = failed("web", NO_CRD).in_namespace("team").with("status controllerNamespace", "argocd");
    assert!(message(elsewhere).contains("`argocd app sync team/web`"));
}

#[test]
fn a_sync_that_will_be_tried_again_has_not_given_up() {
    for (path, value) in [
        ("spec syncPolicy", json!({})),
        ("spec syncPolicy automated enabled", json!(false)),
        ("operation", json!({"sync": {}})),
        ("status operationState phase", json!("Running")),
        ("status sync status", json!("Synced")),
        ("status sync revision", json!("def456")),
        ("spec source path", json!("moved")),
    ] {
        assert!(status(&[failed("web", NO_CRD).with(path, value)]).findings("sync/gave-up").is_empty(), "{path}");
    }
}

#[test]
fn a_target_without_status_says_so() {
    let sandbox = given(&[shop_project(), shop_app("web")]);
    sandbox.run("apply -f in.json").exits(0);
    sandbox.run("status").exits(0).says("No Application has a status.");
    let run = sandbox.json("status --deny warnings").exits(1);
    assert_eq!((run.rules("error"), run.list("applications")), (vec!["sync/no-status".to_owned()], Vec::new()));
}

#[test]
fn unreadable_or_empty_input_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.run_with_stdin("status -f -", "items: [").exits(2);
    // What a pipe holds when kubectl fails.
    sandbox.run_with_stdin("status -f -", "").exits(2).says("no Application");
}

#[test]
fn a_failed_hook_and_an_endless_sync_are_not_all_clear() {
    let with = |sync: &str, operation: Value| {
        let status =
            json!({"sync": {"status": sync}, "reconciledAt": "2025-01-01T02:00:00Z", "operationState": operation});
        [shop_app("web").with("status", status)]
    };
    let hook = json!({"hookType": "PostSync", "hookPhase": "Failed", "message": "Job has reached the backoff limit"});
    status(&with("Synced", json!({"phase": "Failed", "syncResult": {"resources": [hook]}})))
        .exits(1)
        .says("backoff limit");
    let since = |time: &str| json!({"phase": "Running", "startedAt": time, "message": "waiting for healthy state"});
    assert_eq!(status(&with("OutOfSync", since("2025-01-01T00:00:00Z"))).found("warning"), ["sync/stuck web"]);
    assert_eq!(status(&with("OutOfSync", since("2025-01-01T01:55:00Z"))).found("warning"), [""; 0]);
    let again = since("2025-01-01T01:55:00Z").with("retryCount", 2);
    assert_eq!(status(&with("OutOfSync", again)).found("error"), ["sync/failed web"]);
    assert_eq!(status(&with("Unknown", Value::Null)).found("warning"), ["sync/unknown web"]);
}

#[test]
fn status_groups_errors_that_differ_only_in_a_name() {
    let result = |index: usize| {
        let message = match index {
            0 => "Deployment.apps \"r0\" is invalid: spec.selector: field is immutable".to_owned(),
            _ => format!(
                "pods \"r{index}\" is forbidden: exceeded quota: q, requested: cpu={index}m, used: cpu=1, limited: cpu=1"
            ),
        };
        json!({"name": format!("r{index}"), "status": "SyncFailed", "message": message})
    };
    let operation = json!({"phase": "Failed", "syncResult": {"resources": (0..200).map(result).collect::<Value>()}});
    let sandbox = given(&[app("shop").with("status operationState", operation)]);
    let text = sandbox.run("status -f in.json").exits(1).says("cause: Deployment.apps \"r0\" is invalid").stdout;
    assert!(text.matches("cause: ").count() == 2 && text.lines().count() < 40, "{text}");
    assert_eq!(sandbox.json("status -f in.json").findings("sync/failed").len(), 200);
}

#[test]
fn a_crd_is_blamed_on_another_application_only_with_evidence() {
    let no_widget = failed("web", "The Kubernetes API could not find acme.io/Widget for requested resource shop/w.");
    let broken = json!({"conditions": [{"type": "ComparisonError", "message": "broken"}]});
    let listing = |name: &str, sync: &str| {
        let crd = json!([{"kind": "CustomResourceDefinition", "name": name, "status": sync}]);
        shop_app("other").with("status", broken.clone()).with("status resources", crd)
    };
    for (other, is_blamed) in [
        (listing("widgets.acme.io", "OutOfSync"), true),
        (listing("widgets.acme.io", "OutOfSync").with("spec destination", json!({"name": "far"})), false),
        (listing("widgets.acme.io", "Synced"), false),
        (listing("widgetpolicies.acme.io", "OutOfSync"), false),
        (shop_app("widget-operator").with("status", broken.clone()), true),
        (shop_app("acme-shop").with("status", broken.clone()), false),
    ] {
        let run = status(&[no_widget.clone(), other.clone()]);
        assert_eq!(run.findings("sync/missing-kind")[0]["cause"] == "broken", is_blamed, "{other}");
    }
}

#[test]
fn a_refusal_is_held_against_the_live_project() {
    let result = json!({"kind": "Secret", "namespace": "other", "name": "s", "status": "SyncFailed"})
        .with("message", "resource :Secret is not permitted in project shop");
    let web = failed("web", "").with("status operationState syncResult resources", json!([result]));
    // The kind is permitted by now, but the next sync would stop at the namespace.
    let run = status(&[web.clone(), shop_project()]).says("namespace: other");
    assert_eq!(run.rules("error"), ["project/resource-namespace", "sync/gave-up"]);
    let denying = project("shop").with("spec namespaceResourceBlacklist", json!([{"group": "", "kind": "Secret"}]));
    let run = status(&[web, denying]).says("spec.namespaceResourceBlacklist[0] of AppProject");
    assert!(run.findings("project/resource")[0]["patch"].is_null());
}

#[test]
fn a_window_is_reported_only_while_a_sync_is_due() {
    let window = json!([{"kind": "deny", "schedule": "0 0 * * *", "duration": "20h", "applications": ["*"]}]);
    let project = shop_project().with("spec syncWindows", window);
    let drifted = failed("web", "")
        .with("status operationState phase", "Succeeded")
        .with("status reconciledAt", "2025-01-01T02:00:00Z")
        .with("status resources", json!([{"status": "OutOfSync"}]));
    let with_password = json!({"repoURL": "https://ci:hunter22@git.example.com/deploy.git", "path": "web"});
    let pushed = drifted.clone().with("status sync revision", "def456");
    for (application, is_blocked) in [
        (drifted.clone(), false),
        (
            drifted
                .clone()
                .with("spec source", with_password.clone())
                .with("status operationState syncResult source", with_password),
            false,
        ),
        (drifted.with("spec syncPolicy automated selfHeal", true), true),
        (pushed.clone().with("spec syncPolicy", json!({})), false),
        (pushed.clone().with("status sync status", "Synced"), false),
        (pushed.clone().with("status resources", json!([{"status": "OutOfSync", "requiresPruning": true}])), false),
        (pushed, true),
    ] {
        let run = status(&[application.clone(), project.clone()]);
        assert_eq!(run.rules("error"), ["sync/window"][..usize::from(is_blocked)], "{application}");
    }
}

#[test]
fn a_set_without_a_status_is_never_a_pass() {
    let created = |name, time: &str| app_set(name).with("metadata creationTimestamp", format!("2025-01-01T{time}:00Z"));
    let healthy = json!([{"type": "ErrorOccurred", "status": "False"}]);
    let run = status(&[
        created("old", "01:00"),
        created("new", "01:59"),
        created("fine", "02:00").with("status conditions", healthy),
    ]);
    assert_eq!(run.found("error"), ["appset/failed old"]);
    assert_eq!(run.messages("sync/no-status"), ["cannot tell the state of 1 ApplicationSet without a status: new"]);
    assert_eq!(run.list("applicationSets")[0], json!({"namespace": "argocd", "name": "fine", "cause": null}));
}
