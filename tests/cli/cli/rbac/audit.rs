//! `rbac audit`.

use crate::support::rbac::*;
use crate::support::repository;

fn kustomization(path: &str, account: Option<&str>) -> Value {
    let spec = json!({"interval": "5m", "targetNamespace": "elsewhere", "serviceAccountName": account});
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", path, json!({"spec": spec}))
}

fn flux(arguments: &[&str]) -> Value {
    let pod =
        json!({"serviceAccountName": "kustomize-controller", "containers": [{"name": "manager", "args": arguments}]});
    object("apps/v1", "Deployment", "flux-system/kustomize-controller", json!({"spec": {"template": {"spec": pod}}}))
}

fn audit_tenant(rbac: &[Value]) -> Run {
    on(&[rbac, &[kustomization("shop/web", Some("deployer"))]].concat(), "rbac audit")
}

fn users(run: &Run, key: &str) -> Vec<String> {
    run.list(key)
        .iter()
        .map(|account| account["user"].as_str().unwrap().replace("system:serviceaccount:", ""))
        .collect()
}

#[test]
fn a_scoped_tenant_gets_no_error() {
    let scoped = rule(
        "- apps networking.k8s.io",
        "configmaps services deployments ingresses",
        "get list watch create update patch delete",
    );
    let run = audit_tenant(&granted("shop/deployer", "shop/deployer", &[scoped])).exits(0);
    assert_eq!(users(&run, "accounts"), ["shop:deployer"]);
    assert_eq!(run.rules("warning"), ["rbac/namespace-access"]);
    let example = Sandbox::new().json(&format!("rbac audit -f {}", repository("examples/tenant/instance"))).exits(0);
    assert_eq!(users(&example, "accounts"), ["checkout:deployer"]);
}

#[test]
fn each_way_to_more_is_flagged_where_it_works() {
    const CLUSTER_ROLE: &str = "rbac/tenant-cluster-role";
    let certificates = "certificatesigningrequests certificatesigningrequests/approval";
    let cases: [(&str, Value, &[&str]); 25] = [
        ("argocd/r", rule("-", "configmaps", "patch"), &["rbac/escalation"]),
        ("shop/r", rule("-", "configmaps", "patch"), &[]),
        ("shop/r", rule("-", "configmaps", "*"), &["rbac/wildcard"]),
        ("shop/r", rule("apps", "*/scale", "get"), &["rbac/wildcard"]),
        ("shop/r", rule(RBAC, "rolebindings", "create"), &["rbac/writes-rbac"]),
        ("shop/r", rule(RBAC, "clusterroles", "bind"), &["rbac/writes-rbac"]),
        ("shop/r", rule(RBAC, "roles", "get list"), &[]),
        ("shop/r", rule("-", "secrets", "list"), &[]),
        ("depot/r", rule("-", "secrets", "watch"), &["rbac/reads-secrets"]),
        ("shop/r", rule("-", "namespaces", "patch"), &["rbac/escalation"]),
        ("shop/r", rule("argoproj.io", "applications", "create"), &["rbac/escalation"]),
        ("kube-system/r", rule("batch", "jobs", "create"), &["rbac/escalation"]),
        ("argocd/r", rule("-", "pods", "create"), &["rbac/escalation"]),
        ("flux-system/r", rule("-", "serviceaccounts", "impersonate"), &["rbac/escalation"]),
        ("shop/r", rule(RBAC, "roles", "escalate"), &["rbac/writes-rbac"]),
        ("shop/r", rule("-", "nodes/proxy persistentvolumes users", "get create impersonate"), &[]),
        ("r", rule("-", "nodes/proxy", "get"), &["rbac/escalation", CLUSTER_ROLE]),
        ("r", rule("-", "persistentvolumes", "create"), &["rbac/escalation", CLUSTER_ROLE]),
        ("r", rule("-", "groups", "impersonate"), &["rbac/escalation", CLUSTER_ROLE]),
        ("r", rule("-", "serviceaccounts/token", "create"), &["rbac/escalation", CLUSTER_ROLE]),
        ("r", rule("-", "pods/exec", "create"), &["rbac/escalation", CLUSTER_ROLE]),
        (
            "r",
            rule("admissionregistration.k8s.io", "mutatingwebhookconfigurations", "patch"),
            &["rbac/escalation", CLUSTER_ROLE],
        ),
        ("r", rule("certificates.k8s.io", certificates, "create update"), &["rbac/escalation", CLUSTER_ROLE]),
        ("r", rule("certificates.k8s.io", certificates, "update"), &[CLUSTER_ROLE]),
        ("r", rule("*", "*", "*"), &["rbac/cluster-admin", CLUSTER_ROLE, "rbac/wildcard"]),
    ];
    for (path, rule, expected) in cases {
        let run = audit_tenant(&granted(path, "shop/deployer", std::slice::from_ref(&rule)));
        assert_eq!(run.rules("error"), expected, "{path}: {rule}");
        assert_eq!(run.code, i32::from(!expected.is_empty()));
    }
    let bound_to = |role| audit_tenant(&[binding("shop/b", role, "shop/deployer")]).rules("error");
    assert_eq!(bound_to("cluster-admin"), ["rbac/cluster-admin", CLUSTER_ROLE]);
    assert_eq!(bound_to("admin"), ["rbac/cluster-admin", CLUSTER_ROLE, "rbac/writes-rbac"]);
}

