//! One test's own namespace on the [`Lab`] cluster, and direct access to its API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::*;

pub const SET_LABEL: &str = "argoplan/set.v1";

const ARGO_API: &str = "/apis/argoproj.io/v1alpha1";
const ADMISSION_BETA_API: &str = "/apis/admissionregistration.k8s.io/v1beta1";
const RBAC_API: &str = "/apis/rbac.authorization.k8s.io/v1";
const ADMISSION_API: &str = "/apis/admissionregistration.k8s.io/v1";

/// In the order in which they are cleaned up: the root, the plural, and whether it is namespaced.
const COLLECTIONS: [(&str, &str, bool); 14] = [
    (ADMISSION_API, "validatingadmissionpolicybindings", false),
    (ADMISSION_API, "validatingadmissionpolicies", false),
    (ADMISSION_BETA_API, "mutatingadmissionpolicybindings", false),
    (ADMISSION_BETA_API, "mutatingadmissionpolicies", false),
    (RBAC_API, "clusterroles", false),
    (RBAC_API, "clusterrolebindings", false),
    (RBAC_API, "roles", true),
    (RBAC_API, "rolebindings", true),
    (ARGO_API, "applications", true),
    (ARGO_API, "applicationsets", true),
    (ARGO_API, "appprojects", true),
    ("/api/v1", "configmaps", true),
    ("/api/v1", "secrets", true),
    ("/api/v1", "serviceaccounts", true),
];

/// A `kubectl proxy`, which runs until it is dropped.
pub struct KubectlProxy {
    process: Child,
    address: String,
}

