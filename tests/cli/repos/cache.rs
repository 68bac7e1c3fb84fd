//! The cache under runs that overlap or are killed, and when it is damaged, read-only or full.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::*;

const REVISIONS: [&str; 4] = ["main", "v1.0.0", "v1.2.0", "env/staging"];
const DEPLOYED: [&str; 4] = ["main", "v1-0-0", "v1-2-0", "staging"];
const FETCH: &str = "render --workloads --target kube --fetch -o json -f in.json";
const ENTRIES: &str = ".cache/argoplan/v1/entries";

#[test]
fn the_cache_is_private_and_tagged() {
    let sandbox = with_server();
    render(&sandbox, "--fetch", &applications(&REVISIONS)).exits(0);
    assert!(sandbox.read(".cache/argoplan/CACHEDIR.TAG").starts_with("Signature: 8a477f597d28d172789f06886806bc55"));
    for entry in walkdir::WalkDir::new(sandbox.path(".cache/argoplan")).into_iter().flatten() {
        let mode = fs::metadata(entry.path()).unwrap().permissions().mode();
        assert!(mode & 0o77 == 0 || entry.file_name() == "CACHEDIR.TAG", "{entry:?}");
    }
}

#[test]
fn runs_at_once_agree_even_while_they_evict_each_other() {
    for size in ["20Ki", "1Gi"] {
        let sandbox = with_server().env("ARGOPLAN_CACHE_SIZE", size);
        sandbox.write_json("in.json", &applications(&REVISIONS));
        let runs = [(); 4].map(|()| sandbox.command(FETCH).stdout(Stdio::piped()).spawn().unwrap());
        runs.into_iter().for_each(|run| assert_eq!(outcomes(&run.wait_with_output().unwrap().into()), DEPLOYED));
        let is_whole = outcomes(&render(&sandbox, "", &applications(&REVISIONS))) == DEPLOYED;
        assert_eq!(is_whole, size == "1Gi");
    }
}

#[test]
fn a_signal_ends_what_the_run_has_started_and_leaves_the_cache_usable() {
    // SIGINT is left out, because a test suite that runs in the background inherits a handler that ignores it.
    for signal in ["TERM", "KILL"] {
        let sandbox = with_server();
        let temporary = sandbox.path("").display().to_string();
        let sandbox = sandbox.env("TMPDIR", &temporary);
        let stuck = application("app-4", "git@ssh.example.com:shop.git", "main");
        sandbox.write_json("in.json", &[applications(&REVISIONS), vec![stuck]].concat());
        sandbox.script("ssh", "trap '' INT TERM; exec sleep 3600 3>~/alive").shell("mkfifo alive");
        let mut run = sandbox.command(FETCH).env("GIT_SSH", sandbox.path("ssh")).spawn().unwrap();
        // Opening waits for `ssh` to start, and reading for it to end.
        let mut alive = fs::File::open(sandbox.path("alive")).unwrap();
        sandbox.shell(&format!("kill -s {signal} {}", run.id()));
        assert!(!run.wait().unwrap().success());
        assert_eq!(alive.read_to_end(&mut Vec::new()).unwrap(), 0);

        let offline = outcomes(&render(&sandbox, "", &applications(&REVISIONS)));
        assert!(offline.iter().zip(DEPLOYED).all(|(found, right)| found == right || found == "unseen"), "{offline:?}");
        assert_eq!(outcomes(&render(&sandbox, "--fetch", &applications(&REVISIONS))), DEPLOYED);
    }
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    let (sandbox, input) = (with_server(), applications(&REVISIONS));
    render(&sandbox, "--fetch", &input).exits(0);
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(bytes.len() - 1), |bytes| bytes[20] ^= 1];
    for damage in damages {
        for path in sandbox.files(ENTRIES).iter().map(|name| sandbox.path(ENTRIES).join(name)) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(outcomes(&render(&sandbox, "", &input)), ["unseen"; 4]);
        assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), DEPLOYED);
        assert_eq!(outcomes(&render(&sandbox, "", &input)), DEPLOYED);
    }
}

#[test]
fn a_cache_that_cannot_be_written_does_not_stop_a_run() {
    let (sandbox, input) = (with_server(), applications(&REVISIONS));
    render(&sandbox, "--fetch", &input[..1]).exits(0);
    // Permissions do not stop root, but a directory in the place of the usage file does.
    sandbox.shell("cd .cache/argoplan; rm v1/usage; mkdir v1/usage; chmod -R a-w .");
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), DEPLOYED);
    assert_eq!(outcomes(&render(&sandbox, "", &input)), ["main", "unseen", "unseen", "unseen"]);
    sandbox.shell("chmod -R u+w .cache; rm -r .cache; touch .cache");
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), DEPLOYED);
}

#[test]
fn the_sample_of_the_first_format_opens() {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("testdata/formats/cache-v1"));
    let directory = sandbox.path("cache-v1").display().to_string();
    // A path that is a link exists, and Argo CD reads nothing below it.
    let input = ["app", "link", "vendor/app"]
        .map(|path| application(&format!("app-{}", path.len()), URL, "main").with("spec source path", path));
    assert_eq!(outcomes(&render(&sandbox.env("XDG_CACHE_HOME", &directory), "", &input)), ["shop", "", "vendored"]);
}
