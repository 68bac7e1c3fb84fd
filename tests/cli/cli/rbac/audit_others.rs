//! `rbac audit`, for the accounts that apply no manifests.

use crate::support::*;

fn subject(kind: &str, name: &str) -> Value {
    json!({"apiGroup": RBAC, "kind": kind, "name": name})
}

/// Audits beside a harmless tenant, and gives a line for each other account.
#[track_caller]
fn reported(flags: &str, manifests: &[Value]) -> Vec<String> {
    let tenant = granted("shop/deployer", "shop/deployer", &[rule("-", "services", "get")]);
    let run =
        run_on(format!("rbac audit {flags}").trim(), &[&impersonating()[..], &tenant, manifests].concat()).exits(0);
    let line = |account: Value| {
        let rules = Vec::from_iter(account["rules"].as_array().unwrap().iter().map(|it| &it.as_str().unwrap()[5..]));
        let name = account["user"].as_str().unwrap_or_default().replace("system:serviceaccount:", "");
        format!("{} {name}: {}", account["duty"].as_str().unwrap(), rules.join(" ")).trim().to_owned()
    };
    run.list("accounts").into_iter().filter(|account| account["duty"] != "tenant").map(line).collect()
}

#[test]
fn any_administrator_gets_one_warning() {
    for (path, role) in [("incident", "cluster-admin"), ("pay/incident", "cluster-admin"), ("pay/team", "admin")] {
        assert_eq!(reported("", &[account_binding(path, role, "pay/bot")]), ["other pay:bot: cluster-admin"]);
    }
    assert_eq!(reported("", &granted("all", "pay/bot", &[rule("*", "*", "*")])), ["other pay:bot: cluster-admin"]);
    let kim = [role_binding("incident", "cluster-admin", subject("User", "kim"))];
    assert_eq!(reported("", &kim), ["other kim: cluster-admin"]);
    assert_eq!(reported("--platform kim --deny warnings", &kim), [""; 0]);
    run_on("rbac audit --deny rbac/cluster-admin", &kim).exits(1).says("pass `--platform kim`");
}

#[test]
fn other_accounts_are_reported_only_for_wildcard_resources_rbac_and_foreign_secrets() {
    let cases = [
        ("r", rule("example.com", "*", "get"), "wildcard"),
        ("r", rule("apps", "deployments", "*"), ""),
        ("pay/r", rule(RBAC, "rolebindings", "create"), "writes-rbac"),
        ("r", rule(RBAC, "clusterroles", "escalate"), "writes-rbac"),
        ("r", rule(RBAC, "clusterroles", "get list"), ""),
        ("r", rule("-", "secrets", "watch"), "reads-secrets"),
        ("depot/r", rule("-", "secrets", "get"), "reads-secrets"),
        ("pay/r", rule("-", "secrets", "get"), ""),
    ];
    for (path, rule, expected) in cases {
        let expected = Vec::from_iter((!expected.is_empty()).then(|| format!("other pay:bot: {expected}")));
        assert_eq!(reported("", &granted(path, "pay/bot", std::slice::from_ref(&rule))), expected, "{path}: {rule}");
    }
    let neighbours = |path| [role_binding(path, "edit", subject("Group", "system:serviceaccounts:pay"))];
    assert_eq!([reported("", &neighbours("pay/b")).len(), reported("", &neighbours("depot/b")).len()], [0, 1]);
}

#[test]
fn kubernetes_own_bindings_are_left_out_but_not_what_is_added_to_them() {
    let flagged = |manifests: &[Value]| run_on("rbac audit", manifests).exits(0).messages("rbac/cluster-admin");
    let shipped =
        |binding: Value| binding.with("metadata labels", json!({"kubernetes.io/bootstrapping": "rbac-defaults"}));
    let kubeadm = role_binding("kubeadm:cluster-admins", "cluster-admin", subject("Group", "kubeadm:cluster-admins"));
    let newer = granted("system:controller:new", "kube-system/new", &[rule("*", "*", "get")]).into_iter().map(shipped);
    assert_eq!(reported("", &Vec::from_iter(newer.chain([kubeadm]))), [""; 0]);

    for group in ["system:authenticated", "system:serviceaccounts", "system:unauthenticated"] {
        let subjects = [subject("Group", "system:masters"), subject("Group", group)];
        let extended =
            shipped(role_binding("cluster-admin", "cluster-admin", Value::Null).with("subjects", subjects.to_vec()));
        // The members of the group are not reported again.
        let member = account_binding("pay/b", "view", "pay/bot");
        assert_eq!(flagged(&[extended, member]), [format!("Group {group} is bound to cluster-admin cluster-wide")]);
    }
    assert_eq!(flagged(&[shipped(account_binding("system:addon", "cluster-admin", "kube-system/addon"))]).len(), 1);
    let widened = shipped(role("system:discovery", &[rule("-", "secrets", "get")]));
    assert_eq!(run_on("rbac audit", &[widened]).findings("rbac/reads-secrets").len(), 1);
}

#[test]
fn argo_cds_components_are_found_however_it_is_installed() {
    let account = |name: &str| object_at("v1", "ServiceAccount", &format!("argocd/{name}"));
    let mut manifests = granted("server", "argocd/prod-argocd-server", &[rule("-", "secrets", "get")]);
    manifests.extend(granted("argocd/sso", "argocd/argocd-dex-server", &[rule("-", "secrets", "get")]));
    manifests.push(account("renamed").with("metadata labels", json!({"app.kubernetes.io/part-of": "argocd"})));
    manifests.extend(["argocd-image-updater-controller", "argo-workflows-server", "argo-server"].map(account));
    let expected = [
        "component argocd:argocd-dex-server:",
        "component argocd:argocd-image-updater-controller:",
        "component argocd:prod-argocd-server: reads-secrets",
        "component argocd:renamed:",
    ];
    assert_eq!(reported("", &manifests), expected);

    let run = run_on(
        "rbac audit --platform argocd:main-argocd-application-controller",
        &[operator_instance(json!({"applicationSet": {}}))],
    );
    (run.exits(0).says("argocd/main-argocd-server may read Secrets cluster-wide"))
        .says("argocd/main-applicationset-controller may read Secrets cluster-wide");
}

#[test]
fn a_bound_role_that_is_not_in_the_input_is_mentioned() {
    run_on("rbac audit", &[account_binding("b", "elsewhere", "pay/bot")])
        .says("were not audited: ClusterRole elsewhere");
}

#[test]
fn the_assumption_about_the_operator_is_said_once() {
    for line in ["rbac audit", "rbac can-i get pods --as kim"] {
        let run = run_on(line, &[operator_instance(json!({"aggregatedClusterRoles": true}))]);
        assert_eq!(run.findings("operator/cluster-scoped").len(), 1);
    }
}