impl KubectlProxy {
    pub fn start(lab: &Lab, sandbox: &Sandbox) -> Self {
        let mut process = lab.command(sandbox).args(["proxy", "--port=0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { process, address: line.trim().rsplit(' ').next().unwrap().to_owned() }
    }

    pub fn api(&self, namespace: &str) -> KubeApi {
        KubeApi { address: self.address.clone(), namespace: namespace.into() }
    }
}

impl Drop for KubectlProxy {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// The API as an administrator, through `kubectl proxy`.
#[derive(Clone)]
pub struct KubeApi {
    address: String,
    pub namespace: String,
}

impl KubeApi {
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// Sends a request whose headers each end in CRLF, and returns the whole response.
    pub fn exchange(&self, method: &str, path: &str, headers: &str, body: &str) -> Vec<u8> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!("{method} {path} HTTP/1.0\r\nHost: {}\r\nContent-Length: {}", self.address, body.len());
        stream.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes()).unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        response
    }

    /// The object, or the server's `Status`.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let form = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let response = self.exchange(method, path, &format!("Content-Type: application/{form}\r\n"), &body);
        serde_json::from_str(String::from_utf8(response).unwrap().split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// The path of `applications` or `applications/web`. The end of a plural is enough for a policy or its binding.
    pub fn path(&self, place: &str) -> String {
        let (word, name) = place.split_at(place.find('/').unwrap_or(place.len()));
        let exact = COLLECTIONS.iter().find(|(_, plural, _)| *plural == word);
        match exact.or(COLLECTIONS.iter().find(|(_, plural, _)| plural.ends_with(word))).unwrap() {
            (root, plural, true) => format!("{root}/namespaces/{}/{plural}{name}", self.namespace),
            (root, plural, false) => format!("{root}/{plural}{name}"),
        }
    }

    pub fn get(&self, place: &str) -> Value {
        self.send("GET", &self.path(place), &Value::Null)
    }

    pub fn names(&self, plural: &str) -> Vec<String> {
        names(&self.items(plural).into())
    }

    /// Kubernetes 1.30.3 leaves `items` out of an empty list of policies.
    fn items(&self, plural: &str) -> Vec<Value> {
        accepted(self.get(plural))["items"].as_array().cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn create(&self, plural: &str, manifest: &Value) -> Value {
        self.create_as("someone", plural, manifest)
    }

    #[track_caller]
    pub fn create_as(&self, manager: &str, plural: &str, manifest: &Value) -> Value {
        accepted(self.send("POST", &format!("{}?fieldManager={manager}", self.path(plural)), manifest))
    }

    #[track_caller]
    pub fn patch(&self, place: &str, manager: &str, patch: Value) {
        accepted(self.send("PATCH", &format!("{}?fieldManager={manager}", self.path(place)), &patch));
    }

    pub fn delete(&self, place: &str) {
        self.send("DELETE", &self.path(place), &Value::Null);
    }

    /// Writes a status, as Argo CD's controller does all the time.
    pub fn report_health(&self, application: &str, health: &str) {
        let status = json!({"status": {"health": {"status": health}}});
        self.patch(&format!("applications/{application}"), "argocd-application-controller", status);
    }

    pub fn admits(&self, application: &Value) -> bool {
        self.send("POST", &format!("{}?dryRun=All", self.path("applications")), application)["kind"] != "Status"
    }

    /// Everything in the namespace, and the policies, without what differs from one write to the next.
    pub fn contents(&self) -> Vec<Value> {
        let ours = COLLECTIONS.iter().filter(|(root, _, namespaced)| *namespaced || *root == ADMISSION_API);
        let mut items: Vec<Value> = ours.flat_map(|row| self.items(row.1)).collect();
        for item in &mut items {
            item.as_object_mut().unwrap().remove("status");
            let is_authored = |key: &str| ["name", "labels", "annotations", "finalizers"].contains(&key);
            item["metadata"].as_object_mut().unwrap().retain(|key, _| is_authored(key));
        }
        items
    }

    /// Empties the namespace, and removes the cluster-wide objects that carry its name as a label.
    pub fn clear(&self) {
        for (_, plural, namespaced) in COLLECTIONS {
            let selector = if namespaced { String::new() } else { format!("?labelSelector=test%3D{}", self.namespace) };
            self.send("DELETE", &format!("{}{selector}", self.path(plural)), &Value::Null);
        }
        for name in self.names("applications") {
            self.send("PATCH", &self.path(&format!("applications/{name}")), &json!({"metadata": {"finalizers": null}}));
        }
    }
}

#[track_caller]
fn accepted(answer: Value) -> Value {
    assert_ne!(answer["kind"], "Status", "{answer}");
    answer
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let is_so = |_| holds() || (std::thread::sleep(Duration::from_millis(100)), false).1;
    assert!((0..600).any(is_so), "timed out: {what}");
}

/// `argocd-cm` with the label that Argo CD needs to find it on a cluster.
pub fn labelled_argocd_cm(data: Value) -> Value {
    argocd_cm(data).with("metadata labels app.kubernetes.io/part-of", "argocd")
}

/// An empty instance in a new namespace. Dropping it deletes the namespace.
pub struct Cluster {
    pub api: KubeApi,
    pub sandbox: Sandbox,
    pub lab: Lab,
    others: Vec<KubeApi>,
    _proxy: KubectlProxy,
}

impl Cluster {
    pub fn new() -> Self {
        let lab = Lab::take();
        let sandbox = lab.sandbox();
        let proxy = KubectlProxy::start(&lab, &sandbox);
        let api = proxy.api(&format!("test-{:08x}", fastrand::u32(..)));
        let cluster = Self { api, sandbox, lab, others: Vec::new(), _proxy: proxy };
        cluster.create_namespace(&cluster.api);
        cluster
    }

    fn create_namespace(&self, api: &KubeApi) {
        accepted(api.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": api.namespace}})));
    }

    /// A further namespace, whose name is the first one's with a suffix.
    pub fn neighbour(&mut self, suffix: &str) -> KubeApi {
        let api = self.api.in_namespace(&format!("{}-{suffix}", self.api.namespace));
        self.create_namespace(&api);
        self.others.push(api.clone());
        api
    }

    /// The command line for this instance.
    pub fn line(&self, line: &str) -> String {
        format!("{line} -n {}", self.api.namespace)
    }

    pub fn run(&self, line: &str) -> Run {
        self.sandbox.run(&self.line(line))
    }

    /// Runs a command with `-o json` on manifests.
    pub fn on(&self, line: &str, manifests: &[Value]) -> Run {
        self.sandbox.on(&self.line(line), manifests)
    }

    /// Applies, and checks that the server stored what was predicted and that nothing is left to do.
    #[track_caller]
    pub fn converge(&self, flags: &str, manifests: &[Value]) -> Run {
        let run = self.on(&format!("apply {flags}"), manifests).exits(0).never_says("kube/altered");
        self.on("diff", manifests).exits(0);
        run
    }

    #[track_caller]
    pub fn kubectl(&self, line: &str, manifests: &[Value]) {
        self.sandbox.write_json("kubectl.json", manifests);
        let line = self.line(&format!("{line} -f kubectl.json"));
        self.lab.kubectl(&self.sandbox, &line).exits(0);
    }

    /// Marks a cluster-wide object for the cleanup.
    pub fn mark(&self, manifest: Value) -> Value {
        manifest.with("metadata labels test", json!(self.api.namespace))
    }

    /// The policy `guard`. It matches only this namespace, because a deleted policy stays in force for about a second.
    pub fn policy(&self, expression: &str) -> Value {
        let mut policy = self.mark(policy("guard"));
        let spec = &mut policy["spec"];
        spec["matchConstraints"]["resourceRules"][0]["operations"] = json!(["CREATE", "UPDATE"]);
        spec["matchConstraints"]["namespaceSelector"] =
            json!({"matchLabels": {"kubernetes.io/metadata.name": self.api.namespace}});
        spec["matchConditions"] =
            json!([{"name": "spec-changed", "expression": "oldObject == null || object.spec != oldObject.spec"}]);
        spec["validations"] = json!([{"expression": expression, "message": "the guard says no"}]);
        policy
    }

    pub fn binding(&self, name: &str, action: &str) -> Value {
        self.mark(binding(name, "guard")).with("spec validationActions", json!([action]))
    }

    /// The policy, a binding that denies, and more.
    pub fn guarded(&self, expression: &str, more: &[Value]) -> Vec<Value> {
        [&[self.policy(expression), self.binding("guard", "Deny")], more].concat()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for api in self.others.iter().chain([&self.api]) {
            api.clear();
            api.send("DELETE", &format!("/api/v1/namespaces/{}", api.namespace), &Value::Null);
        }
    }
}
