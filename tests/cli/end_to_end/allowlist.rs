//! `examples/allowlist`, from the prediction to the repair.

use crate::support::*;

/// Publishes the example, with a root that deploys its Applications. Returns the flags that name its repositories.
fn publish_example(argo: &ArgoCd) -> String {
    let sandbox = &argo.sandbox;
    sandbox.copy(repository("examples/allowlist/."));
    let (charts, platform) = (argo.publish("charts"), argo.publish("repo"));
    let on_loopback = |file| {
        (sandbox.read(file).replace("https://git.example.com/observability/charts.git", &charts))
            .replace("https://git.example.com/acme/platform.git", &platform)
    };
    // Argo CD's five retries would take minutes.
    let children = on_loopback("argocd/applications.yaml").replace("  syncPolicy:\n", "  syncPolicy:\n    retry: {}\n");
    sandbox
        .write("children/applications.yaml", children)
        .write("boot/project.yaml", on_loopback("argocd/project.yaml"));
    let children = argo.publish("children");
    let root = lab_app("root", &children, ".").with("spec destination namespace", "argocd").self_healing();
    sandbox.write_json("boot/root.json", &[root]);
    argo.kubectl_apply(&["monitoring", "shop-web", "shop-edge"].map(|name| object("v1", "Namespace", name)));
    format!("--repo {charts}=charts --repo {platform}=repo --repo {children}=children")
}

fn sync_errors(application: &Value) -> String {
    let operation = &application["status"]["operationState"];
    let resources = operation["syncResult"]["resources"].as_array().into_iter().flatten();
    resources.chain([operation]).filter_map(|part| part["message"].as_str()).collect::<Vec<_>>().join("\n")
}

#[test]
#[ignore = "needs Argo CD"]
fn refusals_are_predicted_happen_are_named_by_status_and_are_mended_by_the_patches() {
    let argo = ArgoCd::start();
    let (sandbox, sources) = (&argo.sandbox, publish_example(&argo));
    let predicted = sandbox.json(&format!("validate -f boot {sources}")).exits(1).says("later waves will start anyway");
    assert_eq!(predicted.flagged_by("project/source"), ["logs", "metrics"]);
    assert_eq!(predicted.flagged_by("project/blocked"), ["alerts", "storefront"]);

    // Without the repositories, argoplan cannot see the children, and so it lets the mistake through.
    sandbox.run("apply -f boot --yes").exits(0);
    for finding in predicted.findings("project/source") {
        let place = format!("applications/{}", finding["object"]["name"].as_str().unwrap());
        let refused = argo.wait_for(&place, |live| condition(live, "InvalidSpecError").is_some());
        assert_eq!(condition(&refused, "InvalidSpecError"), finding["message"].as_str());
    }
    for name in predicted.flagged_by("project/blocked") {
        let blocked = argo.refresh_until(&name, |live| condition(live, "SyncError").is_some());
        assert!(sync_errors(&blocked).contains("CRD is installed on the destination cluster"), "{blocked:#}");
    }
    argo.refresh_until("gateway", is_synced);

    let status = sandbox.json("status").exits(1);
    assert_eq!(status.flagged_by("project/source"), ["logs", "metrics"]);
    assert_eq!(status.flagged_by("sync/missing-kind"), ["alerts", "storefront"]);

    // `status` knows only the refusal that Argo CD has reached. Its patch uncovers those that were predicted after it.
    let project = sandbox.json("render -f boot/project.yaml").list("items").remove(0);
    let apply = |project: Value| {
        sandbox.write_json("project.json", &[project]).run("apply -f project.json --yes").exits(0);
    };
    apply(patched_project(project.clone(), &status));
    // The first automatic sync can still meet the old refusal, so another one follows it.
    let [logs, metrics] = ["logs", "metrics"].map(|name| {
        argo.refresh_until(name, |live| condition(live, "InvalidSpecError").is_none() && sync_has_ended(live));
        argo.sync(name)
    });
    assert_eq!(logs["status"]["operationState"]["phase"], "Succeeded");
    let errors = sync_errors(&metrics);
    let later = [predicted.messages("project/resource"), predicted.messages("project/resource-namespace")].concat();
    assert_eq!(later.len(), 4);
    for message in later {
        assert!(errors.contains(&message), "no `{message}` in:\n{errors}");
    }

    apply(patched_project(project, &predicted));
    // Auto-sync does not try a revision again, even though its project has changed.
    assert!(!is_synced(&argo.refresh("metrics")));
    assert_eq!(sandbox.json("status").exits(1).flagged_by("sync/gave-up"), ["alerts", "metrics", "storefront"]);
    for name in ["metrics", "alerts", "storefront"] {
        argo.sync(name);
        argo.refresh_until(name, |live| is_synced(live) && condition(live, "SyncError").is_none());
    }
    // Argo CD rates a new CRD as degraded for a moment, and can keep that rating until a refresh.
    argo.refresh_until("metrics", |_| sandbox.run("status").code == 0);
    sandbox.run(&format!("validate -f project.json -f boot/root.json {sources}")).exits(0);
}
