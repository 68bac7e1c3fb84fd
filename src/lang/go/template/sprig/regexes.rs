//! Sprig's regular expression functions.

use gotmpl::Value as Go;
use regex::{NoExpand, Regex};

use super::limit;
use crate::lang::go::template::bridge::{list, string};
use crate::lang::go::template::function::{Args, CallResult, Function, unsupported};
use crate::lang::go::template::limits::check_size;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "regexMatch" => Function::fixed(2, |a| Ok(Go::Bool(regex(a)?.is_match(a.text(1)?)))),
        "regexFind" => {
            Function::fixed(2, |a| Ok(string(regex(a)?.find(a.text(1)?).map_or("", |found| found.as_str()))))
        }
        "regexFindAll" => Function::fixed(3, |a| {
            Ok(list(regex(a)?.find_iter(a.text(1)?).take(limit(a.int(2)?)).map(|found| string(found.as_str()))))
        }),
        "regexSplit" => Function::fixed(3, |a| match regex(a)? {
            regex if regex.is_match("") => unsupported("regexSplit at an empty match".into()),
            regex => Ok(list(regex.splitn(a.text(1)?, limit(a.int(2)?)).map(string))),
        }),
        "regexQuoteMeta" => Function::fixed(1, |a| {
            let escaped =
                |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
            Ok(string(a.text(0)?.chars().flat_map(escaped).collect::<String>()))
        }),
        "regexReplaceAll" | "regexReplaceAllLiteral" => Function::fixed(3, regex_replace),
        _ => return None,
    })
}

/// Compiles the first argument, and counts the work of searching the second: each match may take a pass over the text.
fn regex(args: Args) -> CallResult<Regex> {
    let (pattern, text) = (args.text(0)?, args.text(1)?);
    let Some(regex) = args.meter.regex(pattern)? else {
        return unsupported(format!("{} \"{pattern}\"", args.name));
    };
    let pass = text.len().saturating_mul(1 + pattern.len() / 16);
    args.meter.spend(pass)?;
    regex.find_iter(text).try_for_each(|_| args.meter.spend(pass / 16))?;
    Ok(regex)
}

fn regex_replace(args: Args) -> CallResult {
    let (regex, text, new) = (regex(args)?, args.text(1)?, args.text(2)?);
    let copied = new.matches('$').count().saturating_mul(text.len());
    check_size(regex.find_iter(text).count().saturating_mul(new.len()).saturating_add(copied))?;
    Ok(string(if args.name.ends_with("Literal") {
        regex.replace_all(text, NoExpand(new))
    } else {
        regex.replace_all(text, new)
    }))
}
