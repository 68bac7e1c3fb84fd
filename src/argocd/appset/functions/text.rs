//! Functions of strings.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gotmpl::Value as Go;
use regex::{NoExpand, Regex};
use ring::digest;

use super::super::params::normalize_name;
use super::{Args, Function, Outcome, afford, builtin, display, fail, list, string, unsupported};
use crate::base::secret::decode_base64;

pub fn find(name: &str) -> Option<Function> {
    let of = |count, body: fn(Args) -> Outcome| Function(Some(count), body);
    Some(match name {
        "lower" => of(1, |a| Ok(string(a.text(0)?.to_lowercase()))),
        "upper" => of(1, |a| Ok(string(a.text(0)?.to_uppercase()))),
        "title" => of(1, |a| Ok(string(title(a.text(0)?)))),
        "trim" => of(1, |a| Ok(string(a.text(0)?.trim()))),
        "trimAll" => of(2, |a| {
            let cut: HashSet<char> = a.text(0)?.chars().collect();
            Ok(string(a.text(1)?.trim_matches(|character| cut.contains(&character))))
        }),
        "kebabcase" => of(1, |a| join_words(a, '-')),
        "snakecase" => of(1, |a| join_words(a, '_')),
        "trimPrefix" => of(2, |a| Ok(string(a.text(1)?.strip_prefix(a.text(0)?).unwrap_or(a.text(1)?)))),
        "trimSuffix" => of(2, |a| Ok(string(a.text(1)?.strip_suffix(a.text(0)?).unwrap_or(a.text(1)?)))),
        "nospace" => of(1, |a| Ok(string(a.text(0)?.replace(char::is_whitespace, "")))),
        "contains" => of(2, |a| Ok(Go::Bool(a.text(1)?.contains(a.text(0)?)))),
        "hasPrefix" => of(2, |a| Ok(Go::Bool(a.text(1)?.starts_with(a.text(0)?)))),
        "hasSuffix" => of(2, |a| Ok(Go::Bool(a.text(1)?.ends_with(a.text(0)?)))),
        "replace" => of(3, |a| replace(a.text(2)?, a.text(0)?, a.text(1)?)),
        "repeat" => of(2, |a| repeat(a.text(1)?, a.size(0)?).map(string)),
        "indent" => of(2, |a| indent(a, "")),
        "nindent" => of(2, |a| indent(a, "\n")),
        "trunc" => of(2, trunc),
        "substr" => of(3, substr),
        "toString" => of(1, |a| Ok(string(display(a.any(0)?)))),
        "cat" => Function(None, |a| Ok(string(texts(a.values).join(" ")))),
        "squote" => Function(None, |a| {
            Ok(string(texts(a.values).iter().map(|text| format!("'{text}'")).collect::<Vec<_>>().join(" ")))
        }),
        "quote" => Function(None, quote),
        "splitList" => of(2, |a| Ok(list(split(a.text(1)?, a.text(0)?, usize::MAX).into_iter().map(string)))),
        "split" => of(2, |a| Ok(numbered(split(a.text(1)?, a.text(0)?, usize::MAX)))),
        "splitn" => of(3, |a| Ok(numbered(split(a.text(2)?, a.text(0)?, limit(a.int(1)?))))),
        "join" => of(2, join),
        "toStrings" => of(1, |a| Ok(list(strings_of(a.any(0)?).into_iter().map(string)))),
        "sortAlpha" => of(1, |a| {
            let mut texts = strings_of(a.any(0)?);
            texts.sort_unstable();
            Ok(list(texts.into_iter().map(string)))
        }),
        "base" | "osBase" => of(1, |a| Ok(string(base(a.text(0)?)))),
        "dir" | "osDir" => {
            of(1, |a| a.text(0).map(|path| string(clean(&path[..path.rfind('/').map_or(0, |at| at + 1)]))))
        }
        "clean" | "osClean" => of(1, |a| Ok(string(clean(a.text(0)?)))),
        "ext" | "osExt" => of(1, |a| {
            let file = a.text(0)?.rsplit('/').next().unwrap_or_default();
            Ok(string(file.rfind('.').map_or("", |dot| &file[dot..])))
        }),
        "b64enc" => of(1, |a| Ok(string(BASE64_STANDARD.encode(a.text(0)?)))),
        "b64dec" => of(1, |a| match decode_base64(a.text(0)?).map(String::from_utf8) {
            Some(Ok(text)) => Ok(string(text)),
            _ => unsupported("b64dec of what is not encoded text".into()),
        }),
        "sha1sum" => of(1, |a| Ok(hash(&digest::SHA1_FOR_LEGACY_USE_ONLY, a.text(0)?))),
        "sha256sum" => of(1, |a| Ok(hash(&digest::SHA256, a.text(0)?))),
        "sha512sum" => of(1, |a| Ok(hash(&digest::SHA512, a.text(0)?))),
        "adler32sum" => of(1, |a| {
            let step = |(low, high): (u32, u32), byte: u8| {
                ((low + u32::from(byte)) % 65521, (high + low + u32::from(byte)) % 65521)
            };
            let (low, high) = a.text(0)?.bytes().fold((1, 0), step);
            Ok(string((high << 16 | low).to_string()))
        }),
        "regexMatch" => of(2, |a| Ok(Go::Bool(regex(a)?.is_match(a.text(1)?)))),
        "regexFind" => of(2, |a| Ok(string(regex(a)?.find(a.text(1)?).map_or("", |found| found.as_str())))),
        "regexFindAll" => of(3, |a| {
            Ok(list(regex(a)?.find_iter(a.text(1)?).take(limit(a.int(2)?)).map(|found| string(found.as_str()))))
        }),
        "regexSplit" => of(3, |a| match regex(a)? {
            regex if regex.is_match("") => unsupported("regexSplit at an empty match".into()),
            regex => Ok(list(regex.splitn(a.text(1)?, limit(a.int(2)?)).map(string))),
        }),
        "regexQuoteMeta" => of(1, |a| {
            let escaped =
                |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
            Ok(string(a.text(0)?.chars().flat_map(escaped).collect::<String>()))
        }),
        "regexReplaceAll" | "regexReplaceAllLiteral" => of(3, regex_replace),
        "normalize" => of(1, |a| Ok(string(normalize_name(a.text(0)?)))),
        "slugify" => Function(None, slugify),
        _ => return None,
    })
}

