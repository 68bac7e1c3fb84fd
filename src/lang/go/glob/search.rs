//! Runs a matcher over a text, with a bound on the work.
//!
//! Texts are bytes here, because gobwas/glob mixes up bytes and characters and so can cut a character in two.

use std::collections::HashSet;

use super::matcher::{Matcher, Split, side_width};

/// The most bytes that one match may examine.
const MAX_WORK: usize = 20_000_000;
/// Failures are remembered once this much work is done, so that no pattern takes exponential time.
const REMEMBER_AFTER: usize = 10_000;

/// Where a matcher first matches, and the lengths that the match can have.
type FirstMatch = Option<(usize, Vec<usize>)>;

pub fn run(matcher: &Matcher, text: &[u8]) -> Option<bool> {
    let mut search = Search::default();
    let matched = search.matches(matcher, text);
    (!search.gave_up).then_some(matched)
}

#[derive(Default)]
struct Search {
    work: usize,
    gave_up: bool,
    failures: HashSet<(*const Split, *const [u8]), foldhash::fast::FixedState>,
}

impl Search {
    fn afford(&mut self, text: &[u8]) -> bool {
        self.work += text.len() + 1;
        self.gave_up |= self.work > MAX_WORK;
        !self.gave_up
    }

    fn matches(&mut self, matcher: &Matcher, text: &[u8]) -> bool {
        if !self.afford(text) {
            return false;
        }
        match matcher {
            Matcher::Empty => text.is_empty(),
            Matcher::Anything => true,
            Matcher::Segment(separator) => position(text, separator).is_none(),
            Matcher::Class(class) => {
                // The empty text counts as one invalid character.
                let (character, size) = first_char(text);
                size == text.len() && class.contains(character)
            }
            Matcher::Text(wanted) => text == wanted.as_bytes(),
            Matcher::Starts(start) => text.starts_with(start.as_bytes()),
            Matcher::Ends(end) => text.ends_with(end.as_bytes()),
            Matcher::Contains(inner) => position(text, inner).is_some(),
            Matcher::StartsAndEnds(start, end) => text.starts_with(start.as_bytes()) && text.ends_with(end.as_bytes()),
            Matcher::StartsSegment(start, separator) => {
                text.strip_prefix(start.as_bytes()).is_some_and(|rest| position(rest, separator).is_none())
            }
            Matcher::EndsSegment(end, separator) => {
                text.strip_suffix(end.as_bytes()).is_some_and(|rest| position(rest, separator).is_none())
            }
            Matcher::Run { least, exact, except } => {
                let count = chars(text).count();
                (count == *least || (count > *least && !exact)) && position(text, except).is_none()
            }
            Matcher::Row(cells, width) => chars(text).count() == *width && self.row_starts(cells, text),
            Matcher::Choice(alternatives, _) => alternatives.iter().any(|matcher| self.matches(matcher, text)),
            Matcher::Split(split) => {
                let key = (std::ptr::from_ref(&**split), std::ptr::from_ref(text));
                let matched = !self.failures.contains(&key) && self.split_matches(split, text);
                if !matched && self.work > REMEMBER_AFTER {
                    self.failures.insert(key);
                }
                matched
            }
        }
    }

    fn split_matches(&mut self, split: &Split, text: &[u8]) -> bool {
        let mut from = side_width(&split.left).unwrap_or(0);
        let until = text.len().saturating_sub(side_width(&split.right).unwrap_or(0));
        while from < until {
            let Some((offset, lengths)) = self.find(&split.pivot, &text[from..until]) else {
                return false;
            };
            let (before, rest) = text.split_at(from + offset);
            let after = |length: &usize| rest.get(*length..).unwrap_or_default();
            if self.side_matches(&split.left, before)
                && lengths.iter().rev().any(|length| self.side_matches(&split.right, after(length)))
            {
                return true;
            }
            from = before.len() + first_char(rest).1.max(1);
        }
        false
    }

    fn side_matches(&mut self, side: &Option<Matcher>, text: &[u8]) -> bool {
        side.as_ref().map_or(text.is_empty(), |matcher| self.matches(matcher, text))
    }

    fn row_starts(&mut self, cells: &[(Matcher, usize)], mut text: &[u8]) -> bool {
        for (matcher, width) in cells {
            // A cell ends one byte into its last character, and one of no width takes all that is left.
            let last = width.checked_sub(1).map_or_else(|| chars(text).last(), |index| chars(text).nth(index));
            let Some((start, _)) = last else {
                // Here gobwas/glob reads past the end of the text and panics.
                self.gave_up |= *width == 0;
                return false;
            };
            let (cell, rest) = text.split_at(start + 1);
            if !self.matches(matcher, cell) {
                return false;
            }
            text = rest;
        }
        true
    }

