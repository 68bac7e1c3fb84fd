//! The literals of an expression. A sample with one of these values is likely to change the verdict.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::base::value::Value;
use crate::lang::go::regexp::Pattern;

const LONGEST_EXAMPLE: usize = 256;

/// The string and integer literals with their spans, found by a rough scan. A regex yields a string that it matches.
pub fn literals(source: &str) -> Vec<(Range<usize>, Value)> {
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let length = match first {
            '\'' | '"' => rest[1..].find(first).map_or(rest.len(), |length| length + 2),
            _ => rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        let token = &rest[..length];
        let literal = if matches!(first, '\'' | '"') {
            let text = token.trim_matches(first);
            let is_regex = source[..start].trim_end_matches('r').trim_end().ends_with("matches(");
            Some(is_regex.then(|| matched_by(text)).flatten().map_or_else(|| text.into(), Value::from))
        } else {
            token.parse().ok().map(Value::Int)
        };
        found.extend(literal.map(|literal| (start..start + length, literal)));
        start += length;
    }
    found
}

fn matched_by(regex: &str) -> Option<String> {
    example(&Pattern::parse(&regex.replace(r"\\", r"\")).ok()?.syntax_tree()?)
}

fn example(regex: &Hir) -> Option<String> {
    let text = match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            ['a', '1'].into_iter().find(holds).or_else(|| Some(class.ranges().first()?.start()))?.into()
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeated) => example(&repeated.sub)?.repeat(LONGEST_EXAMPLE.min(repeated.min as usize)),
        HirKind::Capture(group) => example(&group.sub)?,
        HirKind::Concat(parts) => parts.iter().map(example).collect::<Option<_>>()?,
        HirKind::Alternation(choices) => choices.iter().find_map(example)?,
    };
    (text.len() <= LONGEST_EXAMPLE).then_some(text)
}
