//! Limits on the time and memory of templates. Work is counted in bytes handled, so a limit is the same on every machine.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use gotmpl::{TemplateError, Value as Go};
use regex::Regex;

use super::RenderError;
use crate::lang::go::regexp::Pattern;

/// For all templates of one run together.
const WORK_PER_RUN: usize = 512 << 20;
/// For one template, so that a runaway loop is stopped early and leaves the rest of the budget to other templates.
const WORK_PER_TEXT: usize = 32 << 20;
/// The longest text that a template or a function may return.
pub const MAX_TEXT: usize = 1 << 20;
/// What one step of a template costs.
pub const STEP_COST: usize = 64;
/// What translating one byte of a regular expression costs.
const PATTERN_BYTE_COST: usize = 100;
const MAX_DEPTH: usize = 128;

/// The work that rendering may still do. Clones share one budget.
#[derive(Clone, Debug)]
pub struct Budget(Arc<AtomicUsize>);

impl Default for Budget {
    fn default() -> Self {
        Self::of(WORK_PER_RUN)
    }
}

impl Budget {
    pub fn of(amount: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(amount)))
    }

    /// An amount that exceeds the budget empties it, so that all later work fails too.
    pub fn spend(&self, amount: usize) -> Result<(), RenderError> {
        let before = self.0.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(amount)));
        before.is_ok_and(|left| left >= amount).then_some(()).ok_or(RenderError::OverBudget)
    }
}

/// Counts the work of the Go template that is running.
#[derive(Default)]
pub struct Meter {
    used: AtomicUsize,
    /// The size of the largest value so far. `gotmpl`'s comparisons and loops may traverse that value at any step.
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

    /// Counts one step. The bytes that the step writes count twice, because they stay in memory.
    pub fn step(&self, written: usize) -> gotmpl::Result<()> {
        self.spend(STEP_COST + 2 * written + self.largest.load(Relaxed) / 256)
    }

    /// Counts the arguments or the result of a call. Some functions compare each argument with all others, so many cost more.
    pub fn charge(&self, values: &[Go]) -> gotmpl::Result<()> {
        let size =
            values.iter().map(weigh).try_fold(0, |sum, size| Some(sum + size?).filter(|sum| *sum <= WORK_PER_TEXT));
        let size = size.ok_or(TemplateError::Write)?;
        self.largest.fetch_max(size, Relaxed);
        self.spend(size.saturating_mul(1 + values.len() / 16))
    }

    /// Compiles each pattern once, and counts the memory that it needs as work. `None` if the pattern does not compile.
    pub fn regex(&self, pattern: &str) -> gotmpl::Result<Option<Regex>> {
        let mut known = self.regexes.lock().map_err(|_| TemplateError::Write)?;
        if let Some(regex) = known.get(pattern) {
            return Ok(regex.clone());
        }
        self.spend(pattern.len().saturating_mul(PATTERN_BYTE_COST))?;
        let mut regex = None;
        if let Ok(parsed) = Pattern::parse_with_captures(pattern) {
            for bytes in [32 << 10, MAX_TEXT] {
                if regex.is_none() {
                    self.spend(bytes)?;
                    regex = parsed.compile_within(bytes);
                }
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

/// Fails if a function is about to build a result of more than [`MAX_TEXT`] bytes or items.
pub fn check_size(size: usize) -> gotmpl::Result<()> {
    if size > MAX_TEXT { Err(TemplateError::Write) } else { Ok(()) }
}
