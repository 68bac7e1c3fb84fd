//! A real control plane, started by `scripts/with-cluster`. Tests that need it are `#[ignore]`d.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::support::{Run, Sandbox};

/// Policies act on the whole cluster, so tests take turns. Each leaves the cluster as it found it.
static TURN: Mutex<()> = Mutex::new(());

pub struct Lab {
    pub kubeconfig: String,
    kubectl: String,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl Lab {
    pub fn take() -> Self {
        let variable =
            |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; use scripts/with-cluster"));
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self { kubeconfig: variable("LAB_KUBECONFIG"), kubectl: variable("LAB_KUBECTL"), _turn: Some(turn) }
    }

    /// A control plane that no other test uses.
    pub fn private(kubeconfig: String, kubectl: String) -> Self {
        Self { kubeconfig, kubectl, _turn: None }
    }

    /// A sandbox whose commands target the cluster.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new().env("KUBECONFIG", &self.kubeconfig).env("ARGOPLAN_TARGET", "kube")
    }

    /// Runs kubectl in a sandbox, with arguments that are separated by spaces.
    pub fn kubectl(&self, sandbox: &Sandbox, line: &str) -> Run {
        Run::of(self.command(sandbox).args(line.split(' ')))
    }

    /// Runs `kubectl VERB OBJECTS`. The objects stay until the result is dropped.
    #[track_caller]
    pub fn install(&self, sandbox: &Sandbox, verb: &str, objects: &str) -> Cleanup {
        let cleanup = self.cleanup(sandbox, objects);
        self.kubectl(sandbox, &format!("{verb} {objects}")).exits(0);
        cleanup
    }

    /// `objects` are kubectl's flags, such as `-n argocd -f app.yaml`.
    pub fn cleanup(&self, sandbox: &Sandbox, objects: &str) -> Cleanup {
        let mut command = self.command(sandbox);
        command.args(["delete", "--ignore-not-found"]).args(objects.split(' '));
        Cleanup(command)
    }

    /// kubectl, still without arguments of its own.
    pub fn command(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.program(&self.kubectl);
        command.arg("--kubeconfig").arg(&self.kubeconfig);
        command
    }

    #[track_caller]
    pub fn get(&self, sandbox: &Sandbox, kind: &str, name: &str) -> Value {
        self.kubectl(sandbox, &format!("get {kind} {name} -o json --show-managed-fields")).exits(0).json()
    }
}

/// Deletes objects from the cluster when it is dropped.
pub struct Cleanup(Command);

impl Drop for Cleanup {
    fn drop(&mut self) {
        Run::of(&mut self.0);
    }
}