    fn find(&mut self, matcher: &Matcher, text: &[u8]) -> FirstMatch {
        if !self.afford(text) {
            return None;
        }
        match matcher {
            Matcher::Empty => Some((0, vec![0])),
            Matcher::Anything => Some((0, cuts(text, 0))),
            Matcher::Segment(separator) => Some((0, cuts(before(text, separator), 0))),
            Matcher::Class(class) => chars(text)
                .find(|(_, found)| class.contains(*found))
                .map(|(start, found)| (start, vec![found.len_utf8()])),
            Matcher::Text(wanted) => Some((position(text, wanted)?, vec![wanted.len()])),
            Matcher::Starts(start) => find_start(text, start, ""),
            Matcher::StartsSegment(start, separator) => find_start(text, start, separator),
            Matcher::Ends(end) => find_end(text, end, ""),
            Matcher::EndsSegment(end, separator) => find_end(text, end, separator),
            Matcher::Contains(inner) => {
                let end = position(text, inner)? + inner.len();
                Some((0, cuts(&text[end..], end)))
            }
            Matcher::StartsAndEnds(start, end) => find_both_ends(text, start, end),
            Matcher::Run { least, exact, except } => {
                let most = if *exact { 1 } else { usize::MAX };
                let lengths: Vec<usize> = cuts(before(text, except), 0).into_iter().skip(*least).take(most).collect();
                (!lengths.is_empty()).then_some((0, lengths))
            }
            Matcher::Row(cells, width) => {
                let mut starts = chars(text).map(|(start, _)| start).take_while(|start| text.len() - start >= *width);
                Some((starts.find(|start| self.row_starts(cells, &text[*start..]))?, vec![*width]))
            }
            Matcher::Choice(alternatives, _) => {
                let found: Vec<_> = alternatives.iter().filter_map(|matcher| self.find(matcher, text)).collect();
                let first = found.iter().map(|(start, _)| *start).min()?;
                let at_first = found.into_iter().filter(|(start, _)| *start == first);
                let mut lengths: Vec<usize> = at_first.flat_map(|(_, lengths)| lengths).collect();
                lengths.sort_unstable();
                lengths.dedup();
                Some((first, lengths))
            }
            // gobwas/glob never finds a `Split` inside a text.
            Matcher::Split(_) => None,
        }
    }
}

fn find_start(text: &[u8], start: &str, separator: &str) -> FirstMatch {
    let offset = position(text, start)?;
    Some((offset, cuts(before(&text[offset + start.len()..], separator), start.len())))
}

/// Only the first occurrence of the end is tried.
fn find_end(text: &[u8], end: &str, separator: &str) -> FirstMatch {
    let offset = position(text, end)?;
    let start = last_position(&text[..offset], separator).map_or(0, |found| found + 1);
    Some((start, vec![offset + end.len() - start]))
}

fn find_both_ends(text: &[u8], start: &str, end: &str) -> FirstMatch {
    let offset = position(text, start)?;
    let (mut rest, mut lengths) = (&text[offset..], Vec::new());
    while let Some(found) = last_position(rest, end) {
        lengths.push(found + end.len());
        rest = &rest[..found];
    }
    lengths.reverse();
    (!lengths.is_empty()).then_some((offset, lengths))
}

/// An empty needle is found nowhere.
fn position(text: &[u8], needle: &str) -> Option<usize> {
    let first = *needle.as_bytes().first()?;
    text.windows(needle.len()).position(|window| window[0] == first && window == needle.as_bytes())
}

fn last_position(text: &[u8], needle: &str) -> Option<usize> {
    let first = *needle.as_bytes().first()?;
    text.windows(needle.len()).rposition(|window| window[0] == first && window == needle.as_bytes())
}

fn before<'a>(text: &'a [u8], needle: &str) -> &'a [u8] {
    position(text, needle).map_or(text, |offset| &text[..offset])
}

/// The offset of every character boundary, including both ends, with `base` added.
fn cuts(text: &[u8], base: usize) -> Vec<usize> {
    chars(text).map(|(start, _)| start).chain([text.len()]).map(|cut| base + cut).collect()
}

/// A stray byte is one invalid character, as in Go.
pub fn first_char(text: &[u8]) -> (char, usize) {
    let valid = text[..text.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    valid.map_or((char::REPLACEMENT_CHARACTER, text.len().min(1)), |character| (character, character.len_utf8()))
}

fn chars(text: &[u8]) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, (character, size)) = (next, first_char(&text[next..]));
        next += size;
        (size > 0).then_some((start, character))
    })
}