/// To Go, a negative count is no limit.
fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// Missing values are left out.
fn texts(values: &[Go]) -> Vec<String> {
    values.iter().filter(|value| !matches!(value, Go::Nil)).map(display).collect()
}

fn strings_of(value: &Go) -> Vec<String> {
    texts(if let Go::List(items) = value { items } else { std::slice::from_ref(value) })
}

fn join(args: Args) -> Outcome {
    let (separator, texts) = (args.text(0)?, strings_of(args.any(1)?));
    afford(separator.len().saturating_mul(texts.len()))?;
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

fn replace(text: &str, old: &str, new: &str) -> Outcome {
    afford(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(string(text.replace(old, new)))
}

fn repeat(text: &str, times: usize) -> Outcome<String> {
    afford(text.len().saturating_mul(times)).map(|()| text.repeat(times))
}

fn indent(args: Args, lead: &str) -> Outcome {
    let padding = repeat(" ", args.size(0)?)?;
    let indented = replace(args.text(1)?, "\n", &format!("\n{padding}"))?;
    Ok(string(format!("{lead}{padding}{}", display(&indented))))
}

/// Go cuts by bytes.
fn cut(text: &str, from: usize, to: usize) -> Outcome {
    text.as_bytes()
        .get(from..to)
        .map_or_else(|| fail("slice bounds out of range"), |part| Ok(string(String::from_utf8_lossy(part))))
}

fn trunc(args: Args) -> Outcome {
    let (count, text) = (args.int(0)?, args.text(1)?);
    let kept = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX).min(text.len());
    if count < 0 { cut(text, text.len() - kept, text.len()) } else { cut(text, 0, kept) }
}

fn substr(args: Args) -> Outcome {
    let (start, end, text) = (args.int(0)?, limit(args.int(1)?), args.text(2)?);
    if start < 0 { cut(text, 0, end) } else { cut(text, limit(start), end.min(text.len())) }
}

fn quote(args: Args) -> Outcome {
    let texts = texts(args.values);
    let values: Vec<Go> = [vec!["%q"; texts.len()].join(" ")].into_iter().chain(texts).map(string).collect();
    builtin(Args { name: "printf", values: &values, ..args })
}

fn split<'a>(text: &'a str, separator: &str, most: usize) -> Vec<&'a str> {
    if !separator.is_empty() {
        return text.splitn(most, separator).collect();
    }
    let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).take(most).chain([text.len()]).collect();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn numbered(parts: Vec<&str>) -> Go {
    Go::Map(
        parts
            .into_iter()
            .enumerate()
            .map(|(index, part)| (format!("_{index}").into(), string(part)))
            .collect::<super::Dict>()
            .into(),
    )
}

