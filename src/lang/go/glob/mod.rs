//! The two glob dialects of Argo CD.
//!
//! [`Glob`] answers as gobwas/glob v0.2.3 does, for repositories, destinations and most settings.
//! [`path_match`] answers as Go's `path.Match` and `filepath.Match` do, for resource lists and Git directories.

mod matcher;
mod path;
mod search;
mod simplify;
mod syntax;
#[cfg(test)]
mod tests;

pub use path::{is_path_pattern, path_match};

use matcher::Matcher;
use syntax::Problem;

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Clone, Debug)]
pub struct Glob(Result<Matcher, Problem>);

impl Glob {
    /// `*` and `?` match any character.
    pub fn new(pattern: &str) -> Self {
        Self::compile(pattern, "")
    }

    /// `*` and `?` stop at `/`.
    pub fn segmented(pattern: &str) -> Self {
        Self::compile(pattern, "/")
    }

    fn compile(pattern: &str, separator: &str) -> Self {
        Self(syntax::parse(pattern).map(|parts| simplify::pattern(&parts, separator)))
    }

    /// Why Argo CD cannot compile the pattern, which then matches nothing.
    pub fn malformed(&self) -> Option<&'static str> {
        match self.0 {
            Err(Problem::Malformed(reason)) => Some(reason),
            _ => None,
        }
    }

    /// `None` if the pattern is past the limits on size and work, or if Argo CD's library would crash on it.
    pub fn decide(&self, text: &str) -> Option<bool> {
        match &self.0 {
            Ok(matcher) => search::run(matcher, text.as_bytes()),
            Err(Problem::Malformed(_)) => Some(false),
            Err(Problem::TooLarge) => None,
        }
    }

    /// Whether the text is known to match.
    pub fn matches(&self, text: &str) -> bool {
        self.decide(text) == Some(true)
    }
}

/// Whether a text means itself, and nothing else, in both dialects.
pub fn is_literal(pattern: &str) -> bool {
    !pattern.contains(SPECIAL)
}

/// What every text that a pattern matches starts with.
pub fn literal_prefix(pattern: &str) -> &str {
    &pattern[..pattern.find(SPECIAL).unwrap_or(pattern.len())]
}

/// The pattern that matches this text alone, such as a server with an IPv6 address.
pub fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|character| SPECIAL.contains(&character).then_some('\\').into_iter().chain([character]))
        .collect()
}
