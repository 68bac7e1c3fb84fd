//! Finds the byte range of a manifest or a field in a text, and builds its replacement.

use std::ops::Range;

use anyhow::{Context, anyhow};

use crate::base::value::{FieldPath, Value};
use crate::lang::yaml::{self, Origin};
use crate::model::Object;

/// How a manifest is written in its file.
enum Layout {
    /// A YAML document, with its comments.
    Document(Range<usize>),
    /// An item of a YAML `List`: the offset of its dash, and its lines from its first key on.
    Item { dash: usize, body: Range<usize> },
    /// JSON, or YAML in flow style.
    Braces(Range<usize>),
}

fn layout(object: &Object) -> anyhow::Result<(&str, Layout)> {
    let origin = object.origin().with_context(|| format!("{object} does not come from a file"))?;
    let text = origin.text();
    if origin.is_yaml_document() {
        return Ok((text, Layout::Document(origin.document_range())));
    }
    let span = origin.value_range(&FieldPath::root()).with_context(|| format!("cannot find {object} in its file"))?;
    Ok(match text[..span.start].trim_end().strip_suffix('-').filter(|before| !before.ends_with('-')) {
        Some(before) => (text, Layout::Item { dash: before.len(), body: span.start..line_end(text, span.end) }),
        None => (text, Layout::Braces(span)),
    })
}

/// An object as a YAML document. An object from a YAML file keeps its formatting and comments.
pub fn text_of(object: &Object) -> String {
    let written = match layout(object) {
        Ok((text, Layout::Document(range))) => text[range].to_owned(),
        Ok((text, Layout::Item { body, .. })) => dedent(&(" ".repeat(column(text, body.start)) + &text[body])),
        _ => return yaml::write(object.value()),
    };
    // A list item may not stand alone: it can use another item's anchor, or inherit its kind from the list.
    match yaml::parse(&written) {
        Ok(value) if !value["kind"].is_null() => terminated(&written.replace("\r\n", "\n")),
        _ => yaml::write(object.value()),
    }
}

pub fn replacement(object: &Object, document: &str) -> anyhow::Result<(Range<usize>, String)> {
    Ok(match layout(object)? {
        (_, Layout::Document(range)) => (range, terminated(document)),
        (text, Layout::Item { body, .. }) => {
            (body.clone(), indent(document, column(text, body.start)).trim_start().to_owned())
        }
        (text, Layout::Braces(span)) => {
            let margin = text[line_start(text, span.start)..].chars().take_while(|first| *first == ' ').count();
            (span, indent(&as_json(document)?, margin).trim().to_owned())
        }
    })
}

pub fn removal(object: &Object) -> anyhow::Result<(Range<usize>, String)> {
    let range = match layout(object)? {
        (text, Layout::Document(range)) => with_separator(text, range),
        (text, Layout::Item { dash, body }) => line_start(text, dash)..body.end,
        (text, Layout::Braces(span)) => with_comma(text, span),
    };
    Ok((range, String::new()))
}

/// The text that an object was read from, with the object removed.
pub fn text_without(object: &Object) -> anyhow::Result<String> {
    let (text, range) = (layout(object)?.0, removal(object)?.0);
    Ok([&text[..range.start], &text[range.end..]].concat())
}

/// The range of a document and one adjacent `---` line. It excludes the file's header comment and trailing
/// comments, if a blank line separates them from the document.
fn with_separator(text: &str, range: Range<usize>) -> Range<usize> {
    let is_remark = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let heading: Vec<&str> = text[range.clone()].split_inclusive('\n').take_while(is_remark).collect();
    let kept = heading.iter().rposition(|line| line.trim().is_empty()).filter(|_| range.start == 0);
    let start = range.start + kept.map_or(0, |last| heading[..=last].iter().map(|line| line.len()).sum());
    let is_outside = |line: &&str| line.trim().is_empty() || line.starts_with('#');
    let tail: Vec<&str> = text[range.clone()].split_inclusive('\n').rev().take_while(is_outside).collect();
    let set_off = tail.iter().rposition(|line| line.trim().is_empty()).map_or(&[][..], |first| &tail[..=first]);
    let has_remark = set_off.iter().any(|line| line.starts_with('#'));
    let range = range.start..range.end - if has_remark { set_off.iter().map(|line| line.len()).sum() } else { 0 };
    let following = range.end..line_end(text, range.end + 1);
    let preceding = line_start(text, range.start.saturating_sub(1))..range.start;
    // A comment on a `---` line is about the document after it.
    match (text[preceding.clone()].starts_with("---"), text[following.clone()].trim_end() == "---") {
        (true, _) => preceding.start..range.end,
        (false, true) => start..following.end,
        (false, false) => start..range.end,
    }
}

