//! Reduces a parsed pattern to matchers.
//!
//! The shortcuts that gobwas/glob takes change what a pattern matches: `team-*-prod` becomes a test of both ends,
//! which `team-prod` passes. To get the same results, this module takes the same shortcuts in the same order.

use std::ops::Range;

use indexmap::IndexSet;

use super::matcher::{Matcher, Split};
use super::syntax::{Class, Part};

pub fn pattern(parts: &[Part], separator: &str) -> Matcher {
    sequence(parts.iter().map(|part| single(part, separator)).collect())
}

fn single(part: &Part, separator: &str) -> Matcher {
    match part {
        Part::Text(text) => Matcher::Text(text.clone()),
        Part::Star if !separator.is_empty() => Matcher::Segment(separator.to_owned()),
        Part::Star | Part::DoubleStar => Matcher::Anything,
        Part::One => Matcher::Class(Class::Except(separator.to_owned())),
        Part::Class(Class::Among(only)) if only.chars().count() == 1 => Matcher::Text(only.clone()),
        Part::Class(class) => Matcher::Class(class.clone()),
        Part::Choice(alternatives) => choice(alternatives.iter().map(Vec::as_slice).collect(), separator),
    }
}

fn choice(alternatives: Vec<&[Part]>, separator: &str) -> Matcher {
    if let [only] = alternatives[..] {
        return pattern(only, separator);
    }
    let (head, tail) = shared_ends(&alternatives);
    if head.is_empty() && tail.is_empty() {
        let matchers: Vec<Matcher> = alternatives.iter().map(|parts| pattern(parts, separator)).collect();
        // gobwas/glob ignores leading alternatives that have no fixed width.
        let mut widths = matchers.iter().map(Matcher::width).skip_while(Option::is_none);
        let width = widths.next().flatten().filter(|first| widths.all(|width| width == Some(*first)));
        return Matcher::Choice(matchers, width);
    }
    let middles: IndexSet<&[Part]> =
        alternatives.iter().map(|parts| parts.get(head.len()..parts.len() - tail.len()).unwrap_or_default()).collect();
    let middle =
        middles.iter().any(|parts| !parts.is_empty()).then(|| choice(middles.into_iter().collect(), separator));
    let end = |parts: &[Part]| (!parts.is_empty()).then(|| pattern(parts, separator));
    sequence([end(head), middle, end(tail)].into_iter().flatten().collect())
}

/// The parts with which all alternatives begin, and those with which they all end.
fn shared_ends<'a>(alternatives: &[&'a [Part]]) -> (&'a [Part], &'a [Part]) {
    let Some((position, shortest)) = alternatives.iter().enumerate().min_by_key(|(_, parts)| parts.len()) else {
        return (&[], &[]);
    };
    let length = shortest.len();
    let (mut head, mut tail, mut head_grows, mut tail_grows) = (0, 0, true, true);
    for step in 0..length {
        if head + tail >= length {
            break;
        }
        for (_, other) in alternatives.iter().enumerate().filter(|(index, _)| *index != position) {
            head_grows &= other[step] == shortest[step];
            let ends_meet = head_grows && 2 * step + 1 >= length;
            tail_grows &= !ends_meet && other[other.len() - 1 - step] == shortest[length - 1 - step];
        }
        head += usize::from(head_grows);
        tail += usize::from(tail_grows);
    }
    (&shortest[..head], &shortest[length - tail..])
}

fn sequence(mut matchers: Vec<Matcher>) -> Matcher {
    while let Some((span, fused)) = best_fusion(&matchers) {
        matchers.splice(span, [fused]);
    }
    tree(&matchers).unwrap_or(Matcher::Empty)
}

/// The run of matchers to fuse next. A later run is preferred if it has more parts or is wider.
fn best_fusion(matchers: &[Matcher]) -> Option<(Range<usize>, Matcher)> {
    let widths: Vec<Option<usize>> = matchers.iter().map(Matcher::width).collect();
    let mut best: Option<(Range<usize>, Option<usize>)> = None;
    for start in 0..matchers.len() {
        for end in (start + 2..=matchers.len()).rev() {
            let width = match wildcards(&matchers[start..end]) {
                Some(_) => None,
                None => match widths[start..end].iter().copied().sum::<Option<usize>>() {
                    None => continue,
                    width => width,
                },
            };
            let improves = |(span, best_width): &(Range<usize>, Option<usize>)| {
                span.len() < end - start || best_width.is_some_and(|best_width| width > Some(best_width))
            };
            if best.as_ref().is_none_or(improves) {
                best = Some((start..end, width));
            }
        }
    }
    let (span, _) = best?;
    Some((span.clone(), wildcards(&matchers[span.clone()]).or_else(|| row(&matchers[span]))?))
}

/// One matcher for wildcards that all exclude the same characters.
fn wildcards(matchers: &[Matcher]) -> Option<Matcher> {
    let (mut shared, mut least) = (None, 0);
    for matcher in matchers {
        let except = match matcher {
            Matcher::Anything => "",
            Matcher::Segment(except) => except,
            Matcher::Class(Class::Except(except)) => {
                least += 1;
                except
            }
            _ => return None,
        };
        if *shared.get_or_insert(except) != except {
            return None;
        }
    }
    Some(match (least, shared?) {
        (0, "") => Matcher::Anything,
        (0, except) => Matcher::Segment(except.to_owned()),
        (_, except) => Matcher::Run { least, exact: least == matchers.len(), except: except.to_owned() },
    })
}

fn row(matchers: &[Matcher]) -> Option<Matcher> {
    let cells: Vec<_> =
        matchers.iter().map(|cell| cell.width().map(|width| (cell.clone(), width))).collect::<Option<_>>()?;
    let width = cells.iter().map(|(_, width)| width).sum();
    Some(Matcher::Row(cells, width))
}

/// Splits at the last of the widest parts, or else at the first part. No two neighbours can be fused any more.
fn tree(matchers: &[Matcher]) -> Option<Matcher> {
    if matchers.len() < 2 {
        return matchers.first().cloned();
    }
    let fixed = matchers.iter().enumerate().filter_map(|(index, matcher)| Some((matcher.width()?, index)));
    let pivot = fixed.max().map_or(0, |(_, index)| index);
    Some(split(tree(&matchers[..pivot]), matchers[pivot].clone(), tree(&matchers[pivot + 1..])))
}

fn split(left: Option<Matcher>, pivot: Matcher, right: Option<Matcher>) -> Matcher {
    use Matcher::{Anything, Contains, Ends, EndsSegment, Segment, Starts, StartsAndEnds, StartsSegment, Text};
    match (left, pivot, right) {
        (Some(Anything), Text(text), Some(Anything)) => Contains(text),
        (Some(Anything), Text(text), None) => Ends(text),
        (None, Text(text), Some(Anything)) => Starts(text),
        (None, Text(start), Some(Ends(end))) | (Some(Starts(start)), Text(end), None) => StartsAndEnds(start, end),
        (Some(Segment(separator)), Text(text), None) => EndsSegment(text, separator),
        (None, Text(text), Some(Segment(separator))) => StartsSegment(text, separator),
        (left, pivot, right) => Matcher::Split(Box::new(Split { left, pivot, right })),
    }
}
