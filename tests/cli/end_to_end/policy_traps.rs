//! Policies that Kubernetes accepts, and that then get in Argo CD's way.

use crate::checks::admission::sync_start::{STOPPED, violators, with_suggested_condition};
use crate::support::*;

fn publish_chart(argo: &ArgoCd, version: &str) -> String {
    let settings = config_map("settings", json!({"version": version}));
    argo.sandbox.write("repo/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    argo.sandbox.write_json("repo/templates/settings.yaml", &[settings]);
    argo.publish("repo")
}

#[test]
#[ignore = "needs Argo CD"]
fn the_applications_that_a_policy_stops_are_predicted_and_the_patch_restarts_them() {
    let argo = ArgoCd::start();
    let url = publish_chart(&argo, "1");
    let applications = violators(|name| lab_app(name, &url, "."));
    let all = names(&applications.clone().into());
    argo.kubectl_apply(&applications);
    all.iter().for_each(|name| drop(argo.refresh_until(name, is_synced)));
    // The first sync has dropped the zero values, and the next apply brings them back.
    argo.kubectl_apply(&applications);
    argo.wait_for("applications/tidied", |live| live["spec"]["source"]["directory"].is_null());

    let run = argo.sandbox.on("apply --yes --wait", &PolicyPair::self_heal().and(&[])).exits(0);
    assert_eq!(run.flagged_by("admission/blocks-sync"), STOPPED);
    publish_chart(&argo, "2");
    let is_current = |name: &str| argo.api.in_namespace(name).get("configmaps/settings")["data"]["version"] == "2";
    let is_denied =
        |live: &Value| condition(live, "SyncError").is_some_and(|error| error.contains("refused by self-heal"));
    for name in &all {
        let live = argo.refresh_until(name, |live| is_denied(live) || is_current(name));
        assert_eq!(is_denied(&live), STOPPED.contains(&name.as_str()), "{name}");
    }

    let patched = with_suggested_condition(PolicyPair::self_heal(), &run.findings("admission/blocks-sync")[0]);
    argo.sandbox.on("apply --yes --wait", &patched.and(&[])).exits(0).never_says("blocks-sync");
    for name in STOPPED {
        argo.refresh_until(name, |_| is_current(name));
    }
}

#[test]
#[ignore = "needs Argo CD"]
fn traps_in_another_namespace_and_for_another_kind_are_predicted_and_happen() {
    let argo = ArgoCd::start();
    argo.restart("application-controller", "--application-namespaces=team-a");
    argo.api.patch("appprojects/default", "someone", json!({"spec": {"sourceNamespaces": ["team-a"]}}));
    let tenant = lab_app("web", &publish_chart(&argo, "1"), ".").in_namespace("team-a").cascading();
    argo.kubectl_apply(&[object("v1", "Namespace", "team-a"), tenant]);
    let team = argo.api.in_namespace("team-a");
    eventually("the first status", || team.get("applications/web")["status"]["sync"]["status"] == "OutOfSync");

    let tenants = PolicyPair::new("tenants", "CREATE UPDATE", SELF_HEAL).when("request.namespace == 'team-a'");
    let run = argo.sandbox.on("apply --yes --wait", &tenants.and(&[])).exits(0);
    assert_eq!(run.flagged_by("hazard/blocks-status"), ["tenants"]);
    assert_eq!(run.flagged_by("hazard/blocks-finalizer"), ["tenants"]);
    team.delete("applications/web");
    eventually("the denial", || argo.log("application-controller").contains("refused by tenants"));
    assert_eq!(team.get("applications/web")["metadata"]["finalizers"], json!([CASCADE]));

    let both = PolicyPair::self_heal().matching("resources", json!(["applications", "applicationsets"]));
    let run = argo.sandbox.on("apply --yes --wait", &both.and(&[])).exits(0).says("the policy denies each of them");
    assert_eq!(run.flagged_by("hazard/unknown-field"), ["self-heal"]);
    let compliant = app_set_of("shops", list_generator("env", &[]), &app("web").self_healing());
    let answer = argo.api.send("POST", &argo.api.path("applicationsets"), &compliant);
    assert!(answer["message"].as_str().unwrap().contains("refused by self-heal"), "{answer}");
}