#[test]
fn a_resource_without_an_account_gets_the_fallback_or_the_controller() {
    let unnamed = kustomization("shop/web", None);
    let run = on(std::slice::from_ref(&unnamed), "rbac audit").exits(1);
    assert_eq!(run.rules("error"), ["rbac/no-service-account"]);
    assert_eq!(users(&run, "accounts"), ["flux-system:kustomize-controller"]);

    for arguments in [&["--default-service-account=idle"][..], &["--default-service-account", "idle"]] {
        let run = on(&[unnamed.clone(), flux(arguments)], "rbac audit").exits(0);
        assert_eq!(run.findings("rbac/no-service-account")[0]["severity"], "warning");
        assert_eq!(users(&run, "accounts"), ["flux-system:kustomize-controller", "shop:idle"]);
    }
    let mut powerful = granted("shop/r", "shop/idle", &[rule("-", "configmaps", "create")]);
    powerful.push(kustomization("shop/web", Some("deployer")));
    assert_eq!(on(&powerful, "rbac audit --default-service-account idle").rules("error"), ["rbac/fallback-account"]);
}

#[test]
fn the_platforms_path_is_listed_apart_and_shelters_no_tenant() {
    let mut manifests = vec![
        flux(&[]),
        binding("flux", "cluster-admin", "flux-system/kustomize-controller"),
        kustomization("flux-system/root", None),
    ];
    assert_eq!(on(&manifests, "rbac audit").rules("error"), ["rbac/cluster-admin", "rbac/no-service-account"]);
    for entry in ["flux-system", "flux-system:kustomize-controller"] {
        let run = on(&manifests, &format!("rbac audit --platform {entry} --deny warnings")).exits(0);
        assert_eq!(users(&run, "platform"), ["flux-system:kustomize-controller"]);
        assert_eq!(run.rules("note"), ["rbac/cluster-admin", "rbac/no-service-account"]);
    }
    manifests.push(kustomization("shop/web", None));
    assert_eq!(on(&manifests, "rbac audit --platform flux-system").rules("error"), ["rbac/no-service-account"]);
}

#[test]
fn argo_cds_accounts_come_from_projects_and_the_operator() {
    let mut manifests = impersonating();
    manifests.push(binding("shelf/b", "cluster-admin", "shelf/deployer"));
    let run = on(&manifests, "rbac audit").exits(1);
    assert_eq!(users(&run, "accounts"), ["shelf:deployer", "shop:deployer"]);
    assert_eq!(run.rules("warning"), ["rbac/undetermined"]);

    manifests[0] = argocd_cm(json!({}));
    assert_eq!(on(&manifests, "rbac audit").findings("rbac/impersonation-off").len(), 1);

    let run = on(&[operated(json!({"aggregatedClusterRoles": true}))], "rbac audit").exits(1);
    assert_eq!(users(&run, "accounts"), ["argocd:main-argocd-application-controller"]);
    assert_eq!(run.findings("rbac/writes-rbac").len(), 1, "one wildcard is one finding");
    run.says("may read Secrets cluster-wide")
        .says("use nodes/proxy cluster-wide")
        .says("The operator makes this role")
        .says("--platform argocd:main-argocd-application-controller");
}

#[test]
fn finding_no_account_is_not_an_all_clear() {
    let manifests = [binding("b", "cluster-admin", "shop/deployer")];
    assert_eq!(on(&manifests, "rbac audit").rules("warning"), ["rbac/undetermined"]);
    on(&manifests, &format!("rbac audit --as {DEPLOYER}")).exits(1);
}

