//! A web server on loopback for charts, registries and plain files.

use std::collections::HashMap;
use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::Request;

#[derive(Default)]
struct State {
    /// The status and headers, and the body, by path.
    pages: HashMap<String, (String, Vec<u8>)>,
    /// The start of the paths that are private, the `Authorization` that they need, and the challenge without it.
    locks: Vec<[String; 3]>,
    requests: Vec<Request>,
}

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut first = [0];
                // A TLS handshake starts with this byte.
                let is_plain = stream.peek(&mut first).is_ok() && first != [0x16];
                let Some(request) = is_plain.then(|| Request::read(&stream)).flatten() else { continue };
                let (head, body) = state.lock().unwrap().answer(request);
                let head = format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        server
    }

    pub fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().pages.insert(path.into(), ("200 OK".into(), body.into()));
    }

    pub fn redirect(&self, path: &str, url: &str) {
        self.state.lock().unwrap().pages.insert(path.into(), (format!("302 Found\r\nlocation: {url}"), Vec::new()));
    }

    pub fn lock(&self, start: &str, authorization: &str, challenge: &str) {
        self.state.lock().unwrap().locks.push([start, authorization, challenge].map(str::to_owned));
    }

    /// Serves a chart repository at `path`. Each chart is a map from file names to texts.
    pub fn charts(&self, path: &str, charts: &[Value]) {
        let mut entries = HashMap::<&str, Vec<Value>>::new();
        for files in charts {
            let field = |key| files["Chart.yaml"].as_str().unwrap().lines().find_map(|line| line.strip_prefix(key));
            let [name, version] = ["name: ", "version: "].map(|key| field(key).unwrap());
            let file = format!("{name}-{version}.tgz");
            self.put(&format!("{path}/{file}"), archive(&format!("{name}/"), files));
            entries.entry(name).or_default().push(json!({"name": name, "version": version, "urls": [file]}));
        }
        self.put(&format!("{path}/index.yaml"), json!({"apiVersion": "v1", "entries": entries}).to_string());
    }

    /// Serves an OCI artifact with one layer.
    pub fn artifact(&self, name: &str, tag: &str, media_type: &str, layer: Vec<u8>) -> String {
        let hash = ring::digest::digest(&ring::digest::SHA256, &layer);
        let digest = hash.as_ref().iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"));
        let manifest = json!({"schemaVersion": 2, "layers": [{"mediaType": media_type, "digest": digest}]});
        self.put(&format!("/v2/{name}/manifests/{tag}"), manifest.to_string());
        self.put(&format!("/v2/{name}/blobs/{digest}"), layer);
        digest
    }

    /// The requests since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}

impl State {
    fn answer(&mut self, request: Request) -> (String, Vec<u8>) {
        self.requests.push(request.clone());
        let path = request.path.split('?').next().unwrap();
        let refuses =
            |[start, wanted, _]: &&[String; 3]| path.starts_with(start) && request.header("authorization") != wanted;
        match self.locks.iter().find(refuses) {
            Some([.., challenge]) => (format!("401 Unauthorized\r\nwww-authenticate: {challenge}"), Vec::new()),
            None => self.pages.get(path).cloned().unwrap_or(("404 Not Found".into(), Vec::new())),
        }
    }
}

/// A gzipped tar archive of a map from names to texts, with `prefix` before each name.
pub fn archive(prefix: &str, files: &Value) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, text) in files.as_object().unwrap() {
        let (mut header, bytes) = (tar::Header::new_gnu(), text.as_str().unwrap().as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, format!("{prefix}{name}"), bytes).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
