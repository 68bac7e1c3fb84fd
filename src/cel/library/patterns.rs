//! The functions that take a regular expression.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;

use super::{Args, Overload, cost, function, method};
use crate::cel::fault::{Evaluated, Fault};
use crate::cel::go::regexp::Pattern;
use crate::cel::types::shapes::*;
use crate::cel::val::{Text, Val};

pub const OVERLOADS: &[Overload] = &[
    function("matches", &[STRING, STRING], BOOL, is_match).unguarded(),
    method("matches", &[STRING, STRING], BOOL, is_match).unguarded().costs(cost::search),
    method("find", &[STRING, STRING], STRING, find).always_costs(cost::search),
    method("findAll", &[STRING, STRING], STRINGS, find_all).always_costs(cost::search),
    method("findAll", &[STRING, STRING, INT], STRINGS, find_all).always_costs(cost::search),
];

/// Policies that take patterns from a list meet the same few for every object.
fn remembered(text: &str) -> Result<Rc<Pattern>, String> {
    const MOST_PATTERNS: usize = 256;
    const MOST_SIZE: usize = 500;
    thread_local!(static PATTERNS: RefCell<HashMap<String, Rc<Pattern>>> = RefCell::default());
    PATTERNS.with_borrow_mut(|patterns| {
        if let Some(pattern) = patterns.get(text) {
            return Ok(pattern.clone());
        }
        let pattern = Rc::new(Pattern::parse(text)?);
        if patterns.len() == MOST_PATTERNS {
            patterns.clear();
        }
        if pattern.size.max(text.len()) <= MOST_SIZE {
            patterns.insert(text.into(), pattern.clone());
        }
        Ok(pattern)
    })
}

fn with_regex<'a>(args: &Args<'_, 'a>, error_prefix: &str, apply: impl Fn(&Regex) -> Evaluated<'a>) -> Evaluated<'a> {
    let computed;
    let pattern = match args.pattern {
        Some(constant) => constant,
        None => {
            args.work.spend(args.str(1)?.len().saturating_mul(100))?;
            computed = remembered(args.str(1)?).map_err(|error| format!("{error_prefix}{error}"))?;
            // Paid even if it was remembered, so that the outcome doesn't depend on what ran before.
            args.work.spend(2_000 + computed.size * 100)?;
            &computed
        }
    };
    args.work.scan(args.get(0).as_str().map_or(0, str::len).saturating_mul(pattern.size))?;
    apply(pattern.regex().ok_or_else(Fault::too_large)?)
}

/// The text to search. With a constant pattern the server takes whatever holds a Go string.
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
    let most = args.limit(2)?;
    with_regex(args, "Illegal regex: ", |regex| {
        args.collect(regex.find_iter(&text).take(most).map(|found| text.part(found.range())))
    })
}
