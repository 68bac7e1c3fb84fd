//! Bounds on the time and memory of an expansion. Work is counted in bytes handled, so a limit is the same on every machine.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use gotmpl::{TemplateError, Value as Go};
use regex::{Regex, RegexBuilder};

use super::go_template::Stop;

/// For all ApplicationSets together.
pub const WORK_PER_RUN: usize = 512 << 20;
/// For one Go template string, so that a runaway is stopped early and leaves the rest to other sets.
pub const WORK_PER_TEXT: usize = 32 << 20;
/// The longest text that a template or a function may give.
pub const MAX_TEXT: usize = 1 << 20;
/// What one step of a template costs.
pub const STEP_COST: usize = 64;
/// In one text. The parser limits nesting, but recurses without a limit on a chain of `else if`.
pub const MAX_ELSES: usize = 150;
const MAX_DEPTH: usize = 128;

/// What is left of the work that expansion may do. Clones share it.
#[derive(Clone, Debug)]
pub struct Budget(Arc<AtomicUsize>);

impl Default for Budget {
    fn default() -> Self {
        Self::of(WORK_PER_RUN)
    }
}

impl Budget {
    pub(super) fn of(amount: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(amount)))
    }

    /// What cannot be afforded takes all that is left.
    pub(super) fn spend(&self, amount: usize) -> Result<(), Stop> {
        let before = self.0.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(amount)));
        before.is_ok_and(|left| left >= amount).then_some(()).ok_or(Stop::OverBudget)
    }
}

/// Counts the work of the Go template that is running.
#[derive(Default)]
pub struct Meter {
    used: AtomicUsize,
    /// The size of the largest value so far. The engine's own comparisons and loops may go through it at any step.
    largest: AtomicUsize,
    regexes: Mutex<HashMap<String, Option<Regex>>>,
}

impl Meter {
    pub fn start(&self, largest: usize) {
        self.used.store(0, Relaxed);
        self.largest.store(largest, Relaxed);
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed).min(WORK_PER_TEXT)
    }

    pub fn spend(&self, amount: usize) -> gotmpl::Result<()> {
        let amount = amount.min(WORK_PER_TEXT + 1);
        if self.used.fetch_add(amount, Relaxed) + amount > WORK_PER_TEXT { Err(TemplateError::Write) } else { Ok(()) }
    }

    /// One step, which writes so many bytes. They count twice, since they are kept.
    pub fn step(&self, written: usize) -> gotmpl::Result<()> {
        self.spend(STEP_COST + 2 * written + self.largest.load(Relaxed) / 256)
    }

    /// Pays for the arguments or the result of a call. Some functions hold each argument against the others.
    pub fn charge(&self, values: &[Go]) -> gotmpl::Result<()> {
        let size =
            values.iter().map(weigh).try_fold(0, |sum, size| Some(sum + size?).filter(|sum| *sum <= WORK_PER_TEXT));
        let size = size.ok_or(TemplateError::Write)?;
        self.largest.fetch_max(size, Relaxed);
        self.spend(size.saturating_mul(1 + values.len() / 16))
    }

    /// Compiles each pattern once, at the price of the room that it needs. `None` if it does not compile.
    pub fn regex(&self, pattern: &str) -> gotmpl::Result<Option<Regex>> {
        let mut known = self.regexes.lock().map_err(|_| TemplateError::Write)?;
        if let Some(regex) = known.get(pattern) {
            return Ok(regex.clone());
        }
        let mut regex = None;
        for room in [32 << 10, MAX_TEXT] {
            if regex.is_none() {
                self.spend(room)?;
                regex = RegexBuilder::new(pattern).size_limit(room).dfa_size_limit(room).build().ok();
            }
        }
        known.insert(pattern.to_owned(), regex.clone());
        Ok(regex)
    }
}

/// A value's size as if nothing in it were shared. `None` if it is too large or too deep.
pub fn weigh(value: &Go) -> Option<usize> {
    fn add(value: &Go, depth: usize, size: &mut usize) -> Option<()> {
        *size += STEP_COST / 4 + value.as_str().map_or(0, str::len);
        match value {
            _ if depth > MAX_DEPTH || *size > 4 * MAX_TEXT => None,
            Go::List(items) => items.iter().try_for_each(|item| add(item, depth + 1, size)),
            Go::Map(map) => map.iter().try_for_each(|(key, item)| {
                *size += key.len();
                add(item, depth + 1, size)
            }),
            _ => Some(()),
        }
    }
    let mut size = 0;
    add(value, 0, &mut size).map(|()| size)
}
