//! One entry of an allowlist, and three-valued logic in which `None` means undetermined.

use regex::RegexBuilder;

use crate::argocd::repo_url::normalize;
use crate::lang::go::glob::Glob;

pub fn and(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

pub fn or(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    not(and(not(left), not(right)))
}

pub fn not(answer: Option<bool>) -> Option<bool> {
    answer.map(|answer| !answer)
}

/// A glob that a leading `!` turns into a denial.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Without the `!`, and for a repository in normal form.
    pub text: String,
    pub is_denial: bool,
    pub glob: Glob,
}

impl Pattern {
    /// For a destination's server, name or namespace.
    pub fn new(entry: &str) -> Self {
        let text = entry.strip_prefix('!').unwrap_or(entry);
        Self { text: text.to_owned(), is_denial: entry.starts_with('!'), glob: Glob::new(text) }
    }

    pub fn repository(entry: &str) -> Self {
        let normal = entry.strip_prefix('!').map_or_else(|| normalize(entry), |url| format!("!{}", normalize(url)));
        let text = normal.strip_prefix('!').unwrap_or(&normal);
        let glob = if normal == "*" { Glob::new(text) } else { Glob::segmented(text) };
        Self { text: text.to_owned(), is_denial: normal.starts_with('!'), glob }
    }

    /// A denial accepts every text that its glob does not match.
    pub fn accepts(&self, text: &str) -> Option<bool> {
        self.glob.decide(text).map(|matched| matched != self.is_denial)
    }

    /// As [`Self::accepts`], for a text that is unknown but not empty.
    pub fn accepts_unknown(&self) -> Option<bool> {
        let matched = match self.text.as_str() {
            "*" | "**" => true,
            text if text.is_empty() || self.glob.malformed().is_some() => false,
            _ => return None,
        };
        Some(matched != self.is_denial)
    }
}

/// An entry of `sourceNamespaces` or `application.namespaces`: a glob, or `/regex/`.
#[derive(Clone, Debug)]
pub enum NamespacePattern {
    Glob(Glob),
    /// `None` for an expression that only Argo CD's .NET-style engine can compile, such as one with a look-ahead.
    Regex(Option<regex::Regex>),
}

impl NamespacePattern {
    pub fn new(entry: &str) -> Self {
        match entry.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
            Some(regex) => Self::Regex(RegexBuilder::new(regex).size_limit(1 << 20).build().ok()),
            None => Self::Glob(Glob::new(entry)),
        }
    }

    pub fn any_matches(patterns: &[Self], namespace: &str) -> Option<bool> {
        let answers = patterns.iter().map(|pattern| match pattern {
            Self::Glob(glob) => glob.decide(namespace),
            Self::Regex(regex) => regex.as_ref().map(|regex| regex.is_match(namespace)),
        });
        answers.fold(Some(false), or)
    }
}
