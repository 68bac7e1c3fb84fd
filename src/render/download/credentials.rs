//! The credentials that the user has stored for Helm and Docker. Each goes only to the host that it is stored for.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use process_control::{ChildExt, Control};
use url::Url;

use crate::base::value::Value;
use crate::lang::yaml;
use crate::render::tools::find_program;
use crate::repos::process;

const DOCKER_HUB: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];

#[derive(Default)]
pub struct Access {
    pub authorization: Option<String>,
    pub tls: Tls,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    pub ca_file: String,
    pub cert_file: String,
    pub key_file: String,
    pub skips_verification: bool,
}

/// What `helm repo add` stored for `repository`, if `url` is on the same server.
pub fn for_repository(repository: &Url, url: &Url) -> Access {
    let stored = read(variable("HELM_REPOSITORY_CONFIG").or_else(|| Some(helm_home()?.join("repositories.yaml"))));
    let is_same = |own: Url| {
        [repository, url].iter().all(|other| other.origin() == own.origin())
            && own.path().trim_end_matches('/') == repository.path().trim_end_matches('/')
    };
    let mut entries = stored["repositories"].items().iter();
    let Some(entry) = entries.find(|entry| Url::parse(entry["url"].text()).is_ok_and(is_same)) else {
        return Access::default();
    };
    let [ca_file, cert_file, key_file] = ["caFile", "certFile", "keyFile"].map(|key| entry[key].text().to_owned());
    let skips_verification = entry["insecure_skip_tls_verify"].as_bool() == Some(true);
    let authorization = basic(&entry["username"], &entry["password"]);
    Access { authorization, tls: Tls { ca_file, cert_file, key_file, skips_verification } }
}

/// The `Authorization` header from `helm registry login`, or else from `docker login`.
pub fn for_registry(host: &str) -> Option<String> {
    let helm = variable("HELM_REGISTRY_CONFIG").or_else(|| Some(helm_home()?.join("registry/config.json")));
    let docker = variable("DOCKER_CONFIG").or_else(|| Some(etcetera::home_dir().ok()?.join(".docker")));
    let is_for_host = |key: &str| {
        let key = key.rsplit("://").next().and_then(|address| address.split('/').next()).unwrap_or(key);
        key == host || (DOCKER_HUB.contains(&key) && DOCKER_HUB.contains(&host))
    };
    [helm, docker.map(|directory| directory.join("config.json"))].into_iter().map(read).find_map(|config| {
        if let Some((key, helper)) = config["credHelpers"].entries().find(|(key, _)| is_for_host(key)) {
            return ask_helper(helper.text(), key);
        }
        let (key, entry) = config["auths"].entries().find(|(key, _)| is_for_host(key))?;
        match entry["auth"].text() {
            "" => basic(&entry["username"], &entry["password"])
                .or_else(|| ask_helper(config["credsStore"].as_str()?, key)),
            encoded => Some(format!("Basic {encoded}")),
        }
    })
}

/// The user's own configuration names both the helper and the host, so the input chooses no program.
fn ask_helper(helper: &str, host: &str) -> Option<String> {
    let mut command = Command::new(find_program(&format!("docker-credential-{helper}"))?);
    command.arg("get").current_dir(etcetera::home_dir().ok()?);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    child.stdin.take()?.write_all(host.as_bytes()).ok()?;
    let output =
        child.controlled_with_output().time_limit(process::TIME_LIMIT).terminate_for_timeout().wait().ok()??;
    let answer: Value = serde_json::from_slice(&output.stdout).ok()?;
    basic(&answer["Username"], &answer["Secret"])
}

fn basic(user: &Value, password: &Value) -> Option<String> {
    let pair = format!("{}:{}", user.text(), password.text());
    (pair != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

fn helm_home() -> Option<PathBuf> {
    let usual = || match std::env::consts::OS {
        "windows" => variable("APPDATA"),
        "macos" => Some(etcetera::home_dir().ok()?.join("Library/Preferences")),
        _ => Some(etcetera::home_dir().ok()?.join(".config")),
    };
    variable("HELM_CONFIG_HOME").or_else(|| Some(variable("XDG_CONFIG_HOME").or_else(usual)?.join("helm")))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Null if the file is missing or broken.
fn read(path: Option<PathBuf>) -> Value {
    let text = path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    serde_json::from_str(&text).or_else(|_| yaml::parse(&text)).unwrap_or_default()
}
