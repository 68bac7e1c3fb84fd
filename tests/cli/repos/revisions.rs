//! Which commit a `targetRevision` names.

use super::*;

/// Each revision with the ConfigMap of its commit, as Argo CD resolves it.
const RESOLVED: [(&str, &str); 14] = [
    ("", "main"),
    ("HEAD", "main"),
    ("main", "main"),
    ("env/staging", "staging"),
    ("refs/heads/env/staging", "staging"),
    ("v1.0.0", "v1-0-0"),
    ("v1.2.0", "v1-2-0"),
    ("refs/tags/v1.2.0", "v1-2-0"),
    ("refs/pull/1/head", "pull"),
    ("1.x", "v1-10-0"),
    ("*", "v1-10-0"),
    ("~1.2", "v1-2-0"),
    (">=1.0.0-0", "candidate"),
    ("3.x", "branch-3-x"),
];

const UNRESOLVED: [&str; 8] = ["HEAD~1", "origin/main", "1.0.0", "v1.2", "4.x", "heads/main", "gone", "--all"];

#[test]
fn a_fetched_revision_resolves_as_in_argo_cd_and_is_then_there_offline() {
    let sandbox = with_server();
    let commit = sha(&sandbox, "untagged");
    let (mut revisions, mut expected): (Vec<&str>, Vec<&str>) = RESOLVED.into_iter().unzip();
    revisions.extend([&commit, &commit[..7]]);
    expected.extend(["untagged"; 2]);
    let input = applications(&revisions);
    assert_eq!(outcomes(&render(&sandbox, "", &input)), ["unseen"; 16]);
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), expected);
    assert_eq!(outcomes(&render(&sandbox.env("PATH", "/nonexistent"), "", &input)), expected);
}

#[test]
fn a_revision_fails_only_if_the_server_says_that_it_is_missing() {
    let sandbox = with_server();
    let (commit, unknown) = (sha(&sandbox, "untagged"), "0123456789".repeat(4));
    let input = applications(&[&UNRESOLVED[..], &[&commit[..6], &unknown, &unknown[..7]]].concat());
    let run = render(&sandbox, "--fetch", &input).says("unable to resolve `origin/main` to a commit of https://git.");
    assert_eq!(outcomes(&run), ["failed"; 11]);
    assert_eq!(outcomes(&render(&sandbox, "", &input)), ["unseen"; 11]);
}

#[test]
fn a_ref_moves_only_with_fetch() {
    let (sandbox, input) = (with_server(), applications(&["main", "1.x", "env/staging"]));
    let before = outcomes(&render(&sandbox, "--fetch", &input));
    in_repository(&sandbox, "server/shop.git", "commit newer; git tag v1.11.0; git branch -qD env/staging");
    assert_eq!(outcomes(&render(&sandbox, "", &input)), before);
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), ["newer", "newer", "failed"]);
    assert_eq!(outcomes(&render(&sandbox, "", &input)), ["newer", "newer", "unseen"]);
}
