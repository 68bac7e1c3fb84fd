//! A proxy before the Kubernetes API, on loopback. It records requests, and fails as a test tells it to.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::*;

impl Request {
    pub fn is_dry_run(&self) -> bool {
        self.path.contains("dryRun=All") && !self.path.contains("selfsubjectreviews")
    }

    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.path.contains("dryRun=All")
    }

    pub fn lists(&self, plural: &str) -> bool {
        self.method == "GET" && self.path.contains(&format!("/{plural}?"))
    }

    /// `PATCH applications/web`.
    pub fn summary(&self) -> String {
        let segments: Vec<&str> = self.path.split('?').next().unwrap().split('/').collect();
        format!("{} {}", self.method, segments[segments.len() - 2..].join("/"))
    }
}

pub enum Fault {
    None,
    /// Answers with this code and message. A 429 has a `Retry-After`.
    Refuse(u16, String),
    /// Passes the request on, and hangs up in place of answering.
    LoseAnswer,
    /// Hangs up halfway through the answer.
    CutAnswer,
}

type Hook = Box<dyn FnMut(&Request) -> Fault + Send>;

#[derive(Clone)]
pub struct Proxy {
    hook: Arc<Mutex<Hook>>,
    log: Arc<Mutex<Vec<Request>>>,
}

/// A kubeconfig with one context.
pub fn kubeconfig(cluster: Value, user: Value) -> String {
    let context = json!({"name": "test", "context": {"cluster": "test", "user": "test"}});
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test", "contexts": [context],
        "clusters": [{"name": "test", "cluster": cluster}], "users": [{"name": "test", "user": user}],
    });
    config.to_string()
}

/// A sandbox whose commands take this listener for the cluster. Its kubeconfig is `config`.
pub fn kube_sandbox(listener: &TcpListener) -> Sandbox {
    let server = json!({"server": format!("http://{}", listener.local_addr().unwrap())});
    let sandbox = Sandbox::new().env("ARGOPLAN_TARGET", "kube").env("KUBECONFIG", "config");
    sandbox.write("config", kubeconfig(server, json!({})));
    sandbox
}

impl Cluster {
    /// A cluster whose argoplan commands go through a proxy.
    pub fn behind_proxy() -> (Self, Proxy) {
        let (mut cluster, listener) = (Self::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        cluster.sandbox = kube_sandbox(&listener);
        let proxy = Proxy { hook: Arc::new(Mutex::new(Box::new(|_| Fault::None))), log: Arc::default() };
        let (serving, api) = (proxy.clone(), cluster.api.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (proxy, api) = (serving.clone(), api.clone());
                std::thread::spawn(move || proxy.serve(stream, &api));
            }
        });
        (cluster, proxy)
    }
}

impl Proxy {
    fn serve(&self, mut stream: TcpStream, api: &KubeApi) {
        let Some(request) = Request::read(&stream) else { return };
        self.log.lock().unwrap().push(request.clone());
        let fault = self.hook.lock().unwrap()(&request);
        let headers = request.header_lines(|name| name == "accept" || name == "content-type");
        let forward = || api.exchange(&request.method, &request.path, &headers, &request.body);
        let response = match fault {
            Fault::None => forward(),
            Fault::Refuse(code, message) => {
                let pause = if code == 429 { "Retry-After: 1\r\n" } else { "" };
                format!("HTTP/1.0 {code} No\r\n{pause}\r\n{}", json!({"kind": "Status", "message": message})).into()
            }
            Fault::LoseAnswer => forward()[..0].into(),
            Fault::CutAnswer => {
                let whole = forward();
                whole[..whole.len() * 3 / 4].into()
            }
        };
        // The client may have gone.
        let _ = stream.write_all(&response);
    }

    /// Replaces the hook, and forgets the requests so far.
    pub fn hook(&self, hook: impl FnMut(&Request) -> Fault + Send + 'static) {
        *self.hook.lock().unwrap() = Box::new(hook);
        self.log.lock().unwrap().clear();
    }

    /// Passes every request on, and forgets the requests so far.
    pub fn reset(&self) {
        self.hook(|_| Fault::None);
    }

    /// Runs `act` at the n-th request that is wanted, counting from 1.
    pub fn at(&self, n: usize, wanted: fn(&Request) -> bool, act: impl FnOnce() -> Fault + Send + 'static) {
        let (mut seen, mut act) = (0, Some(act));
        self.hook(move |request| {
            seen += usize::from(wanted(request));
            act.take_if(|_| seen == n).map_or(Fault::None, |act| act())
        });
    }

    /// Lets someone else act just before the first request that is wanted.
    pub fn race(&self, api: &KubeApi, wanted: fn(&Request) -> bool, act: impl FnOnce(&KubeApi) + Send + 'static) {
        let api = api.clone();
        self.at(1, wanted, move || {
            act(&api);
            Fault::None
        });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    pub fn writes(&self) -> Vec<String> {
        self.requests().iter().filter(|request| request.is_write()).map(Request::summary).collect()
    }
}
