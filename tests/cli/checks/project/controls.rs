//! Entries that do nothing, and changes that loosen a project.

use crate::support::projects::*;

#[test]
fn entries_that_do_nothing_or_too_much_are_warned_of() {
    let cluster_role = json!([{"group": "rbac.authorization.k8s.io", "kind": "ClusterRole"}]);
    for (list, entries, rule, field) in [
        ("namespaceResourceBlacklist", cluster_role, "project/no-effect", "[0].kind"),
        ("destinations", json!([{"server": "*", "namespace": "team-[a-z0-9]"}]), "project/no-effect", "[0].namespace"),
        ("sourceRepos", json!(["https://git.example.com/*"]), "project/no-effect", "[0]"),
        ("sourceRepos", json!([REPO, format!("!{CHARTS}")]), "project/denial-widens", "[1]"),
    ] {
        let run = validate(&[project().with(&format!("spec {list}"), entries)]).exits(0);
        assert_eq!(run.rules("warning"), [rule]);
        assert_eq!(run.findings(rule)[0]["field"], format!("spec.{list}{field}"));
    }
    assert!(validate(&[project()]).list("diagnostics").is_empty());
}

#[test]
fn a_diff_says_what_was_loosened() {
    let wider = project()
        .with("spec sourceRepos", json!([REPO, CHARTS]))
        .with("spec destinations", json!([{"server": "*", "namespace": "*"}]));
    let run = diff(&[project()], std::slice::from_ref(&wider)).exits(1);
    assert_eq!(
        run.findings("project/loosened")[0]["message"],
        format!("project shop may now deploy from `{CHARTS}` and may now deploy to any namespace on any cluster")
    );
    assert!(diff(&[wider], &[project()]).exits(1).list("diagnostics").is_empty());
}

#[test]
fn opening_a_project_to_cluster_rbac_warns_once() {
    let open = project().with("spec clusterResourceWhitelist", json!([{"group": "*", "kind": "*"}]));
    let shut = open.clone().with("spec clusterResourceBlacklist", json!([{"group": "rbac.*", "kind": "*"}]));
    for before in [project(), shut.clone()] {
        let run =
            diff(&[before], std::slice::from_ref(&open)).says("can now create ClusterRoles and ClusterRoleBindings");
        assert_eq!(run.says(REPO).rules("warning"), ["project/cluster-rbac"]);
    }
    diff(&[project()], &[shut]).never_says("project/cluster-rbac");
    diff(std::slice::from_ref(&open), &[open.clone().with("spec description", "a")]).never_says("project/cluster-rbac");
}

#[test]
fn loosening_a_global_project_loosens_those_that_inherit_it() {
    let global = |urls: Value| project().with("metadata name", "all").with("spec sourceRepos", urls);
    let choice = settings("globalProjects", "- {projectName: all, labelSelector: {}}");
    diff(&[project(), choice, global(json!([]))], &[global(json!([CHARTS]))]).says("project shop may now deploy from");
}

#[test]
fn every_way_in_which_a_repository_gains_cluster_rbac_is_warned_of() {
    let allowing = |entry: Value| project().with("spec clusterResourceWhitelist", json!([entry]));
    let open = allowing(json!({"group": "*", "kind": "*"}));
    let named = allowing(json!({"group": "*", "kind": "*", "name": "one"}));
    let scoped = secret("repository", "more", json!({"url": CHARTS, "project": "shop"}));
    for (before, after) in
        [(&open, open.clone().with("spec sourceRepos", json!(["*"]))), (&named, open.clone()), (&open, scoped)]
    {
        let run = diff(std::slice::from_ref(before), &[after]);
        assert_eq!(found(&run, "warning"), ["project/cluster-rbac shop"]);
    }
    let described = open.clone().with("spec description", "more words");
    assert_eq!(found(&diff(&[open], &[described]), "warning"), [""; 0]);
}

#[test]
fn a_shallow_pattern_that_lets_a_chart_in_has_an_effect() {
    let shallow = project().with("spec sourceRepos", json!([format!("{CHARTS}/*")]));
    assert_eq!(found(&validate(std::slice::from_ref(&shallow)), "warning"), ["project/no-effect shop"]);
    let user = chart("web").with("spec source repoURL", format!("{CHARTS}/stable"));
    assert_eq!(found(&validate(&[shallow, user]).exits(0), "warning"), [""; 0]);
}
