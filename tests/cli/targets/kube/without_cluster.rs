//! Bad flags, and servers that answer badly. These tests need no cluster.

use std::io::Write;
use std::net::{TcpListener, TcpStream};

use crate::support::*;

/// A sandbox whose cluster answers every request in this way.
fn answered_by(answer: fn(&Request, &mut TcpStream) -> std::io::Result<()>) -> Sandbox {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = kube_sandbox(&listener);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || Request::read(&stream).map(|request| answer(&request, &mut stream)));
        }
    });
    sandbox
}

#[test]
fn an_endless_response_is_refused_within_a_cap_on_memory_and_time() {
    let sandbox = answered_by(|request, stream| {
        stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n{\"metadata\": {}, \"items\": [")?;
        let filler = vec![b' '; 1 << 20];
        while request.lists("applications") {
            stream.write_all(&filler)?;
        }
        stream.write_all(b"]}")
    });
    Run::of(&mut sandbox.capped_command("export")).exits(2).says("exceeds 256 MiB");
}

#[test]
fn a_server_that_is_no_cluster_is_no_empty_instance() {
    let page = answered_by(|_, stream| stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n<html>Sign in</html>"));
    page.run("export").exits(2).says("not valid Kubernetes API JSON");
    answered_by(|_, stream| stream.write_all(b"HTTP/1.0 404 No\r\n\r\n")).run("export").exits(2);
    answered_by(|_, stream| stream.write_all(b"HTTP/1.0 403 No\r\n\r\n"))
        .run("export")
        .exits(2)
        .says("cannot list any object of the instance");
}

#[test]
fn a_set_is_a_label_value_and_only_for_a_cluster() {
    let sandbox = given(&[app("a")]);
    sandbox.run("apply -f in.json --target kube --set a/b").exits(2).says("up to 63 letters");
    sandbox.run("apply -f in.json --set team --prune all").exits(2).says("--set works only with --target kube");
    sandbox.run("apply -f in.json --target kube").exits(2).says("there is no kubeconfig");
}

/// Every list is empty, and as in Kubernetes 1.30.0 to 1.30.3, those of policies and bindings have no `items`.
fn answer_as_1_30(request: &Request, stream: &mut TcpStream) -> std::io::Result<()> {
    let body = match request.path.contains("validatingadmissionpolic") {
        true => r#"{"kind": "ValidatingAdmissionPolicyList", "metadata": {"resourceVersion": "1"}}"#,
        false => r#"{"metadata": {}, "items": []}"#,
    };
    write!(stream, "HTTP/1.0 200 OK\r\n\r\n{body}")
}

#[test]
fn an_empty_list_may_lack_its_items() {
    assert!(answered_by(answer_as_1_30).json("export").exits(0).list("items").is_empty());
}

#[test]
fn loopback_goes_through_a_proxy_only_if_the_kubeconfig_names_one() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    std::thread::spawn(move || proxy.incoming().for_each(drop));
    let sandbox = answered_by(answer_as_1_30).env("HTTPS_PROXY", &url);
    sandbox.run("export").exits(0);
    let named = sandbox.read("config").replace("\"server\"", &format!("\"proxy-url\":\"{url}\",\"server\""));
    sandbox.write("config", named).run("export").exits(2).says("no response");
}
