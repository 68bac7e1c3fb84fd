//! `--reconcile-delay`: for a while after a write, an instance still enforces its old policies.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::directory::instance_id;
use crate::model::State;
use crate::targets::local::Record;

pub struct Reconciler {
    delay: Duration,
    /// By instance id.
    under_way: Mutex<HashMap<String, Rollout>>,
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
        Self { delay, under_way: Mutex::default() }
    }

    pub fn rollout(&self, record: &Record) -> Option<Rollout> {
        self.under_way().get(&instance_id(record)).cloned()
    }

    /// A write during a rollout restarts the delay.
    pub fn begin(&self, before: &Record) {
        let rollout = || Rollout {
            last_write: Instant::now(),
            policies: before.state.iter().filter(|object| object.kind().is_admission()).cloned().collect(),
            is_first: before.generation == 0,
        };
        self.under_way().entry(instance_id(before)).or_insert_with(rollout).last_write = Instant::now();
    }

    fn under_way(&self) -> MutexGuard<'_, HashMap<String, Rollout>> {
        let mut rollouts = self.under_way.lock().unwrap_or_else(PoisonError::into_inner);
        rollouts.retain(|_, rollout| rollout.last_write.elapsed() < self.delay);
        rollouts
    }
}
