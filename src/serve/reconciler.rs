//! `--reconcile-delay`: for a while after a write, an instance still enforces its old policies.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::directory::instance_id;
use crate::model::State;
use crate::targets::local::InstanceRecord;

pub struct Reconciler {
    delay: Duration,
    /// By instance id.
    rollouts: Mutex<HashMap<String, Rollout>>,
}

#[derive(Clone)]
pub struct Rollout {
    last_write: Instant,
    /// The policies and bindings that stay in effect until the rollout ends.
    pub policies: State,
    /// Whether the instance has never been healthy.
    pub is_first: bool,
}

impl Reconciler {
    pub fn new(delay: Duration) -> Self {
        Self { delay, rollouts: Mutex::default() }
    }

    pub fn rollout(&self, record: &InstanceRecord) -> Option<Rollout> {
        self.rollouts().get(&instance_id(record)).cloned()
    }

    /// A write during a rollout restarts the delay.
    pub fn begin(&self, before: &InstanceRecord) {
        let rollout = || Rollout {
            last_write: Instant::now(),
            policies: before.state.iter().filter(|object| object.kind().is_admission()).cloned().collect(),
            is_first: before.generation == 0,
        };
        self.rollouts().entry(instance_id(before)).or_insert_with(rollout).last_write = Instant::now();
    }

    fn rollouts(&self) -> MutexGuard<'_, HashMap<String, Rollout>> {
        let mut rollouts = self.rollouts.lock().unwrap_or_else(PoisonError::into_inner);
        rollouts.retain(|_, rollout| rollout.last_write.elapsed() < self.delay);
        rollouts
    }
}
