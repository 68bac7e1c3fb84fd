//! The Applications that a change makes Argo CD delete.

use super::pull_request::*;
use crate::support::*;

const DB_GOES: [&str; 2] = ["delete db: delete Deployment db/db", "update root: delete Application argocd/db"];

#[test]
fn a_child_whose_file_goes_is_a_guarded_delete() {
    let sandbox = shop();
    sandbox.branch().shell("rm apps/db.yaml");
    let run = sandbox.diff("").exits(2);
    assert_eq!(
        (workloads(&run), run.found("error")),
        (DB_GOES.map(Into::into).into(), vec!["prune/cascade db".into()])
    );
    assert!(sandbox.run("diff --base main").stdout.starts_with("Applications deleted\n  db: "));
    sandbox.diff("--allow prune/cascade:db").exits(1);
    assert_eq!(sandbox.diff("--allow prune/cascade --max-deletes 0").exits(2).rules("error"), ["prune/too-many"]);
}

#[test]
fn a_child_that_is_moved_aside_or_loses_its_root_does_not_become_a_root() {
    let sandbox = shop();
    sandbox.branch().shell("mkdir disabled; mv apps/db.yaml disabled");
    assert_eq!(workloads(&sandbox.diff("").exits(2)), DB_GOES);
    sandbox.shell("mv disabled/db.yaml apps").put("root.yaml", root("root", "web"));
    assert_eq!(sandbox.diff("").exits(2).flagged_by("prune/cascade"), ["db", "web"]);
}

#[test]
fn a_deleted_root_takes_its_descendants() {
    let sandbox = shop();
    sandbox.branch().shell("rm root.yaml");
    let run = sandbox.diff("").exits(2);
    assert_eq!(
        (run.changes(), run.found("error")),
        (vec!["delete Application root".into()], vec!["prune/cascade root".into()])
    );
    assert_eq!(workloads(&run).iter().filter(|line| line.starts_with("delete")).count(), 3);
}

#[test]
fn what_argo_cd_keeps_or_asks_about_is_no_error() {
    let removing = |parent: Value, db: Value| {
        let sandbox = shop();
        sandbox.put("root.yaml", parent).put("apps/db.yaml", db).branch().shell("rm apps/db.yaml");
        sandbox.diff("").exits(1)
    };
    let (parent, db) = (|| root("root", "apps"), || child("db", "db"));
    let manual = removing(parent().with("spec syncPolicy", json!({})), db());
    assert_eq!(
        (workloads(&manual), manual.found("warning")),
        (DB_GOES.map(Into::into).into(), vec!["prune/cascade db".into()])
    );
    let orphaning = removing(parent(), db().with("metadata finalizers", json!([]))).says("its resources stay");
    assert_eq!(workloads(&orphaning), ["delete db:", DB_GOES[1]]);
    let kept = db().with("metadata annotations", json!({"argocd.argoproj.io/sync-options": "Prune=false"}));
    assert_eq!(workloads(&removing(parent(), kept).says("Argo CD keeps it")), [DB_GOES[1]]);
}

#[test]
fn a_child_that_moves_to_another_parent_stays() {
    let sandbox = shop();
    sandbox.branch().shell("mkdir data; mv apps/db.yaml data").put("apps/data.yaml", root("data", "data"));
    let run = sandbox.diff("").exits(1);
    assert!(workloads(&run).iter().all(|line| !line.contains(" db:")), "{}", run.stdout);
}

#[test]
fn a_parent_that_fails_to_render_deletes_nothing() {
    let sandbox = shop();
    sandbox.branch().write("apps/db.yaml", "apiVersion: v1\nkind: Application\nmetadata: {name: [\n");
    let run = sandbox.diff("").exits(2);
    assert_eq!(
        (workloads(&run), run.rules("error")),
        (vec!["update root?".into()], vec!["application/unreadable-source".into()])
    );
    assert_eq!(run.findings("application/unreadable-source")[0]["file"], "apps/db.yaml");
}

