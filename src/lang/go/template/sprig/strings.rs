//! Sprig's functions that trim, cut, join and split strings.

use std::collections::HashSet;

use super::limit;
use crate::base::value::Str;
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Parameter::{Any, Int, Text};
use crate::lang::go::template::function::{Args, Function, fixed, variadic};
use crate::lang::go::template::limits::{STEP_COST, check_count, check_size};
use crate::lang::go::template::value::{Element, GoValue};
use crate::lang::go::template::{bytes, format};

pub const FUNCTIONS: &[Function] = &[
    fixed("trim", &[Text], |a| Ok(a.text(0).trim().into())),
    fixed("trimAll trimall", &[Text, Text], |a| {
        let cut: HashSet<char> = bytes::runes(a.text(0)).collect();
        let is_cut = |char| cut.contains(&bytes::stray_byte(char).map_or(char, |_| char::REPLACEMENT_CHARACTER));
        Ok(a.text(1).trim_matches(is_cut).into())
    }),
    fixed("trimPrefix", &[Text, Text], |a| {
        let text = a.bytes(1);
        Ok(bytes::to_text(text.strip_prefix(&*a.bytes(0)).unwrap_or(&text)).into())
    }),
    fixed("trimSuffix", &[Text, Text], |a| {
        let text = a.bytes(1);
        Ok(bytes::to_text(text.strip_suffix(&*a.bytes(0)).unwrap_or(&text)).into())
    }),
    fixed("contains", &[Text, Text], |a| Ok(a.text(1).contains(a.text(0)).into())),
    fixed("hasPrefix", &[Text, Text], |a| Ok(a.bytes(1).starts_with(&a.bytes(0)).into())),
    fixed("hasSuffix", &[Text, Text], |a| Ok(a.bytes(1).ends_with(&a.bytes(0)).into())),
    fixed("replace", &[Text, Text, Text], |a| Ok(replace(a.text(2), a.text(0), a.text(1))?.into())),
    fixed("repeat", &[Int, Text], |a| Ok(repeat(a.text(1), a.count(0)?)?.into())),
    fixed("indent", &[Int, Text], |a| indent(a, "")),
    fixed("nindent", &[Int, Text], |a| indent(a, "\n")),
    fixed("trunc", &[Int, Text], trunc),
    fixed("substr", &[Int, Int, Text], substr),
    fixed("toString", &[Any], |a| format::text(&a.values[0]).map(GoValue::String)),
    variadic("cat", &[Any], |a| spaced(a, str::to_owned)),
    variadic("squote", &[Any], |a| spaced(a, |text| format!("'{text}'"))),
    variadic("quote", &[Any], |a| spaced(a, format::quoted)),
    fixed("splitList", &[Text, Text], |a| split(a.text(1), a.text(0), usize::MAX).map(GoValue::strings)),
    fixed("split", &[Text, Text], |a| split(a.text(1), a.text(0), usize::MAX).map(numbered)),
    fixed("splitn", &[Text, Int, Text], |a| split(a.text(2), a.text(0), limit(a.int(1))).map(numbered)),
    fixed("join", &[Text, Any], join),
    fixed("toStrings", &[Any], |a| to_strings(&a.values[0])).in_any_order(),
    fixed("sortAlpha", &[Any], sort).in_any_order(),
];

/// Prints each value, and skips missing ones.
fn texts(values: &[GoValue]) -> CallResult<Vec<Str>> {
    format::texts(values.iter().filter(|value| !matches!(value, GoValue::Nil)))
}

fn texts_of(value: &GoValue) -> CallResult<Vec<Str>> {
    if let GoValue::Slice(slice) = value { texts(&slice.items()) } else { texts(std::slice::from_ref(value)) }
}

fn spaced(args: Args, decorate: fn(&str) -> String) -> CallResult {
    Ok(texts(args.values)?.iter().map(|text| decorate(text)).collect::<Vec<_>>().join(" ").into())
}

/// A `[]string` is returned itself, not a copy.
fn to_strings(value: &GoValue) -> CallResult {
    let is_ordered = match value {
        GoValue::Slice(slice) if slice.element == Element::String => return Ok(value.clone()),
        GoValue::Slice(slice) => slice.is_ordered(),
        _ => true,
    };
    Ok(GoValue::slice(Element::String, texts_of(value)?.into_iter().map(GoValue::String)).with_order(is_ordered))
}

/// Sorts a `[]string` in place, and a copy of any other list.
fn sort(args: Args) -> CallResult {
    let sorted =
        if matches!(args.values[0], GoValue::Nil) { GoValue::strings(["<nil>"]) } else { to_strings(&args.values[0])? };
    if let GoValue::Slice(slice) = &sorted {
        args.meter.spend(slice.items().len() * STEP_COST)?;
        slice.sort();
    }
    Ok(sorted)
}

fn join(args: Args) -> CallResult {
    let (separator, texts) = (args.text(0), texts_of(&args.values[1])?);
    check_size(separator.len().saturating_mul(texts.len()))?;
    Ok(texts.join(separator).into())
}

fn replace(text: &str, old: &str, new: &str) -> CallResult<String> {
    check_size(text.matches(old).count().saturating_mul(new.len())).map(|()| text.replace(old, new))
}

fn repeat(text: &str, times: usize) -> CallResult<String> {
    check_size(text.len().saturating_mul(times)).map(|()| text.repeat(times))
}

fn indent(args: Args, lead: &str) -> CallResult {
    let padding = repeat(" ", args.count(0)?)?;
    let indented = replace(args.text(1), "\n", &format!("\n{padding}"))?;
    Ok([lead, &padding, &indented].concat().into())
}

fn trunc(args: Args) -> CallResult {
    let (count, text) = (args.int(0), args.bytes(1));
    let kept = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX).min(text.len());
    Ok(bytes::to_text(if count < 0 { &text[text.len() - kept..] } else { &text[..kept] }).into())
}

fn substr(args: Args) -> CallResult {
    let (start, end, text) = (args.int(0), limit(args.int(1)), args.bytes(2));
    match if start < 0 { text.get(..end) } else { text.get(limit(start)..end.min(text.len())) } {
        Some(part) => Ok(bytes::to_text(part).into()),
        None => fail(format!("substr {start} {} is out of range for a string of {} bytes", args.int(1), text.len())),
    }
}

fn split<'a>(text: &'a str, separator: &str, most: usize) -> CallResult<Vec<&'a str>> {
    check_count(text.matches(separator).take(most).count())?;
    if !separator.is_empty() {
        return Ok(text.splitn(most, separator).collect());
    }
    let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).take(most).chain([text.len()]).collect();
    Ok(starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect())
}

fn numbered(parts: Vec<&str>) -> GoValue {
    GoValue::map_of(
        Element::String,
        parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part.into())),
    )
}
