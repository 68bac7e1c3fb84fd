//! Sprig's regular expression functions.

use std::rc::Rc;

use regex::{Captures, NoExpand, Regex};

use super::limit;
use crate::lang::go::template::GoValue;
use crate::lang::go::template::error::{CallResult, fail};
use crate::lang::go::template::function::Parameter::{Int, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::limits::{ITEM_COST, check_size};
use crate::lang::go::{take_while, unicode};

pub const FUNCTIONS: &[Function] = &[
    fixed("regexMatch mustRegexMatch", &[Text, Text], |a| match a.meter.regex(a.text(0))? {
        Err(_) if !a.is_must() => Ok(false.into()),
        _ => Ok(regex(a, 0)?.is_match(a.text(1)).into()),
    }),
    fixed("regexFind mustRegexFind", &[Text, Text], |a| {
        Ok(regex(a, 0)?.find(a.text(1)).map_or("", |found| found.as_str()).into())
    }),
    fixed("regexFindAll mustRegexFindAll", &[Text, Text, Int], |a| {
        let most = limit(a.int(2));
        Ok(GoValue::strings(regex(a, most)?.find_iter(a.text(1)).take(most).map(|found| found.as_str())).nil_if_empty())
    }),
    fixed("regexSplit mustRegexSplit", &[Text, Text, Int], split),
    fixed("regexReplaceAll mustRegexReplaceAll", &[Text, Text, Text], replace),
    fixed("regexReplaceAllLiteral mustRegexReplaceAllLiteral", &[Text, Text, Text], replace),
    fixed("regexQuoteMeta", &[Text], |a| {
        let escaped = |char| r"\.+*?()|[]{}^$".contains(char).then_some('\\').into_iter().chain([char]);
        Ok(a.text(0).chars().flat_map(escaped).collect::<String>().into())
    }),
];

/// Compiles the first argument, and counts the work of searching the second: each match may take a pass over the text.
fn regex(args: Args, most_matches: usize) -> CallResult<Rc<Regex>> {
    let (pattern, text) = (args.text(0), args.text(1));
    let regex = args.meter.regex(pattern)?.or_else(|reason| fail(format!("{}: {reason}", args.name)))?;
    let pass = text.len().saturating_mul(1 + pattern.len() / 16);
    args.meter.spend(pass)?;
    regex.find_iter(text).take(most_matches).try_for_each(|_| args.meter.spend(ITEM_COST + pass / 16))?;
    Ok(regex)
}

/// An empty match at either end of the text makes no empty part.
fn split(args: Args) -> CallResult {
    let (text, most) = (args.text(1), limit(args.int(2)));
    let regex = regex(args, most)?;
    let (mut parts, mut start, mut last_match) = (Vec::new(), 0, 0);
    for found in regex.find_iter(text).take(most) {
        if parts.len() + 1 == most {
            break;
        }
        parts.extend((found.end() > 0).then(|| &text[start..found.start()]));
        (last_match, start) = (found.start(), found.end());
    }
    if most > 0 && (last_match < text.len() || (text.is_empty() && !args.text(0).is_empty())) {
        parts.push(&text[start..]);
    }
    Ok(if most == 0 { GoValue::strings(parts).nil_if_empty() } else { GoValue::strings(parts) })
}

fn replace(args: Args) -> CallResult {
    let (regex, text, new) = (regex(args, usize::MAX)?, args.text(1), args.text(2));
    let copied = new.matches('$').count().saturating_mul(text.len());
    check_size(regex.find_iter(text).count().saturating_mul(new.len()).saturating_add(copied) / 8)?;
    let replaced = if args.name.ends_with("Literal") || !new.contains('$') {
        regex.replace_all(text, NoExpand(new))
    } else {
        regex.replace_all(text, |groups: &Captures| expand(new, groups))
    };
    Ok((*replaced).into())
}

/// Fills in `$1` and `${name}`. A name runs as far as it can, so `$1x` is the group `1x`, which is empty.
fn expand(mut template: &str, groups: &Captures) -> String {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('$') {
        let (name, rest) = take_while(after.strip_prefix('{').unwrap_or(after), unicode::is_in_name);
        let rest = if after.starts_with('{') { rest.strip_prefix('}') } else { Some(rest) };
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let group = number.map_or_else(|| groups.name(name), |number| groups.get(number));
        let (inserted, rest) = match rest.filter(|_| !name.is_empty()) {
            Some(rest) => (group.map_or("", |group| group.as_str()), rest),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        text.extend([before, inserted]);
        template = rest;
    }
    text + template
}
