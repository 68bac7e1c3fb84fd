//! Without input, argoplan finds the roots of the checkout.

use super::pull_request::*;
use crate::support::*;

#[track_caller]
pub fn roots(run: &Run) -> Vec<String> {
    run.list("roots").iter().map(|root| root["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn only_what_the_tree_reaches_is_read() {
    let sandbox = shop();
    sandbox.put("projects/team.yaml", project("team")).put("docs/example.yaml", deployment("example", "x:1"));
    sandbox.write("ci/broken.yaml", "{[").write("package.json", "[]").put(".github/app.yaml", child("hidden", "web"));
    sandbox
        .write("terraform/app.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\n{% if x %}\nmetadata: {}\n");
    sandbox.put("examples/app.yaml", child("example", "nope")).branch();
    let run = sandbox.json("validate --exclude examples").exits(0);
    assert_eq!((roots(&run), coverage(&run)), (vec!["projects/team.yaml".into(), "root.yaml".into()], (3, 3, vec![])));
    assert_eq!([run.rules("error"), run.rules("warning")], [NONE; 2]);
}

#[test]
fn a_root_that_deploys_itself_is_found() {
    let sandbox = shop();
    sandbox.shell("mv root.yaml apps").branch();
    assert_eq!(roots(&sandbox.json("validate").exits(0)), ["apps/root.yaml"]);
}

#[test]
fn what_a_set_deploys_is_no_root() {
    let sandbox = Sandbox::new();
    sandbox.put("set.yaml", set_of("teams", folders("teams/*"), &root("{{path.basename}}", "{{path}}")));
    sandbox.put("teams/shop/web.yaml", child("web", "web")).put("web/web.yaml", deployment("web", "web:v1")).branch();
    let run = sandbox.json("validate").exits(0);
    assert_eq!((roots(&run), coverage(&run)), (vec!["set.yaml".into()], (2, 2, vec![])));
}

#[test]
fn rival_copies_are_separate_instances_that_share_the_rest() {
    let sandbox = Sandbox::new();
    for cluster in ["prod", "staging"] {
        sandbox.put(&format!("clusters/{cluster}/web.yaml"), child("web", cluster));
        sandbox.put(&format!("{cluster}/web.yaml"), deployment("web", "web:v1"));
    }
    sandbox.put("common/dns.yaml", child("dns", "dns")).put("dns/dns.yaml", deployment("dns", "dns:v1")).branch();
    let run = sandbox.json("validate").exits(0).says("checked as 2 instances");
    assert_eq!((run.list("diagnostics"), coverage(&run)), (vec![], (3, 3, vec![])));

    sandbox.put("staging/web.yaml", deployment("web", "web:v2")).put("dns/dns.yaml", deployment("dns", "dns:v2"));
    sandbox.put("clusters/prod/web.yaml", child("web", "nope"));
    let run = sandbox.diff("").exits(2);
    assert_eq!(
        workloads(&run),
        ["update dns: update Deployment dns/dns", "update web?", "update web: update Deployment web/web"]
    );
    let instances = ["workloads", "changes", "diagnostics"].map(|key| run.list(key).pop().unwrap()["instance"].clone());
    assert_eq!(instances, ["clusters/staging", "clusters/prod", "clusters/prod"]);
}

#[test]
fn roots_of_different_names_are_rivals_if_their_children_are() {
    let sandbox = Sandbox::new();
    for cluster in ["prod", "staging"] {
        sandbox.put(&format!("bootstrap/{cluster}.yaml"), root(cluster, &format!("apps/{cluster}")));
        sandbox.put(&format!("apps/{cluster}/web.yaml"), child("web", cluster));
        sandbox.put(&format!("{cluster}/web.yaml"), deployment("web", "web:v1"));
    }
    let run = sandbox.branch().json("validate").exits(0).says("checked as 2 instances");
    assert_eq!(coverage(&run), (4, 4, vec![]));
}

#[test]
fn a_copied_file_that_keeps_its_name_is_still_a_duplicate() {
    let sandbox = shop();
    sandbox.shell("rm root.yaml").branch().put("apps/search.yaml", child("web", "db"));
    assert_eq!(sandbox.diff("").exits(2).rules("error"), ["input/duplicate"]);
}

#[test]
fn a_root_that_breaks_is_an_error_and_no_delete() {
    let sandbox = shop();
    sandbox.branch().write("root.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: [\n");
    let run = sandbox.diff("").exits(2);
    assert_eq!(
        (run.rules("error"), run.changes(), coverage(&run)),
        (vec!["yaml/syntax".into()], vec![], (1, 0, vec!["root.yaml".into()]))
    );
}

#[test]
fn a_root_that_was_broken_before_does_not_hide_a_delete() {
    let sandbox = shop();
    sandbox.write("old/app.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: [\n");
    sandbox.branch().diff("").exits(0);
    assert_eq!(sandbox.shell("rm root.yaml").diff("").exits(2).found("error"), ["prune/cascade root"]);
}

#[test]
fn the_namespace_and_the_platform_come_from_the_manifests() {
    let sandbox = Sandbox::new();
    let elsewhere = |manifest| with(manifest, "/metadata/namespace", json!("gitops"));
    let project = argo("AppProject", "team", json!({"sourceRepos": ["*"], "destinations": []}));
    sandbox.put("project.yaml", elsewhere(project)).put("web/cm.yaml", config_map("a", json!({})));
    sandbox.put("app.yaml", elsewhere(with(child("web", "web"), "/spec/project", json!("team")))).branch();
    assert_eq!(sandbox.json("validate").exits(1).found("error")[0], "project/destination web");

    let mut policy = policy_of("pods", "true");
    policy["spec"]["matchConstraints"]["resourceRules"] = json!([{"apiGroups": ["argoproj.io"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["rollouts"]}]);
    sandbox.shell("rm project.yaml app.yaml").put("policy.yaml", policy).put("binding.yaml", binding("pods", "pods"));
    let platform_findings = |run: Run| run.stdout.contains("\"platform/");
    assert!(!platform_findings(sandbox.json("validate")));
    assert!(platform_findings(sandbox.put("instance.yaml", instance("main", json!({}))).json("validate")));
}

#[test]
fn test_finds_its_suites_and_the_policies_that_the_tree_deploys() {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("examples/demo/policies"));
    sandbox.put("root.yaml", root("root", "nothing")).write("nothing/README.md", "text").branch();
    sandbox.run("test").exits(0).says("3 cases passed, against 1 policy.");
}

#[test]
fn a_checkout_without_applications_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.run("validate").exits(2).says("there is nothing to read");
    sandbox.write("README.md", "text").branch().run("diff --base main").exits(2).says("has no Application");
}
