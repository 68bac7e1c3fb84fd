//! Sprig's string functions.

use std::collections::HashSet;

use gotmpl::Value as Go;

use super::limit;
use crate::lang::go::template::bridge::{dict, display, list, string};
use crate::lang::go::template::builtins;
use crate::lang::go::template::function::{Args, CallResult, Function, fail, unsupported};
use crate::lang::go::template::limits::check_size;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "lower" => Function::fixed(1, |a| Ok(string(a.text(0)?.to_lowercase()))),
        "upper" => Function::fixed(1, |a| Ok(string(a.text(0)?.to_uppercase()))),
        "title" => Function::fixed(1, |a| Ok(string(title(a.text(0)?)))),
        "trim" => Function::fixed(1, |a| Ok(string(a.text(0)?.trim()))),
        "trimAll" => Function::fixed(2, |a| {
            let cut: HashSet<char> = a.text(0)?.chars().collect();
            Ok(string(a.text(1)?.trim_matches(|character| cut.contains(&character))))
        }),
        "kebabcase" => Function::fixed(1, |a| join_words(a, '-')),
        "snakecase" => Function::fixed(1, |a| join_words(a, '_')),
        "trimPrefix" => Function::fixed(2, |a| Ok(string(a.text(1)?.strip_prefix(a.text(0)?).unwrap_or(a.text(1)?)))),
        "trimSuffix" => Function::fixed(2, |a| Ok(string(a.text(1)?.strip_suffix(a.text(0)?).unwrap_or(a.text(1)?)))),
        "nospace" => Function::fixed(1, |a| Ok(string(a.text(0)?.replace(char::is_whitespace, "")))),
        "contains" => Function::fixed(2, |a| Ok(Go::Bool(a.text(1)?.contains(a.text(0)?)))),
        "hasPrefix" => Function::fixed(2, |a| Ok(Go::Bool(a.text(1)?.starts_with(a.text(0)?)))),
        "hasSuffix" => Function::fixed(2, |a| Ok(Go::Bool(a.text(1)?.ends_with(a.text(0)?)))),
        "replace" => Function::fixed(3, |a| replace(a.text(2)?, a.text(0)?, a.text(1)?)),
        "repeat" => Function::fixed(2, |a| repeat(a.text(1)?, a.size(0)?).map(string)),
        "indent" => Function::fixed(2, |a| indent(a, "")),
        "nindent" => Function::fixed(2, |a| indent(a, "\n")),
        "trunc" => Function::fixed(2, trunc),
        "substr" => Function::fixed(3, substr),
        "toString" => Function::fixed(1, |a| Ok(string(display(a.any(0)?)))),
        "cat" => Function::variadic(|a| Ok(string(texts(a.values).join(" ")))),
        "squote" => Function::variadic(|a| {
            Ok(string(texts(a.values).iter().map(|text| format!("'{text}'")).collect::<Vec<_>>().join(" ")))
        }),
        "quote" => Function::variadic(quote),
        "splitList" => {
            Function::fixed(2, |a| Ok(list(split(a.text(1)?, a.text(0)?, usize::MAX).into_iter().map(string))))
        }
        "split" => Function::fixed(2, |a| Ok(numbered(split(a.text(1)?, a.text(0)?, usize::MAX)))),
        "splitn" => Function::fixed(3, |a| Ok(numbered(split(a.text(2)?, a.text(0)?, limit(a.int(1)?))))),
        "join" => Function::fixed(2, join),
        "toStrings" => Function::fixed(1, |a| Ok(list(strings_of(a.any(0)?).into_iter().map(string)))),
        "sortAlpha" => Function::fixed(1, |a| {
            let mut texts = strings_of(a.any(0)?);
            texts.sort_unstable();
            Ok(list(texts.into_iter().map(string)))
        }),
        _ => return None,
    })
}

/// Prints each value, and skips missing ones.
fn texts(values: &[Go]) -> Vec<String> {
    values.iter().filter(|value| !matches!(value, Go::Nil)).map(display).collect()
}

fn strings_of(value: &Go) -> Vec<String> {
    texts(if let Go::List(items) = value { items } else { std::slice::from_ref(value) })
}

fn join(args: Args) -> CallResult {
    let (separator, texts) = (args.text(0)?, strings_of(args.any(1)?));
    check_size(separator.len().saturating_mul(texts.len()))?;
    Ok(string(texts.join(separator)))
}

fn title(text: &str) -> String {
    let in_word = |character: char| character.is_alphanumeric() || character == '_';
    let previous = [' '].into_iter().chain(text.chars());
    let capital = |character: char| character.to_uppercase().next().unwrap_or(character);
    text.chars()
        .zip(previous)
        .map(|(character, before)| if in_word(before) { character } else { capital(character) })
        .collect()
}

fn replace(text: &str, old: &str, new: &str) -> CallResult {
    check_size(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(string(text.replace(old, new)))
}

fn repeat(text: &str, times: usize) -> CallResult<String> {
    check_size(text.len().saturating_mul(times)).map(|()| text.repeat(times))
}

fn indent(args: Args, lead: &str) -> CallResult {
    let padding = repeat(" ", args.size(0)?)?;
    let indented = replace(args.text(1)?, "\n", &format!("\n{padding}"))?;
    Ok(string(format!("{lead}{padding}{}", display(&indented))))
}

/// Go cuts by bytes.
fn cut(text: &str, from: usize, to: usize) -> CallResult {
    text.as_bytes()
        .get(from..to)
        .map_or_else(|| fail("slice bounds out of range"), |part| Ok(string(String::from_utf8_lossy(part))))
}

fn trunc(args: Args) -> CallResult {
    let (count, text) = (args.int(0)?, args.text(1)?);
    let kept = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX).min(text.len());
    if count < 0 { cut(text, text.len() - kept, text.len()) } else { cut(text, 0, kept) }
}

fn substr(args: Args) -> CallResult {
    let (start, end, text) = (args.int(0)?, limit(args.int(1)?), args.text(2)?);
    if start < 0 { cut(text, 0, end) } else { cut(text, limit(start), end.min(text.len())) }
}

fn quote(args: Args) -> CallResult {
    let texts = texts(args.values);
    let values: Vec<Go> = [vec!["%q"; texts.len()].join(" ")].into_iter().chain(texts).map(string).collect();
    builtins::print(Args { name: "printf", values: &values, ..args })
}

fn split<'a>(text: &'a str, separator: &str, most: usize) -> Vec<&'a str> {
    if !separator.is_empty() {
        return text.splitn(most, separator).collect();
    }
    let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).take(most).chain([text.len()]).collect();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn numbered(parts: Vec<&str>) -> Go {
    dict(parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}").into(), string(part))))
}

/// `HTTPServer` and `http_server` have the same two words. Sprig's rules for digits and other punctuation are not ported.
fn join_words(args: Args, joint: char) -> CallResult {
    let text = args.text(0)?.as_bytes();
    if !text.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_ ".contains(byte)) {
        return unsupported(format!("{} of a string with digits or punctuation", args.name));
    }
    let mut joined = String::new();
    for (index, byte) in text.iter().enumerate() {
        let (before, after) = (text[..index].last().unwrap_or(&b' '), text.get(index + 1).unwrap_or(&b' '));
        let follows_word = before.is_ascii_lowercase() || (before.is_ascii_uppercase() && after.is_ascii_lowercase());
        joined.extend((byte.is_ascii_uppercase() && follows_word).then_some(joint));
        joined.push(if byte.is_ascii_alphabetic() { byte.to_ascii_lowercase().into() } else { joint });
    }
    Ok(string(joined))
}