#[test]
fn workloads_beside_an_administrator_are_a_way_out() {
    let mut manifests = granted("shop/deployer", "shop/deployer", &[rule("apps", "deployments", "create")]);
    manifests.push(binding("backup", "cluster-admin", "depot/backup"));
    audit_tenant(&manifests).exits(0);
    manifests.push(binding("restore", "cluster-admin", "shop/restore"));
    let run = audit_tenant(&manifests).exits(1).says("ServiceAccount shop/restore may do anything");
    assert_eq!(run.rules("error"), ["rbac/escalation"]);
}

#[test]
fn masters_are_administrators() {
    let run = on(&[argocd_cm(json!({}))], "rbac audit --as kim --as-group system:masters").exits(1);
    assert_eq!(run.rules("error"), ["rbac/cluster-admin"]);
}

#[test]
fn each_copy_of_a_flux_resource_is_audited() {
    let copies = [kustomization("shop/web", Some("deployer")), kustomization("shop/web", None)];
    assert_eq!(on(&copies, "rbac audit").rules("error"), ["rbac/no-service-account"]);
}

#[test]
fn a_resource_that_names_the_controller_does_not_make_it_a_tenant() {
    let run = on(&[kustomization("flux-system/root", Some("kustomize-controller"))], "rbac audit");
    assert_eq!(run.list("accounts")[0]["duty"], "controller");
}

#[test]
fn a_fallback_with_a_role_out_of_view_is_not_called_powerless() {
    let manifests = [kustomization("shop/web", None), binding("shop/b", "shop/elsewhere", "shop/idle")];
    assert_eq!(on(&manifests, "rbac audit --default-service-account idle").rules("error"), ["rbac/no-service-account"]);
}

#[test]
fn accepting_argo_cds_controller_does_not_accept_the_projects_that_use_it() {
    let mut manifests = impersonating();
    manifests[0] = operated(json!({}));
    manifests[1]["spec"]["destinationServiceAccounts"] = json!([]);
    assert_eq!(on(&manifests, "rbac audit --platform argocd").exits(0).rules("warning"), ["rbac/no-service-account"]);
    on(&manifests, "rbac audit --platform argocd --platform-project shop --deny warnings").exits(0);
}

#[test]
fn a_project_that_names_the_platforms_account_is_not_the_platforms() {
    let mut instance = impersonating();
    instance[1]["spec"]["destinationServiceAccounts"][0]["defaultServiceAccount"] = json!("ops:root");
    instance.push(binding("root", "cluster-admin", "ops/root"));
    assert_eq!(on(&instance, "rbac audit --platform ops").exits(1).rules("error"), ["rbac/escalation"]);
    on(&instance, "rbac audit --platform ops --platform-project shop").exits(0);
}

#[test]
fn an_audit_can_overrule_the_annotations_of_what_it_audits() {
    let mut tenant = kustomization("shop/web", None);
    tenant["metadata"]["annotations"] = json!({"argoplan/allow": "rbac/*"});
    let input = [tenant, flux(&["--default-service-account=default"]), binding("all", "view", "shop/default")];
    assert!(on(&input, "rbac audit").findings("rbac/no-service-account").is_empty());
    assert_eq!(on(&input, "rbac audit --ignore-annotations").findings("rbac/no-service-account").len(), 1);
}

#[test]
fn what_an_audit_cannot_see_is_said() {
    let instance =
        [impersonating(), granted("shop/deployer", "shop/deployer", &[rule("-", "services", "get")])].concat();
    on(&instance, "rbac audit --deny warnings").exits(0);
    on(&instance[1..], "rbac audit").says("argocd-cm is not in view");
    on(&[&instance[..], &instance[1..2]].concat(), "rbac audit").exits(2).says("input/duplicate");
    let mut remote = instance;
    remote[2]["spec"]["destination"]["name"] = json!("prod");
    on(&remote, "rbac audit").says("who syncs web is not known");
}

#[test]
fn a_shard_without_a_fallback_decides() {
    let mut shard = labelled(flux(&[]), json!({"app.kubernetes.io/component": "kustomize-controller"}));
    shard["metadata"]["name"] = json!("kustomize-controller-shard1");
    let input = [flux(&["--default-service-account=default"]), shard, kustomization("shop/web", None)];
    on(&input, "rbac audit --platform flux-system")
        .exits(1)
        .says("applied as ServiceAccount flux-system/kustomize-controller");
}

#[test]
fn a_denial_among_the_destinations_hides_no_account() {
    let mut instance = impersonating();
    instance[1]["spec"]["destinations"][0]["namespace"] = json!("!kube-system");
    instance.push(binding("root", "cluster-admin", "shed/deployer"));
    assert!(users(&on(&instance, "rbac audit").exits(1), "accounts").contains(&"shed:deployer".to_owned()));
}
