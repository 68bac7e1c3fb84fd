//! Settings that Akuity would refuse halfway through an apply.

use super::script::*;
use crate::support::*;

fn refused_fields(run: &Run) -> Vec<Value> {
    run.findings("platform/setting").iter().map(|finding| finding["field"].clone()).collect()
}

fn delegating() -> Value {
    instance("prod", json!({"appSetDelegate": {"managedCluster": {"clusterName": "edge"}}}))
}

#[test]
fn validate_finds_them_offline() {
    let twice = json!({
        "resource.customizations": "cert-manager.io/Issuer: {health.lua: return}",
        "resource.customizations.ignoreDifferences.cert-manager.io_Issuer": "jsonPointers: [/spec]",
    });
    let cases = [
        (instance("prod", json!({})).with("spec version", "latest"), "spec.version"),
        (instance("prod", json!({"connectivity": "private", "fqdn": "cd.example.com"})), "connectivity"),
        (
            instance(
                "prod",
                json!({"preferControlPlaneRepoServer": true, "repoServerDelegate": {"controlPlane": true}}),
            ),
            "preferControlPlaneRepoServer",
        ),
        (secret("argocd-secret", "stringData", json!({"admin.passwordMtime": "2026-01-01"})), "admin.passwordMtime"),
        (argocd_cm(twice), "cert-manager.io_Issuer"),
        (argocd_cm(json!({"resource.customizations": "a: [b"})), "resource.customizations"),
    ];
    for (manifest, field) in cases {
        let sandbox = client(&[manifest]);
        let run = sandbox.json("validate -f in.json").exits(1);
        assert!(refused_fields(&run)[0].as_str().unwrap().contains(field), "{}", run.stdout);
        assert!(refused_fields(&sandbox.json("validate -f in.json --target kube")).is_empty());
    }
    // Offline, the cluster may well exist.
    let public = delegating().with("spec instanceSpec connectivity", "public");
    client(&[public.with("spec instanceSpec fqdn", "cd.example.com")]).run("validate -f in.json").exits(0);
}

#[test]
fn conflicting_settings_are_found_after_the_merge_with_the_live_ones() {
    let live = [("argocd", instance("prod", json!({"fqdn": "cd.example.com"})))];
    let run = Script::new().reads(&live).plans("apply", &[instance("prod", json!({"connectivity": "private"}))]);
    assert_eq!(refused_fields(&run.exits(2)), ["spec.instanceSpec.connectivity"]);
    let input = instance("prod", json!({"connectivity": "private", "fqdn": ""}));
    Script::new().reads(&live).plans("diff", &[input]).exits(1);
}

#[test]
fn a_delegate_needs_its_cluster() {
    Script::new().reads(&[]).plans("apply", &[delegating()]).exits(2).says("cluster edge, which does not exist");
    let live = [("argocd", delegating()), ("cluster", cluster("edge"))];
    Script::new().reads(&live).plans("apply --prune clusters", &[app("a")]).exits(2).says("which would be deleted");
}