fn base(path: &str) -> &str {
    path.split('/').rfind(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    if parts.is_empty() && root.is_empty() { ".".to_owned() } else { root.to_owned() + &parts.join("/") }
}

fn hash(algorithm: &'static digest::Algorithm, text: &str) -> Go {
    string(
        digest::digest(algorithm, text.as_bytes())
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>(),
    )
}

/// Also pays for the search, in which each match may take a pass over the text.
fn regex(args: Args) -> Outcome<Regex> {
    let (pattern, text) = (args.text(0)?, args.text(1)?);
    let Some(regex) = args.meter.regex(&with_ascii_classes(pattern))? else {
        return unsupported(format!("{} \"{pattern}\"", args.name));
    };
    let pass = text.len().saturating_mul(1 + pattern.len() / 16);
    args.meter.spend(pass)?;
    regex.find_iter(text).try_for_each(|_| args.meter.spend(pass / 16))?;
    Ok(regex)
}

/// To Go, `\w`, `\d`, `\s` and `\b` know only ASCII.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut rewritten, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('w') => rewritten += "[[:word:]]",
            Some('W') => rewritten += "[[:^word:]]",
            Some('d') => rewritten += "[0-9]",
            Some('D') => rewritten += "[^0-9]",
            Some('s') => rewritten += r"[\t\n\f\r ]",
            Some('S') => rewritten += r"[^\t\n\f\r ]",
            Some('b') => rewritten += r"(?-u:\b)",
            escaped => rewritten.extend([character].into_iter().chain(escaped)),
        }
    }
    rewritten
}

/// `HTTPServer` and `http_server` have the same two words. Sprig has rules of its own for digits and other marks.
fn join_words(args: Args, joint: char) -> Outcome {
    let text = args.text(0)?.as_bytes();
    if !text.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_ ".contains(byte)) {
        return unsupported(format!("{} of a text with more than letters", args.name));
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

fn regex_replace(args: Args) -> Outcome {
    let (regex, text, new) = (regex(args)?, args.text(1)?, args.text(2)?);
    let copied = new.matches('$').count().saturating_mul(text.len());
    afford(regex.find_iter(text).count().saturating_mul(new.len()).saturating_add(copied))?;
    Ok(string(if args.name.ends_with("Literal") {
        regex.replace_all(text, NoExpand(new))
    } else {
        regex.replace_all(text, new)
    }))
}

/// `slugify [LENGTH [WHOLE_WORDS]] NAME`
fn slugify(args: Args) -> Outcome {
    let count = args.values.len();
    let mut name = normalize_name(args.text(count.saturating_sub(1))?);
    let most = if count > 1 { args.size(0)? } else { 50 };
    if count > 2 && !args.flag(1)? {
        name.truncate(most);
    }
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if most > 0 && slug.len() > most {
        slug.truncate(slug[..=most].rfind('-').unwrap_or(most));
    }
    Ok(string(slug))
}
