//! What each apply sends, and in which order.

use super::script::*;
use crate::support::*;

const CREATE: &str = "POST /api/v1/orgs/o1/argocd/instances/prod/apply";

/// `repository_secret(name, "hunter2")` as it is sent to Akuity.
pub fn encoded_credential(name: &str) -> Value {
    let data = json!({"url": "aHR0cHM6Ly9naXQuZXhhbXBsZS5jb20vYS5naXQ=", "password": "aHVudGVyMg=="});
    secret(name, "data", data).with("metadata labels argocd.argoproj.io/secret-type", "repository")
}

#[test]
fn each_kind_travels_in_its_field_after_what_it_needs() {
    let settings = instance("prod", json!({"imageUpdaterEnabled": true}));
    let main = argocd_cm(json!({"exec.enabled": "true"}));
    let template = |secret: Value| secret.with("metadata labels argocd.argoproj.io/secret-type", "repo-creds");
    let plugin = plugin("tanka", "tk");
    let input = [
        app_set("set"),
        app("web").with("status", json!({"health": {"status": "Healthy"}})),
        project("shop"),
        policy("p"),
        binding("p", "p"),
        cluster("edge").with("spec data maintenanceModeExpiry", ""),
        plugin.clone(),
        repository_secret("repo-a", "hunter2"),
        template(repository_secret("repo-b", "hunter2")),
        secret("argocd-secret", "stringData", json!({"webhook": "hunter2"})),
        main.clone().with("data url", "https://cd.example.com"),
        settings.clone(),
    ];
    let no_policies = Reply::json(200, r#"{"admissionPolicies":[]}"#);
    let run = Script::new()
        .reads(&[])
        .on(POLICIES, no_policies.clone())
        .reads(&[])
        .on(POLICIES, no_policies)
        .accepts(json!({"argocd": settings}))
        .accepts(json!({
            "argocdConfigmap": main,
            "argocdSecret": secret("argocd-secret", "data", json!({"webhook": "aHVudGVyMg=="})),
            "repoCredentialSecrets": [encoded_credential("repo-a")],
            "repoTemplateCredentialSecrets": [template(encoded_credential("repo-b"))],
            "configManagementPlugins": [plugin],
        }))
        .accepts(json!({"clusters": [cluster("edge")]}))
        .accepts(json!({"validatingAdmissionPolicies": [policy("p")], "validatingAdmissionPolicyBindings": [binding("p", "p")]}))
        .accepts(json!({"appProjects": [project("shop")]}))
        .accepts(json!({"applications": [app("web")]}))
        .accepts(json!({"applicationSets": [app_set("set")]}))
        .exports(&[
            ("argocd", settings),
            ("argocdConfigmap", json!({"exec.enabled": "true"})),
            ("configManagementPlugin", plugin),
            ("cluster", cluster("edge")),
            ("validatingAdmissionPolicy", policy("p")),
            ("validatingAdmissionPolicyBinding", binding("p", "p")),
            ("appProject", project("shop")),
            ("application", app("web")),
            ("applicationSet", app_set("set")),
        ])
        .plans("argocd apply", &input);
    assert_eq!(run.exits(0).outcomes(), ["done"; 12]);
}

#[test]
fn an_instance_is_created_from_its_manifest_and_its_delegate_follows_the_cluster() {
    let delegating = instance("prod", json!({"repoServerDelegate": {"managedCluster": {"clusterName": "edge"}}}));
    let absent =
        |script: Script| script.on(BY_NAME, not_found()).on(INSTANCES, Reply::json(200, r#"{"instances":[]}"#));
    let workspaces =
        r#"{"workspaces":[{"id":"w0","name":"a","isDefault":false},{"id":"w1","name":"b","isDefault":true}]}"#;
    let creation = json!({"organizationId": "o1", "id": "prod", "idType": "NAME", "workspaceId": "w1", "argocd": instance("prod", json!({}))});
    let run = absent(absent(Script::new()))
        .on("GET /api/v1/orgs/o1/workspaces", Reply::json(200, workspaces))
        .on_body(CREATE, creation, Reply::json(200, "{}"))
        .on(BY_NAME, not_found())
        .finds()
        .times(8, APPLY, &Reply::error(400, 3, "instance is still being provisioned"))
        .accepts(json!({"clusters": [cluster("edge")]}))
        .accepts(json!({"argocd": delegating}))
        .on(BY_ID, instance_reply(1, "PROGRESSING", "PROGRESSING"))
        .on(BY_ID, instance_reply(1, "PROGRESSING", "HEALTHY"))
        .exports(&[("argocd", delegating.clone()), ("cluster", cluster("edge"))])
        .plans("apply --wait", &[delegating, cluster("edge")])
        .exits(0);
    assert_eq!(run.findings("target/new-instance").len(), 1);

    for input in [app("a"), instance("staging", json!({}))] {
        absent(Script::new()).plans("apply", &[input]).exits(2).says("no ArgoCD manifest of that name");
    }
}

#[test]
fn a_prune_carries_everything_that_stays() {
    let child = app("set-prod").owned_by_set("set").with("metadata uid", "2");
    let running = |app: Value| app.with("status", json!({"sync": {}})).with("operation", json!({"sync": {}}));
    let kept = [
        ("applicationSet", app_set("set")),
        ("application", running(child.clone())),
        ("application", running(app("same"))),
        ("appProject", project("default")),
        ("cluster", cluster("in-cluster")),
    ];
    let old = [("application", app("old")), ("appProject", project("old")), ("cluster", cluster("old"))];
    let new = [("application", app("new"))];
    let live = |old: &[(&'static str, Value)]| [&kept, old, &new].concat();
    Script::new()
        .reads_twice(&[&kept[..], &old].concat())
        .accepts(json!({"applications": [app("new")]}))
        .exports(&live(&old))
        .accepts(json!({"applications": [app("new"), app("same"), child], "pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_APPLICATIONS"]}))
        .exports(&live(&old[1..]))
        .accepts(json!({"appProjects": [project("default")], "pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_APP_PROJECTS"]}))
        .exports(&live(&old[2..]))
        .accepts(json!({"clusters": [cluster("in-cluster")], "pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_CLUSTERS"]}))
        .exports(&live(&[]))
        .plans("apply --prune all", &[app_set("set"), app("same"), app("new")])
        .exits(0);
}

#[test]
fn what_no_export_shows_is_pruned_only_with_consent() {
    let credential = [repository_secret("repo-a", "hunter2")];
    let run = Script::new().reads(&[]).plans("apply --prune all", &credential).exits(2);
    assert_eq!(run.rules("error"), ["prune/unseen"]);
    Script::new()
        .reads_twice(&[])
        .accepts(json!({"repoCredentialSecrets": [encoded_credential("repo-a")]}))
        .accepts(json!({
            "repoCredentialSecrets": [encoded_credential("repo-a")],
            "pruneResourceTypes": ["PRUNE_RESOURCE_TYPE_REPO_CREDENTIAL_SECRETS"],
        }))
        .exports(&[])
        .plans("apply --prune all --allow prune/unseen", &credential)
        .exits(0);

    let childless = [("applicationSet", app_set("set")), ("application", app("old"))];
    let run = Script::new().reads(&childless).plans("apply --prune apps", &[app_set("set")]).exits(2);
    assert_eq!(run.rules("error"), ["prune/unseen"]);
}

#[test]
fn policies_that_cannot_change_stop_every_write() {
    let input = [app("a"), policy("p"), binding("p", "p")];
    let unsupported =
        r#"{"instance":{"id":"i1","name":"prod","workspaceId":"w1","version":"v2.9.0","unsupportedVersion":true}}"#;
    let old_version = Script::new().on(BY_NAME, Reply::json(200, unsupported)).exports(&[]);
    let old_export = Reply::json(200, r#"{"argocd":{"metadata":{"name":"prod"}},"applications":[]}"#);
    let scripts = [
        old_version.clone(),
        Script::new().reads(&[]).on(POLICIES, not_found()).on(UNARY, old_export.clone()),
        Script::new().finds().on(STREAM, not_found()).on(UNARY, old_export),
    ];
    for script in scripts {
        assert_eq!(script.plans("apply", &input).exits(2).rules("error"), ["platform/unsupported-version"]);
    }
    old_version.plans("diff", &[app("a")]).exits(1);
}

#[test]
fn large_writes_are_spread_and_a_large_prune_is_refused() {
    let large = |name: &str| app(name).with("spec source helm values", format!("a: {}", "x".repeat(1_200_000)));
    let input = ["a", "b", "c", "d"].map(large);
    let live = input.clone().map(|app| ("application", app));
    Script::new()
        .reads_twice(&[])
        .accepts(json!({"applications": input[..2]}))
        .accepts(json!({"applications": input[2..]}))
        .exports(&live)
        .plans("apply", &input)
        .exits(0);
    let run = Script::new().reads(&[("application", app("old"))]).plans("diff --prune apps", &input).exits(2);
    assert_eq!(run.rules("error"), ["target/too-large"]);
}

#[test]
fn a_bad_setting_is_an_error_before_any_request() {
    let mock = Mock::start(|_| not_found());
    let url = mock.url();
    let cases = [
        ("AKUITY_API_KEY_ID", "", "AKUITY_API_KEY_ID is empty"),
        ("AKUITY_API_KEY_SECRET", " ", "AKUITY_API_KEY_SECRET is empty"),
        ("AKUITY_ORGANIZATION_ID", "", "--organization-id or AKUITY_ORGANIZATION_ID is empty"),
        ("AKUITY_WORKSPACE", "", "--workspace or AKUITY_WORKSPACE is empty"),
        ("AKUITY_SERVER_URL", &url.replace("//", "//user:url-marker@"), "contains credentials"),
        ("AKUITY_SERVER_URL", &url.replace("http", "ftp"), "must start with https://"),
    ];
    for (name, text, message) in cases {
        let sandbox = client(&[app("a")]).env("AKUITY_SERVER_URL", &url).env("AKUITY_ORGANIZATION_ID", "o1");
        sandbox.env(name, text).run("apply prod -f in.json").exits(2).says(message).never_says("url-marker");
    }
    let sandbox = client(&[app("a")]).env("AKUITY_SERVER_URL", &url);
    sandbox.run("apply prod -f in.json").exits(2).says("needs an organization");
    sandbox.run("apply -f in.json --organization-id o1").exits(2).says("no instance is named");
    assert_eq!(mock.stop().len(), 0);
}
