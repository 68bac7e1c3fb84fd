//! A real Argo CD that one test has to itself, started by `scripts/argo-lab`. Tests that need it are `#[ignore]`d.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use super::*;

const PORTS_OF_A_LAB: u16 = 20;
/// Long enough for a busy machine. A test waits this long only before it fails.
const PATIENCE: Duration = Duration::from_secs(180);

static LABS_STARTED: AtomicU16 = AtomicU16::new(0);

pub struct ArgoCd {
    /// Its namespace is `argocd`.
    pub api: KubeApi,
    /// Its commands target the cluster, and find the lab's Helm and Kustomize.
    pub sandbox: Sandbox,
    pub lab: Lab,
    folder: PathBuf,
    /// Stops the servers when its input ends, so they also stop if the test is killed.
    supervisor: Child,
    _proxy: KubectlProxy,
}

impl ArgoCd {
    pub fn start() -> Self {
        let first = std::env::var("LAB_PORT").map_or(16443, |port| port.parse().unwrap());
        let port: u16 = first + PORTS_OF_A_LAB * (1 + LABS_STARTED.fetch_add(1, Ordering::Relaxed));
        let mut command = Command::new(repository("scripts/argo-lab"));
        let mut supervisor =
            command.args(["run", &port.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(supervisor.stdout.take().unwrap()).lines();
        let [kubeconfig, kubectl, tools] = [(); 3].map(|()| lines.next().expect("the lab did not start").unwrap());
        let folder = Path::new(&kubeconfig).parent().unwrap().to_owned();
        let lab = Lab::private(kubeconfig, kubectl);
        let sandbox = lab.sandbox().on_path(&tools);
        let proxy = KubectlProxy::start(&lab, &sandbox);
        Self { api: proxy.api("argocd"), sandbox, lab, folder, supervisor, _proxy: proxy }
    }

    fn control(&self, action: &str, arguments: &[&str]) -> Run {
        Run::of(Command::new(repository("scripts/argo-lab")).arg(action).arg(&self.folder).args(arguments))
    }

    /// Commits a directory of the sandbox to the branch `main` of the repository of that name. Returns its URL.
    #[track_caller]
    pub fn publish(&self, directory: &str) -> String {
        let source = self.sandbox.path(directory);
        self.control("publish", &[directory, source.to_str().unwrap()]).exits(0).stdout.trim().to_owned()
    }

    /// Runs the `argocd` CLI, with arguments that are separated by spaces.
    pub fn argocd(&self, line: &str) -> Run {
        self.control("argocd", &line.split(' ').collect::<Vec<_>>())
    }

    /// Restarts `application-controller` or `applicationset-controller` with additional flags.
    #[track_caller]
    pub fn restart(&self, controller: &str, flags: &str) {
        self.control("restart", &[controller, &format!("--flags={flags}")]).exits(0);
    }

    pub fn log(&self, component: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.folder.join(format!("{component}.log"))).unwrap()).into()
    }

    pub fn kubectl(&self, line: &str) -> Run {
        self.lab.kubectl(&self.sandbox, line)
    }

    /// Writes manifests with `kubectl apply`, so that argoplan has no part in it.
    #[track_caller]
    pub fn kubectl_apply(&self, manifests: &[Value]) {
        self.sandbox.write_json("kubectl.json", manifests);
        self.kubectl("apply -f kubectl.json").exits(0);
    }

    /// Waits until an object such as `applications/web` meets a condition, and returns it.
    #[track_caller]
    pub fn wait_for(&self, place: &str, holds: impl Fn(&Value) -> bool) -> Value {
        self.poll(place, || (), holds)
    }

    /// The same for an Application, which is refreshed meanwhile. Argo CD polls Git only every few minutes, and a sync
    /// status or health that it wrote in the middle of a sync can stay just as long.
    #[track_caller]
    pub fn refresh_until(&self, application: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let live = self.poll(&format!("applications/{application}"), || self.ask_for_refresh(application), holds);
        // A refresh that is still on its way would race with the test's next step.
        self.wait_for_refresh(application);
        live
    }

    /// Returns an Application once Argo CD has compared it with Git again.
    #[track_caller]
    pub fn refresh(&self, application: &str) -> Value {
        self.ask_for_refresh(application);
        self.wait_for_refresh(application)
    }

    /// Waits until the controller has seen a set as it is now. It removes the annotation at the end of a pass.
    #[track_caller]
    pub fn refresh_set(&self, set: &str) {
        let place = format!("applicationsets/{set}");
        self.api.patch(&place, "webhook", json!({"metadata": {"annotations": {SET_REFRESH: "true"}}}));
        self.wait_for(&place, |live| live["metadata"]["annotations"][SET_REFRESH].is_null());
    }

    /// Starts a sync as `argocd app sync --prune` does, without retries. Returns the Application when it has ended.
    #[track_caller]
    pub fn sync(&self, application: &str) -> Value {
        let place = format!("applications/{application}");
        let operation =
            json!({"initiatedBy": {"username": "test"}, "sync": {"prune": true, "syncStrategy": {"hook": {}}}});
        let options = self.api.get(&place)["spec"]["syncPolicy"]["syncOptions"].clone();
        let patch =
            json!({"operation": operation.with("sync syncOptions", options), "status": {"operationState": null}});
        self.api.patch(&place, "argocd-server", patch);
        self.wait_for(&place, |live| live["operation"].is_null() && sync_has_ended(live))
    }

    fn ask_for_refresh(&self, application: &str) {
        let patch = json!({"metadata": {"annotations": {REFRESH: "hard"}}});
        self.api.send("PATCH", &self.api.path(&format!("applications/{application}")), &patch);
    }

    #[track_caller]
    fn wait_for_refresh(&self, application: &str) -> Value {
        self.wait_for(&format!("applications/{application}"), |live| live["metadata"]["annotations"][REFRESH].is_null())
    }

    #[track_caller]
    fn poll(&self, place: &str, nudge: impl Fn(), holds: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        for round in 0.. {
            let live = self.api.get(place);
            if holds(&live) {
                return live;
            }
            assert!(start.elapsed() < PATIENCE, "timed out waiting for {place}: {live:#}");
            if round % 10 == 0 {
                nudge();
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        unreachable!()
    }
}

impl Drop for ArgoCd {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.supervisor.wait().unwrap();
    }
}

const REFRESH: &str = "argocd.argoproj.io/refresh";
const SET_REFRESH: &str = "argocd.argoproj.io/application-set-refresh";

/// An Application that deploys a directory of a published repository to the namespace of its own name.
pub fn lab_app(name: &str, url: &str, path: &str) -> Value {
    let source = json!({"repoURL": url, "path": path, "targetRevision": "main"});
    let application = app(name).with("spec source", source).with("spec destination namespace", name);
    application.with("spec syncPolicy syncOptions", json!(["CreateNamespace=true"]))
}

pub fn sync_has_ended(application: &Value) -> bool {
    ["Succeeded", "Failed", "Error"].iter().any(|phase| application["status"]["operationState"]["phase"] == *phase)
}

/// Whether the last sync succeeded, and the cluster still matches Git.
pub fn is_synced(application: &Value) -> bool {
    let status = &application["status"];
    status["operationState"]["phase"] == "Succeeded" && status["sync"]["status"] == "Synced"
}

/// The message of an Application's or ApplicationSet's condition, if the condition holds.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a str> {
    let conditions = object["status"]["conditions"].as_array()?;
    conditions.iter().find(|one| one["type"] == kind && one["status"] != "False")?["message"].as_str()
}
