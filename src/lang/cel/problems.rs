//! Collects the compile errors of an expression, and formats them as the server does.

use std::collections::HashSet;

use super::dialect::VERSION_FLAG;
use super::{CompileError, Problem, Span};

/// The server lists at most this many errors.
const MOST: usize = 100;
const LONGEST_EXCERPT: usize = 16_384;

#[derive(Default)]
pub struct Problems {
    /// Each with the offset that the server points at.
    listed: Vec<(usize, Problem)>,
    count: usize,
}

impl Problems {
    pub fn add(&mut self, at: usize, span: &Span, message: impl Into<String>) {
        self.advise(at, span, message, || None);
    }

    pub fn advise(
        &mut self,
        at: usize,
        span: &Span,
        message: impl Into<String>,
        help: impl FnOnce() -> Option<String>,
    ) {
        self.count = self.count.saturating_add(1);
        if self.count <= MOST {
            self.listed.push((at, Problem { message: message.into(), span: span.clone(), help: help() }));
        }
    }

    /// Whether further errors are only counted, and not listed.
    pub fn is_full(&self) -> bool {
        self.count >= MOST
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Lists the errors after the first `earlier` a second time, as the server does for code that a macro has copied.
    pub fn repeat_since(&mut self, earlier: usize) {
        self.listed.extend_from_within(earlier.min(self.listed.len())..);
        self.listed.truncate(MOST);
        self.count = self.count.saturating_add(self.count - earlier);
    }

    pub fn into_result(mut self, source: &str) -> Result<(), CompileError> {
        if self.count == 0 {
            return Ok(());
        }
        self.listed.sort_by_key(|(at, _)| *at);
        let mut lines: Vec<String> = self.listed.iter().map(|(at, problem)| located(source, *at, problem)).collect();
        if self.count > MOST {
            lines.push(format!("{} more errors were truncated", self.count - MOST));
        }
        self.listed.dedup_by(|(_, one), (_, other)| one.span == other.span && one.message == other.message);
        // A macro of a later version is one mistake, although each use of its variables is an error too.
        let mut upgrades = HashSet::new();
        let is_new = |problem: &Problem| {
            problem.help.clone().filter(|help| help.contains(VERSION_FLAG)).is_none_or(|help| upgrades.insert(help))
        };
        let problems = self.listed.into_iter().map(|(_, problem)| problem).filter(is_new).collect();
        Err(CompileError { message: format!("compilation failed: {}", lines.join("\n")), internal: false, problems })
    }
}

fn located(source: &str, at: usize, problem: &Problem) -> String {
    let (before, after) = source.split_at(source.floor_char_boundary(at));
    let (left, right) = (before.rsplit('\n').next().unwrap_or_default(), after.split('\n').next().unwrap_or_default());
    let (line, column) = (before.matches('\n').count() + 1, left.chars().count() + 1);
    let head = format!("ERROR: <input>:{line}:{column}: {}", problem.message);
    if source.is_empty() || left.len() + right.len() > LONGEST_EXCERPT {
        return head;
    }
    let dots: String = left.chars().map(|char| if char.is_ascii() { '.' } else { '\u{ff0e}' }).collect();
    let caret = if right.starts_with(|char: char| !char.is_ascii()) { '\u{ff3e}' } else { '^' };
    format!("{head}\n | {}\n | {dots}{caret}", [left, right].concat().replace('\t', " "))
}

impl CompileError {
    pub(super) fn single(message: String, problem: &str, span: Span, help: Option<&str>) -> Self {
        let problems = vec![Problem { message: problem.into(), span, help: help.map(Into::into) }];
        Self { message, internal: false, problems }
    }

    /// A limit that the expression as a whole exceeds.
    pub(super) fn limit(problem: &str, source: &str) -> Self {
        let message = format!("compilation failed: ERROR: <input>:-1:0: {problem}");
        Self::single(message, problem, 0..source.len(), Some("split the expression into variables"))
    }

    /// An error that the server reports when it builds a program from the checked expression.
    pub(super) fn instantiation(problem: &str, span: &Span) -> Self {
        let message = format!("program instantiation failed: {problem}");
        Self { internal: true, ..Self::single(message, problem, span.clone(), None) }
    }
}
