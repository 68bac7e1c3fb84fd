//! Other revisions of the repository in which argoplan runs.

use super::*;

/// The server, and a clone of it in `clone` whose remote is called `upstream`.
fn with_clone(flags: &str) -> Sandbox {
    let sandbox = with_server();
    sandbox.shell(&format!("git clone -q -o upstream {flags} {URL} clone"));
    sandbox
}

/// With no input, so that the clone stands for its remotes.
fn render_clone(sandbox: &Sandbox, flags: &str, revisions: &[&str]) -> Run {
    sandbox.write_json("clone/applications.json", &applications(revisions));
    let mut command = sandbox.command(&format!("render --workloads --target kube -o json {flags}"));
    Run::of(command.current_dir(sandbox.path("clone")))
}

#[test]
fn a_revision_is_read_from_the_clone_as_the_server_has_it() {
    let sandbox = with_clone("");
    let commit = sha(&sandbox, "untagged");
    // A local branch and another remote's branch have the name of one on the server.
    let rivals = "git checkout -qb env/staging; commit local; git branch unpushed; git checkout -q main
        git remote add origin https://git.example.com/fork.git; git update-ref refs/remotes/origin/env/staging unpushed";
    in_repository(&sandbox, "clone", &format!("{rivals}; rm -rf ../server"));
    let revisions =
        ["env/staging", "refs/heads/env/staging", "unpushed", "v1.2.0", "1.x", "3.x", &commit, &commit[..7]];
    let expected = ["staging", "staging", "local", "v1-2-0", "v1-10-0", "branch-3-x", "untagged", "untagged"];
    assert_eq!(outcomes(&render_clone(&sandbox, "", &revisions)), expected);

    let revisions = ["upstream/main", "origin/env/staging", "1.0.0", &commit[..6], "HEAD~1", "main^"];
    let run = render_clone(&sandbox, "", &revisions).says("is not in this clone");
    assert_eq!(outcomes(&run), ["unseen", "unseen", "unseen", "unseen", "failed", "failed"]);
}

#[test]
fn what_a_shallow_clone_lacks_is_fetched_into_the_cache() {
    let sandbox = with_clone("--depth 1");
    in_repository(&sandbox, "clone", "git fetch -q --depth 1 upstream tag v1.0.0");
    let (commit, before) = (sha(&sandbox, "untagged"), sandbox.tree("clone/.git"));
    let revisions = ["env/staging", &commit, "1.x", "gone"];
    assert_eq!(outcomes(&render_clone(&sandbox, "", &revisions)), ["unseen", "unseen", "v1-0-0", "unseen"]);
    assert_eq!(outcomes(&render_clone(&sandbox, "--fetch", &revisions)), ["staging", "untagged", "v1-10-0", "failed"]);
    assert_eq!(outcomes(&render_clone(&sandbox, "", &revisions)), ["staging", "untagged", "v1-10-0", "unseen"]);
    assert!(sandbox.tree("clone/.git") == before);
}