#[test]
fn a_folder_that_goes_takes_its_generated_application() {
    for place in ["set.yaml", "apps/set.yaml"] {
        let sandbox = shop();
        let set = set_of("services", folders("services/*"), &child("{{path.basename}}", "{{path}}"));
        sandbox
            .put(place, set.clone())
            .put("services/a/x.yaml", deployment("x", "x:1"))
            .put("services/b/x.yaml", deployment("x", "x:1"));
        sandbox.branch().shell("mv services/b services/c");
        let run = sandbox.diff("").exits(2);
        assert_eq!(workloads(&run), ["delete b: delete Deployment b/x", "create c: create Deployment c/x"], "{place}");
        assert_eq!(run.found("error"), ["prune/cascade services"]);
        sandbox.diff("--allow prune/cascade:b").exits(1);

        sandbox.put(place, set.with("spec syncPolicy", json!({"applicationsSync": "create-update"})));
        assert!(workloads(&sandbox.diff("").exits(1)).iter().all(|line| !line.starts_with("delete")));
        sandbox.shell(&format!("rm {place}"));
        let run = sandbox.diff("").exits(2);
        assert_eq!(
            (run.found("error"), &workloads(&run)[0]),
            (vec!["prune/cascade services".into()], &"delete a: delete Deployment a/x".into())
        );
    }
}

#[test]
fn apply_stops_before_it_repoints_a_root() {
    let sandbox = shop();
    let apply = |flags: &str| sandbox.json(&format!("apply --target local --yes -f root.yaml --repo {URL}=. {flags}"));
    assert_eq!(coverage(&apply("").exits(0)), (3, 3, vec![]));
    sandbox.put("root.yaml", root("root", "web"));
    assert_eq!(apply("").exits(2).flagged_by("prune/cascade"), ["db", "web"]);
    assert_eq!(apply("--allow prune/cascade").exits(0).outcomes(), ["done"]);
}

#[test]
fn a_deployed_project_that_goes_while_it_is_in_use_is_an_error() {
    let sandbox = shop();
    let team =
        argo("AppProject", "team", json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}));
    sandbox.put("apps/team.yaml", team).put("apps/db.yaml", child("db", "db").with("spec project", "team"));
    assert_eq!(
        sandbox.branch().shell("rm apps/team.yaml").diff("").exits(2).found("error"),
        ["prune/project-in-use team"]
    );
    sandbox.shell("rm apps/db.yaml").diff("--allow prune/cascade").exits(1);
}

#[test]
fn parents_of_one_name_in_two_namespaces_are_told_apart() {
    let sandbox = shop();
    let manual = root("root", "web").with("spec syncPolicy", json!({}));
    sandbox.put("team.yaml", manual.with("metadata namespace", "team")).branch();
    assert_eq!(sandbox.shell("mv apps/db.yaml ignored").diff("").exits(2).found("error"), ["prune/cascade db"]);
    let run = sandbox.shell("mv ignored apps/db.yaml; rm team.yaml").diff("--allow prune/cascade").exits(1);
    assert_eq!(workloads(&run), ["delete root: delete Deployment argocd/web"]);
}

#[test]
#[ignore = "needs a cluster"]
fn on_a_cluster_the_live_children_of_a_repointed_root_are_guarded() {
    let cluster = Cluster::new();
    let namespace = cluster.api.namespace.clone();
    let here = |manifest: Value| {
        manifest.with("metadata namespace", json!(namespace)).with("spec destination namespace", json!(namespace))
    };
    let tracking = json!({"argocd.argoproj.io/tracking-id": format!("root:argoproj.io/Application:{namespace}/db")});
    let db = here(child("db", "db")).with("metadata annotations", tracking);
    cluster.api.create("appprojects", &project("default").with("metadata namespace", json!(namespace)));
    cluster.api.create("applications", &db);
    cluster.sandbox.put("repo/apps/db.yaml", db).put("repo/db/cm.yaml", config_map("db", json!({})));
    let apply = |path: &str| {
        cluster.on(&format!("apply --yes --allow project/* --repo {URL}=repo"), &[here(root("root", path))])
    };
    apply("apps").exits(0);
    assert_eq!(apply("db").exits(2).found("error"), ["prune/cascade db"]);
}
