//! Fetching over HTTP and SSH, with the user's credentials.

use std::io::Write;
use std::net::TcpListener;

use super::*;

/// `robot:hunter2-token`.
const AUTHORIZATION: &str = "Basic cm9ib3Q6aHVudGVyMi10b2tlbg==";

/// Serves the repository as plain files behind a password. Such a server has no shallow fetches. Returns its address.
fn serve_files(sandbox: &Sandbox) -> String {
    in_repository(sandbox, "server/shop.git", "git update-server-info");
    let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), sandbox.path("server/shop.git/.git"));
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(request) = Request::read(&stream) else { continue };
            let path = request.path.trim_start_matches("/shop.git/").split('?').next().unwrap();
            let (status, body) = match std::fs::read(root.join(path)) {
                _ if request.header("authorization") != AUTHORIZATION => ("401 No\r\nWWW-Authenticate: Basic", vec![]),
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", vec![]),
            };
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    address
}

#[test]
fn http_uses_the_credential_helper_and_never_prompts() {
    let sandbox = with_server();
    let url = format!("http://{}/shop.git", serve_files(&sandbox));
    let input = [application("app-0", &url, "v1.2.0"), application("app-1", &url, &sha(&sandbox, "untagged"))];
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input).says("terminal prompts disabled")), ["unseen"; 2]);
    sandbox.script("helper", "echo username=robot; echo password=hunter2-token");
    sandbox.shell("git config --global credential.helper \"$PWD/helper\"");
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), ["v1-2-0", "untagged"]);
}

#[test]
fn a_credential_in_a_url_is_in_no_finding_and_not_in_the_cache() {
    let sandbox = with_server();
    let address = serve_files(&sandbox);
    for (user, revision, expected) in [
        ("robot:hunter2-token", "main", "main"),
        ("robot:hunter2-token", "gone", "failed"),
        ("robot:hunter2-wrong", "main", "unseen"),
        ("hunter2", "main", "unseen"),
    ] {
        let input = [application("web", &format!("http://{user}@{address}/shop.git"), revision)];
        let run = render(&sandbox, "--fetch", &input);
        assert_eq!(outcomes(&run), [expected]);
        let messages = [run.messages("render/failed").concat(), run.json()["coverage"].to_string()].concat();
        assert!(!messages.contains("hunter2"), "{messages}");
    }
    let cache = sandbox.tree(".cache");
    assert!(
        !cache.is_empty() && cache.iter().all(|(_, text)| !text.contains("hunter2") && !text.contains("ConfigMap"))
    );
}

#[test]
fn ssh_uses_the_users_command_and_gives_its_reason() {
    let sandbox = with_server();
    let input = [application("web", "git@ssh.example.com:shop.git", "main")];
    sandbox.shell("git config --global core.sshCommand \"$PWD/ssh\"");
    sandbox.script("ssh", "echo 'Permission denied (publickey).' >&2; exit 255");
    let run = render(&sandbox, "--fetch", &input).says("shop.git cannot be fetched: Permission denied (publickey).");
    assert_eq!(outcomes(&run), ["unseen"]);
    sandbox.script("ssh", "for last; do :; done; cd ~/server; exec sh -c \"$last\"");
    assert_eq!(outcomes(&render(&sandbox, "--fetch", &input)), ["main"]);
}

#[test]
fn a_server_that_hangs_up_gives_the_same_message_each_time() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/shop.git", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(Request::read(&stream))));
    let run = render(&Sandbox::new(), "--fetch", &[application("web", &url, "main")]).exits(0);
    assert_eq!(outcomes(&run.says(&format!("{url} cannot be fetched: Empty reply from server"))), ["unseen"]);
}
