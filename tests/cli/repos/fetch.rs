//! What `--fetch` asks of Git, and what it refuses to.

use super::*;

/// Notes each call of `git` in `git.log`.
fn logging_git(sandbox: Sandbox) -> Sandbox {
    let real = Run::of(sandbox.program("sh").args(["-c", "command -v git"])).stdout;
    sandbox.write("git.log", "").script("bin/git", &format!("echo \"$*\" >> ~/git.log; exec {} \"$@\"", real.trim()));
    let directory = sandbox.path("bin");
    sandbox.on_path(directory.to_str().unwrap())
}

#[test]
fn a_server_is_asked_once_in_a_run_and_only_with_fetch() {
    let (sandbox, input) = (logging_git(with_server()), applications(&["HEAD", "main", "refs/heads/main", "v1.0.0"]));
    let count = |command: &str| sandbox.read("git.log").matches(command).count();
    render(&sandbox, "", &input).says("there is no checkout of https://git.example.com/shop.git");
    assert_eq!((count(" ls-remote "), count(" fetch ")), (0, 0));
    render(&sandbox, "--fetch", &input).exits(0);
    assert_eq!((count(" ls-remote "), count(" fetch "), count(" --depth=1 ")), (1, 2, 2));
    render(&sandbox, "--fetch", &input).exits(0);
    assert_eq!((count(" ls-remote "), count(" fetch ")), (2, 2));
}

#[test]
fn a_url_that_names_no_server_never_reaches_git() {
    let sandbox = logging_git(with_server());
    let local = sandbox.path("server/shop.git").display().to_string();
    let urls =
        [&local, &format!("file://{local}"), "ext::true", "--version", "https://git.example.com/../server/shop.git"];
    for url in urls {
        let run = render(&sandbox, "--fetch", &[application("web", url, "HEAD")]).says("not an HTTP, SSH or Git URL");
        assert_eq!(outcomes(&run), ["unseen"]);
    }
    assert!(!sandbox.read("git.log").contains("ls-remote"));
}

#[test]
fn fetching_runs_no_hook_and_leaves_the_repository_of_a_hook_alone() {
    let sandbox = with_server();
    sandbox.script("hooks/reference-transaction", "touch ~/hook-ran").write("tmp/.keep", "");
    sandbox.shell("git init -q own; git config --global core.hooksPath \"$PWD/hooks\"");
    let (before, input) = (sandbox.tree("own"), applications(&[&sha(&sandbox, "untagged")[..8]]));
    let [own, temporary] = ["own/.git", "tmp"].map(|name| sandbox.path(name).display().to_string());
    let sandbox = sandbox.env("GIT_DIR", &own).env("TMPDIR", &temporary);
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), ["untagged"]);
    assert!(!sandbox.path("hook-ran").exists());
    assert_eq!((sandbox.tree("own"), sandbox.files("tmp")), (before, vec![".keep".to_owned()]));
}

#[test]
fn submodules_are_fetched_at_their_commits() {
    let sandbox = with_server();
    in_repository(&sandbox, "server/inner.git", "commit inner");
    let add = "git submodule -q add https://git.example.com/inner.git";
    in_repository(&sandbox, "server/outer.git", &format!("{add} nested; commit outer"));
    let modules = "git submodule -q add ../outer.git vendor/outer; git submodule -q add ~/server/inner.git local";
    in_repository(&sandbox, "server/shop.git", &format!("{modules}; commit top"));
    in_repository(&sandbox, "server/inner.git", "commit later");

    let paths = ["app", "vendor/outer/app", "vendor/outer/nested/app", "local/app"];
    let at = |(application, path): (Value, &str)| application.with("spec source path", path);
    let input: Vec<Value> = applications(&["HEAD"; 4]).into_iter().zip(paths).map(at).collect();
    for flags in ["--fetch", ""] {
        assert_eq!(outcomes(&render(&sandbox, flags, &input)), ["top", "outer", "inner", "unseen"]);
    }
}
