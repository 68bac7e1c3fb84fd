//! `--against` with `--repo`: another copy of the repository is the side before the change.

use super::pull_request::*;
use crate::support::*;

/// `shop` in `base/`, and again in `head/`.
fn two_copies() -> Sandbox {
    let sandbox = shop();
    sandbox.shell("mkdir base; mv apps web db base; mkdir base/argocd; mv root.yaml base/argocd; cp -R base head");
    sandbox
}

fn diff(sandbox: &Sandbox, against: &str) -> Run {
    sandbox.json(&format!("diff --target kube -f head/argocd --against {against} --repo {URL}=head --prune all"))
}

#[test]
fn the_copy_around_against_is_the_base() {
    let sandbox = two_copies();
    assert_eq!(diff(&sandbox, "base/argocd").exits(0).list("diagnostics"), [json!(null); 0]);
    sandbox.shell("rm head/apps/db.yaml").put("head/apps/new.yaml", child("new", "nope"));
    let run = diff(&sandbox, "base/argocd").exits(2);
    assert_eq!(run.found("error"), ["application/unreadable-source new", "prune/cascade db"]);
}

#[test]
fn an_export_is_no_copy_so_the_base_is_unseen_and_nothing_is_called_old() {
    let sandbox = two_copies();
    sandbox.shell("mkdir export; cp -R base/argocd export; cp -R base/argocd elsewhere");
    for against in ["export/argocd", "elsewhere"] {
        sandbox.put("head/apps/web.yaml", child("web", "web"));
        diff(&sandbox, against).exits(0).says("the repositories before the change are unseen");
        sandbox.put("head/apps/web.yaml", child("web", "nope"));
        let run = diff(&sandbox, against).exits(2).never_says("existed before");
        assert_eq!(run.found("error"), ["application/unreadable-source web"]);
    }
}

#[test]
fn repointing_a_root_shows_the_children_that_go_without_a_second_copy() {
    let sandbox = two_copies();
    sandbox.shell("cp -R base/argocd elsewhere").put("head/argocd/root.yaml", root("root", "web"));
    assert_eq!(diff(&sandbox, "elsewhere").exits(2).flagged_by("prune/cascade"), ["db", "web"]);
}

#[test]
fn without_a_checkout_a_changed_source_is_a_warning_that_deny_warnings_leaves_alone() {
    let run = diff_files(&[app_at("web", "v1")], &[app_at("web", "v2")], "--deny warnings").exits(1);
    assert_eq!((workloads(&run), run.found("warning")), (vec!["update web?".into()], vec!["render/unseen web".into()]));
}