/// The range of a value in a JSON stream or array, with one adjacent comma or run of whitespace.
fn with_comma(text: &str, span: Range<usize>) -> Range<usize> {
    let (before, after) = (text[..span.start].trim_end(), text[span.end..].trim_start());
    match (after.strip_prefix(','), before.strip_suffix(',')) {
        (Some(rest), _) => span.start..text.len() - rest.trim_start().len(),
        (None, Some(rest)) => rest.len()..span.end,
        (None, None) => span.start..text.len() - after.len(),
    }
}

pub fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>().all(|value| value.is_ok())
}

/// Where a new document goes, and its text there. `behind` is the end of the document that it should follow.
pub fn addition(text: &str, behind: Option<usize>, document: &str, is_json: bool) -> anyhow::Result<(usize, String)> {
    let at = behind.map_or(text.len(), |end| line_end(text, end));
    let before = &text[..at];
    let line_break = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let is_open = before.lines().rev().find(|line| !line.trim().is_empty()).is_some_and(|line| line.trim() != "---");
    let body = match is_json {
        true => as_json(document)? + "\n",
        false if is_open => format!("---\n{}", terminated(document)),
        false => terminated(document),
    };
    Ok((at, format!("{line_break}{body}")))
}

/// The text with a field of one of its maps set to `value`, which is YAML. `None` if the map does not exist.
pub fn with_field(origin: &Origin, parent: &FieldPath, key: &str, value: &str) -> Option<String> {
    let text = origin.text();
    let map = origin.value_range(parent)?;
    let entry = entry_range(origin, &parent.key(key));
    let spliced = |range: Range<usize>, new: &str| [&text[..range.start], new, &text[range.end..]].concat();
    if text[map.clone()].starts_with('{') {
        let new = format!("\"{key}\": {}", yaml::parse(value).ok()?.to_json());
        return Some(match entry {
            Some(entry) => spliced(entry, &new),
            None => spliced(map.start + 1..map.start + 1, &format!("{new}, ")),
        });
    }
    let margin = column(text, map.start);
    let new = match value.trim_end() {
        line if !line.contains(['\n', ':']) => format!("{key}: {line}\n"),
        block => format!("{key}:\n{}", indent(block, margin + 2)),
    };
    let is_one_line = |text: &str| !text.trim_end().contains('\n');
    Some(match entry {
        // A comment at the end of the line stays.
        Some(entry) if is_one_line(&new) && !text[entry.clone()].contains('\n') => spliced(entry, new.trim_end()),
        Some(entry) => spliced(entry.start..line_end(text, entry.end), &new),
        None => {
            let end = line_end(text, map.end);
            let line_break = if text[..end].ends_with('\n') { "" } else { "\n" };
            spliced(end..end, &format!("{line_break}{:margin$}{new}", ""))
        }
    })
}

/// The text without a field.
pub fn without_field(origin: &Origin, field: &FieldPath) -> String {
    let text = origin.text();
    let Some(entry) = entry_range(origin, field) else { return text.to_owned() };
    let is_in_braces =
        text[..entry.start].trim_end().ends_with([',', '{']) && text[entry.end..].trim_start().starts_with([',', '}']);
    let range =
        if is_in_braces { with_comma(text, entry) } else { line_start(text, entry.start)..line_end(text, entry.end) };
    [&text[..range.start], &text[range.end..]].concat()
}

fn entry_range(origin: &Origin, field: &FieldPath) -> Option<Range<usize>> {
    let key = origin.key_range(field)?;
    Some(key.start..origin.value_range(field)?.end.max(key.end))
}

/// A string as a YAML scalar, quoted only if necessary.
pub fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "-._/".contains(character));
    let value = Value::from(text);
    if is_plain && yaml::parse(text).is_ok_and(|read| read == value) { text.to_owned() } else { value.to_json() }
}

pub fn join_documents(documents: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    documents.into_iter().map(|document| terminated(document.as_ref())).collect::<Vec<_>>().join("---\n")
}

pub fn indent(text: &str, spaces: usize) -> String {
    let shifted = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("{:spaces$}{line}\n", "") };
    text.lines().map(shifted).collect()
}

/// Removes the indentation that all lines have in common, ignoring comment lines.
pub fn dedent(text: &str) -> String {
    let margin_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let content = text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let margin = content.map(margin_of).min().unwrap_or_default();
    text.lines().map(|line| format!("{}\n", &line[margin.min(margin_of(line))..])).collect()
}

fn as_json(document: &str) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(&yaml::parse(document).map_err(|problem| anyhow!(problem))?)?)
}

fn terminated(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

fn line_start(text: &str, offset: usize) -> usize {
    text.as_bytes()[..offset].iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1)
}

/// The start of the next line, unless `offset` is at the start of one.
fn line_end(text: &str, offset: usize) -> usize {
    let from = offset.saturating_sub(1).min(text.len());
    text.as_bytes()[from..].iter().position(|byte| *byte == b'\n').map_or(text.len(), |newline| from + newline + 1)
}

fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}
