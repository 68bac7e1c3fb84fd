//! Resolving names to ids, and the forms that an export may take.

use super::script::*;
use crate::support::*;

const ORGANIZATION: &str = "GET /api/v1/organizations/acme?idType=NAME";
const WORKSPACES: &str = "GET /api/v1/orgs/o1/workspaces";

fn exported(script: Script) -> Run {
    script.run(&client(&[]), "argocd export prod --organization-id o1 -o json")
}

#[test]
fn names_are_resolved_and_workspaces_are_paged() {
    Script::new()
        .on(ORGANIZATION, Reply::json(200, r#"{"organization":{"id":"o1","name":"acme","plan":"pro"}}"#))
        .on(WORKSPACES, Reply::json(200, r#"{"workspaces":[{"id":"w0","name":"default","isDefault":true}]}"#))
        .on(&format!("{WORKSPACES}?offset=1"), Reply::json(200, r#"{"workspaces":[{"id":"w1","name":"shop"}]}"#))
        .on(&format!("{BY_NAME}&workspaceId=w1"), instance_reply(7, "SUCCESSFUL", "HEALTHY"))
        .exports(&[])
        .run(&client(&[]), "argocd export prod --organization-name acme --workspace shop")
        .exits(0)
        .says("target: akuity, instance prod of organization acme, workspace shop")
        .says("kind: ArgoCD");
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let sandbox = client(&[]);
    Script::new()
        .on(ORGANIZATION, Reply::error(403, 7, "denied"))
        .on("GET /api/v1/organizations", Reply::json(200, r#"{"organizations":[{"id":"o1","name":"acmee"}]}"#))
        .run(&sandbox, "export prod --organization-name acme")
        .exits(2)
        .says("did you mean `acmee`?");

    // This server ignores the offset.
    let page = Reply::json(200, r#"{"workspaces":[{"id":"w1","name":"shop"}]}"#);
    Script::new()
        .on(WORKSPACES, page.clone())
        .on(&format!("{WORKSPACES}?offset=1"), page)
        .run(&sandbox, "export prod --organization-id o1 --workspace shopp")
        .exits(2)
        .says("did you mean `shop`?");

    let instances = Reply::json(200, r#"{"instances":[{"id":"i1","name":"prod1"}]}"#);
    exported(Script::new().on(BY_NAME, not_found()).on(INSTANCES, instances)).exits(2).says("did you mean `prod1`?");
}

#[test]
fn an_instance_of_another_workspace_is_not_created_again() {
    Script::new()
        .on(WORKSPACES, Reply::json(200, r#"{"workspaces":[{"id":"w2","name":"shop"}]}"#))
        .on(&format!("{BY_NAME}&workspaceId=w2"), not_found())
        .finds()
        .plans("apply --workspace shop", &[instance("prod", json!({}))])
        .exits(2)
        .says("is in another workspace");
}

#[test]
fn every_framing_of_a_stream_reads_the_same() {
    let lines = [
        r#"{"result":{"application":{"metadata":{"name":"web"},"spec":{"revisionHistoryLimit":3.0},"status":{"a":1}}}}"#,
        r#"{"result":{}}"#,
        r#"{"result":{"argocdConfigmap":{"exec.enabled":"true"}}}"#,
        r#"{"result":{"argocdRbacConfigmap":{}}}"#,
        r#"{"result":{"notificationsConfigmap":null}}"#,
        r#"{"result":{"managedSecret":{"name":"vault","data":{"key":"bWFya2Vy"}}}}"#,
        r#"{"result":{"kindOfNextYear":{"metadata":{"name":"new"}}}}"#,
        ARGOCD,
    ];
    for (before, after) in [("data: ", "\n\n"), (":\n\ndata: ", " \n\n\n"), ("data:", "\r\n\r\n"), ("", "\n")] {
        let body: String = lines.iter().map(|line| format!("{before}{line}{after}")).collect();
        let run = exported(Script::new().finds().on(STREAM, events(&body))).exits(0).never_says("bWFya2Vy");
        let items = json!([
            {"apiVersion": "argocd.akuity.io/v1alpha1", "kind": "ArgoCD", "metadata": {"name": "prod"}, "spec": {"version": "v3.5.1"}},
            argocd_cm(json!({"exec.enabled": "true"})),
            argo("Application", "web", json!({"revisionHistoryLimit": 3})),
        ]);
        assert_eq!(run.json()["items"], items);
    }
}

#[test]
fn the_unary_export_stands_in_for_a_missing_stream() {
    let unary = r#"{"argocd":{"metadata":{"name":"prod"}},"argocdConfigmap":null,"argocdRbacConfigmap":{"scopes":"[a]"},
        "clusters":[],"appProjects":[{"metadata":{"name":"default","labels":null}}],"later":[]}"#;
    let openings = [
        not_found(),
        Reply::json(501, r#"{"error":{"code":12,"message":"unimplemented"}}"#),
        Reply::json(500, "data: {\"error\":{\"code\":2,\"message\":\"unknown\"}}\n\n"),
        Reply::new(404, "", "404 page not found"),
        Reply::new(200, "Content-Type: text/html\r\n", "<html>"),
    ];
    for opening in openings {
        let run = exported(Script::new().finds().on(STREAM, opening).on(UNARY, Reply::json(200, unary))).exits(0);
        assert_eq!(run.item_names(), ["prod", "argocd-rbac-cm", "default"]);
    }
    exported(Script::new().finds().on(STREAM, Reply::error(403, 7, "denied"))).exits(2).says("PermissionDenied");
}

#[test]
fn a_unary_export_needs_its_instance_field() {
    let unary = |body| exported(Script::new().finds().on(STREAM, not_found()).on(UNARY, Reply::json(200, body)));
    assert_eq!(unary(r#"{"argocd":null,"applications":[{"metadata":{"name":"a"}}]}"#).exits(0).item_names(), ["a"]);
    for body in ["{}", "", r#"{"argocd":null,"applications":{}}"#, r#"{"argocd":null,"applications":[{}]}"#] {
        unary(body).exits(2).says("the response is invalid");
    }
}

#[test]
fn a_cluster_is_completed_from_its_own_route() {
    let route = "GET /api/v1/orgs/o1/argocd/instances/i1/clusters/edge?idType=NAME&workspaceId=w1";
    let reads = |reply| Script::new().reads(&[("cluster", cluster("edge"))]).on(route, reply);
    let own = Reply::json(
        200,
        r#"{"cluster":{"name":"edge","data":{"size":"CLUSTER_SIZE_SMALL","serverSideDiffEnabled":true,"compatibility":null,
            "eksAddonEnabled":false,"directClusterSpec":{"clusterType":"DIRECT_CLUSTER_TYPE_KARGO","kargoInstanceId":"k1"}}}}"#,
    );
    let data = json!({"size": "small", "serverSideDiffEnabled": true, "directClusterSpec": {"clusterType": "kargo", "kargoInstanceId": "k1"}});
    assert_eq!(exported(reads(own.clone())).exits(0).list("items")[1]["spec"]["data"], data);

    let input = |flag: bool| [cluster("edge").with("spec data serverSideDiffEnabled", flag)];
    assert!(reads(own.clone()).plans("diff", &input(true)).exits(0).changes().is_empty());
    assert_eq!(reads(own).plans("diff", &input(false)).exits(1).changes(), ["update Cluster edge"]);

    let blind = reads(Reply::error(403, 7, "denied")).plans("diff", &input(true)).exits(0);
    assert_eq!(blind.changes(), ["write Cluster edge"]);
    assert_eq!(blind.rules("warning"), ["target/unverifiable"]);
}
