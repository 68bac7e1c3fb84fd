//! Removes known secrets from text that others wrote, such as a server's error.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError, MatchKind};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Confidence, PLACEHOLDER, Sealed, credentials_in, mask};
use crate::base::encoding::escape_html_in_json;

/// Shorter values occur in ordinary words, so they count only between quotes, or after `:` or `=`.
const SHORTEST_BARE: usize = 6;

#[derive(Clone, Default)]
pub struct Scrubber {
    /// The finder takes the longest match, so that no part of a longer secret survives.
    finder: Option<Result<AhoCorasick, BuildError>>,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a Sealed>) -> Self {
        let mut spellings: BTreeSet<String> =
            secrets.into_iter().filter_map(Sealed::expose).flat_map(spellings).collect();
        spellings.remove("");
        // Left to itself the builder makes a DFA, which takes minutes for one long and repetitive value.
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        let build = || AhoCorasick::builder().kind(kind).match_kind(MatchKind::LeftmostLongest).build(&spellings);
        Self { finder: (!spellings.is_empty()).then(build) }
    }

    /// Masks the known values, and also text that clearly has the form of a credential, such as `--set
    /// auth.password=…`.
    pub fn scrub(&self, text: &str) -> String {
        let text = self.remove_known(text);
        let spans = credentials_in(&text).into_iter().filter(|span| span.confidence == Confidence::Sure);
        mask(&text, spans.map(|span| span.range))
    }

    pub fn is_empty(&self) -> bool {
        self.finder.is_none()
    }

    /// Masks only the values that were passed to [`Self::new`].
    pub fn remove_known(&self, text: &str) -> String {
        let is_value = |found: &Range<usize>| {
            let (before, after) = (text[..found.start].trim_end_matches(' '), &text[found.end..]);
            let is_quoted = before.ends_with('"') && after.starts_with('"');
            let is_assigned = before.ends_with([':', '='])
                && !after.starts_with(|next: char| next.is_alphanumeric() || "-_./".contains(next));
            found.len() >= SHORTEST_BARE || is_quoted || is_assigned
        };
        match &self.finder {
            None => text.to_owned(),
            Some(Ok(finder)) => mask(text, finder.find_iter(text).map(|found| found.range()).filter(is_value)),
            Some(Err(_)) => PLACEHOLDER.to_owned(),
        }
    }
}

/// The forms in which a server may echo a value: plain, base64, JSON-escaped, and a line at a time.
fn spellings(bytes: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes);
    let json = serde_json::Value::from(text.as_ref()).to_string();
    let escaped = json[1..json.len() - 1].to_owned();
    let go_escaped = escape_html_in_json(&escaped);
    let lines = text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_BARE).map(str::to_owned);
    lines.chain([BASE64_STANDARD.encode(bytes), escaped, go_escaped, text.to_string()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_goes() {
        let scrubber = Scrubber::new(&[Sealed::new(b"a&b\"secret"), Sealed::new(b"git")]);
        assert_eq!(
            scrubber.scrub(r#"a&b"secret, a\u0026b\"secret, YSZiInNlY3JldA==, "git" of github"#),
            r#"__REDACTED__, __REDACTED__, __REDACTED__, "__REDACTED__" of github"#
        );
    }
}
