//! The functions that take a regular expression.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use regex::Regex;

use super::{Args, Overload, cost, function, method};
use crate::lang::cel::fault::{Evaluated, Fault, Work};
use crate::lang::cel::types::shapes::*;
use crate::lang::cel::val::{Text, Val};
use crate::lang::go::regexp::Pattern;

pub const OVERLOADS: &[Overload] = &[
    function("matches", &[STRING, STRING], BOOL, is_match).unguarded(),
    method("matches", &[STRING, STRING], BOOL, is_match).unguarded().costs(cost::search),
    method("find", &[STRING, STRING], STRING, find).always_costs(cost::search),
    method("findAll", &[STRING, STRING], STRINGS, find_all).always_costs(cost::search),
    method("findAll", &[STRING, STRING, INT], STRINGS, find_all).always_costs(cost::search),
];

/// A constant pattern that takes more memory than this for each byte of its text is not kept with its program.
const MAX_GROWTH: usize = 2_000;

#[derive(Default)]
struct Recent {
    patterns: HashMap<String, Arc<Pattern>>,
    bytes: usize,
}

/// Caches parsed patterns, because a policy that takes patterns from a list uses the same few for every object.
fn cached(text: &str) -> Result<Arc<Pattern>, String> {
    const MAX_BYTES: usize = 32 << 20;
    thread_local!(static RECENT: RefCell<Recent> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        if let Some(pattern) = recent.patterns.get(text) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new(Pattern::parse(text)?);
        if recent.bytes > MAX_BYTES {
            *recent = Recent::default();
        }
        recent.bytes = recent.bytes.saturating_add(price(&pattern));
        recent.patterns.insert(text.into(), pattern.clone());
        Ok(pattern)
    })
}

fn price(pattern: &Pattern) -> usize {
    pattern.footprint.saturating_add(20_000)
}

/// Counts each pattern as work once per evaluator, even if it is cached, so that results do not depend on earlier runs.
fn paid_for(text: &str, work: &Work, error_prefix: &str) -> Result<Arc<Pattern>, Fault> {
    let mut paid = work.patterns.borrow_mut();
    if let Some(pattern) = paid.get(text) {
        return Ok(pattern.clone());
    }
    work.spend(text.len().saturating_mul(100))?;
    let pattern = cached(text).map_err(|error| format!("{error_prefix}{error}"))?;
    work.spend(price(&pattern))?;
    paid.insert(text.into(), pattern.clone());
    Ok(pattern)
}

fn with_regex<'a>(args: &Args<'_, 'a>, error_prefix: &str, apply: impl Fn(&Regex) -> Evaluated<'a>) -> Evaluated<'a> {
    let text = args.str(1)?;
    let computed;
    let pattern = match args.pattern {
        Some(constant) if constant.footprint <= text.len() * MAX_GROWTH => constant,
        _ => {
            computed = paid_for(text, args.work, error_prefix)?;
            &*computed
        }
    };
    args.work.scan(args.get(0).as_str().map_or(0, str::len).saturating_mul(pattern.size))?;
    apply(pattern.regex().ok_or_else(Fault::too_large)?)
}

/// The text to search. With a constant pattern, the server accepts any value that wraps a Go string.
fn subject<'a>(value: &Val<'a>) -> Result<Text<'a>, Fault> {
    match value {
        Val::String(text) => Ok(text.clone()),
        Val::Type(name) => Ok(Text::Borrowed(name)),
        Val::Optional(Some(content)) => subject(content),
        _ => Err(Fault::no_overload()),
    }
}

fn is_match<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    if args.pattern.is_none() && args.get(0).as_str().is_none() {
        return Err(args.unsupported("matches"));
    }
    with_regex(args, "", |regex| Ok(regex.is_match(&subject(args.get(0))?).into()))
}

fn find<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let text = subject(args.get(0))?;
    with_regex(args, "Illegal regex: ", |regex| Ok(text.part(regex.find(&text).map_or(0..0, |found| found.range()))))
}

fn find_all<'a>(args: &Args<'_, 'a>) -> Evaluated<'a> {
    let text = subject(args.get(0))?;
    // As with the text, the server accepts any value that wraps a Go integer.
    let most = match args.get(2) {
        Val::Optional(Some(content)) => Args { values: std::slice::from_ref(content), ..*args }.limit(0)?,
        _ => args.limit(2)?,
    };
    with_regex(args, "Illegal regex: ", |regex| {
        // Finding one match may read the whole rest of the text. `collect` stops at the work limit.
        let matches =
            regex.find_iter(&text).take(most).inspect(|found| drop(args.work.scan((text.len() - found.end()) / 4)));
        args.collect(matches.map(|found| text.part(found.range())))
    })
}
