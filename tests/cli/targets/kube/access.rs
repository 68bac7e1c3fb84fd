//! Credentials, limited accounts and namespaces.

use std::path::Path;

use crate::support::*;

impl Cluster {
    /// Writes the kubeconfig `user`, with the lab's address.
    fn sign_in(&self, user: Value) {
        let view = self.lab.kubectl(&self.sandbox, "config view --flatten -o json").exits(0).json();
        self.sandbox.write("user", kubeconfig(view["clusters"][0]["cluster"].clone(), user));
    }

    /// The token of an account that has these rules in the namespace, and no others.
    fn token(&self, rules: &[Value]) -> Value {
        let api = &self.api;
        api.create("serviceaccounts", &json!({"metadata": {"name": "ci"}}));
        api.create("roles", &role("/ci", rules));
        api.create("rolebindings", &role_binding("/ci", "/ci", json!({"kind": "ServiceAccount", "name": "ci"})));
        let attributes =
            json!({"namespace": api.namespace, "verb": "list", "group": "argoproj.io", "resource": "applications"});
        let review = json!({"spec": {"user": format!("system:serviceaccount:{}:ci", api.namespace), "resourceAttributes": attributes}});
        let ask = || api.send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
        eventually("the role is in force", || ask()["status"]["allowed"] == true);
        api.create("serviceaccounts/ci/token", &json!({"spec": {}}))["status"]["token"].clone()
    }
}

fn argo_rule() -> Value {
    rule("argoproj.io", "applications applicationsets appprojects", "list create patch delete")
}

#[test]
#[ignore = "needs a cluster"]
fn tokens_certificates_and_plugins_sign_in() {
    let cluster = Cluster::new();
    let token = cluster.token(&[argo_rule()]);
    let beside = |name| Path::new(&cluster.lab.kubeconfig).with_file_name(name);
    let version = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}});
    let plugin = |script: String| json!({"exec": {"apiVersion": version, "command": "sh", "args": ["-c", script], "interactiveMode": "Never"}});
    cluster.sandbox.write("credential", credential.to_string());
    let users = [
        json!({"token": token}),
        json!({"client-certificate": beside("client.crt"), "client-key": beside("client.key")}),
        plugin("cat credential".into()),
    ];
    for (n, user) in users.into_iter().enumerate() {
        cluster.sign_in(user);
        cluster
            .on("apply --kubeconfig user --target kube:test", &[app(&format!("a{n}"))])
            .exits(0)
            .says("context test");
    }
    assert_eq!(cluster.api.names("applications").len(), 3);

    for (user, reason) in [(json!({"token": "wrong"}), "(401)"), (plugin("cat credential; exit 3".into()), "plugin")] {
        cluster.sign_in(user);
        cluster.run("export --kubeconfig user").exits(2).says(reason).never_says(token.as_str().unwrap());
    }
    cluster.run("export --kubeconfig user --target kube:tset").exits(2).says("did you mean `test`");
}

#[test]
#[ignore = "needs a cluster"]
fn what_an_account_cannot_list_is_unread_and_never_empty() {
    let cluster = Cluster::new();
    cluster.converge("", &cluster.guarded("true", &[app("old"), labelled_argocd_cm(json!({"a": "1"}))]));
    cluster.run("export --dir out").exits(0);
    cluster.sign_in(json!({"token": cluster.token(&[argo_rule()])}));

    let run = cluster.on("apply --kubeconfig user --prune all", &[app("new")]).exits(0);
    assert_eq!(run.changes(), ["create Application new", "delete Application old"]);
    let gaps = run.findings("kube/unread");
    assert!(gaps.iter().any(|gap| gap["severity"] == "warning" && gap["message"].to_string().contains("policies")));
    cluster.on("diff --kubeconfig user --prune admission-policies", &[app("new")]).exits(2).says("prune/unread");
    let declared =
        cluster.on("diff --kubeconfig user", &cluster.guarded("true", &[labelled_argocd_cm(json!({}))])).exits(2);
    assert_eq!(declared.rules("error"), ["target/unread"; 3]);

    cluster
        .run("export --kubeconfig user --dir out")
        .exits(0)
        .says("ValidatingAdmissionPolicy objects are not included");
    let files = cluster.sandbox.files("out");
    assert_eq!(files[1..], ["applications/new.yaml", "configmaps/argocd-cm.yaml", "policies/guard.yaml"]);
}

#[test]
#[ignore = "needs a cluster"]
fn an_account_may_bind_a_role_that_the_same_apply_creates() {
    let cluster = Cluster::new();
    let rules = [argo_rule(), rule("rbac.authorization.k8s.io", "roles rolebindings", "list create patch")];
    cluster.sign_in(json!({"token": cluster.token(&rules)}));
    let role = role("/viewer", &[rule("argoproj.io", "applications", "list")]);
    let files = [role, role_binding("/viewer", "/viewer", json!({"kind": "Group", "name": "staff"}))];
    cluster.on("apply --kubeconfig user", &files).exits(0);
    assert_eq!(cluster.api.names("rolebindings"), ["ci", "viewer"]);
}

#[test]
#[ignore = "needs a cluster"]
fn applications_in_the_configured_namespaces_are_included() {
    let mut cluster = Cluster::new();
    let [named, matched, ignored] = ["named", "team-a", "ignored"].map(|suffix| cluster.neighbour(suffix));
    for (api, name) in [(&named, "named"), (&matched, "matched"), (&ignored, "ignored")] {
        api.create_as(
            "argoplan",
            "applications",
            &app(name).with("metadata labels", json!({SET_LABEL: cluster.api.namespace})),
        );
    }
    let parameters = |list: String| config_map("argocd-cmd-params-cm", json!({"application.namespaces": list}));
    let exported = || {
        let items = cluster.run("export -o json").exits(0).list("items");
        items.iter().skip(1).map(|item| item["metadata"]["name"].clone()).collect::<Vec<_>>()
    };
    cluster.converge("", &[parameters(named.namespace.clone())]);
    assert_eq!(exported(), ["named"]);
    let files = [parameters(format!("{}, {}-team-*", named.namespace, cluster.api.namespace))];
    cluster.converge("", &files);
    assert_eq!(exported(), ["named", "matched"]);

    cluster.sign_in(json!({"token": cluster.token(&[argo_rule(), rule("-", "configmaps", "list")])}));
    cluster.on("diff --kubeconfig user --prune apps", &files).exits(2).says("prune/unread").says("-team-*");
    assert_eq!(
        cluster.converge("--prune apps", &files).changes(),
        ["delete Application matched", "delete Application named"]
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_namespace_that_does_not_exist_is_no_empty_instance() {
    Cluster::new().sandbox.run("export -n argodc").exits(2).says("did you mean `-n argocd`");
}
