//! Findings as text, with excerpts, grouped by cause.

use std::collections::HashMap;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::{IndexMap, IndexSet};

use super::text::{BOLD, GREEN, Text, one_line, printable};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording::{count, some_of};

/// After this many findings or causes of one rule, the rest are folded.
const IN_FULL_PER_RULE: usize = 10;

/// Folded findings with the same message share a line. A rule gets at most this many such lines.
const FOLDED_LINES_PER_RULE: usize = 20;

/// Of the findings with one cause, the first is shown in full. These many more get a line each, and then a name each.
const RELATED_IN_BRIEF: usize = 8;
const RELATED_BY_NAME: usize = 20;

/// Once the patches of one cause have taken this many lines, no further one starts.
const PATCH_LINES: usize = 100;

/// The rest of a long group, in one line.
pub fn by_name<'a>(findings: impl IntoIterator<Item = &'a Finding> + Clone) -> String {
    let number = findings.clone().into_iter().count();
    match names(findings) {
        names if names.is_empty() => format!("{number} more (-o json lists them all)"),
        names => format!("{number} more, in {names} (-o json lists them all)"),
    }
}

fn names<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let name = |finding: &'a Finding| {
        finding.subject.as_ref().map(|subject| subject.name.as_str()).or(finding.location.as_ref().map(|at| &*at.file))
    };
    some_of(findings.into_iter().filter_map(name).collect::<IndexSet<_>>(), RELATED_BY_NAME)
}

/// Sorted findings, split into those to show in full and those to fold.
#[derive(Default)]
pub struct Layout<'a> {
    /// Each is one finding, or the findings of one cause.
    pub in_full: Vec<&'a [Finding]>,
    folded: IndexMap<(Severity, &'a str), Vec<&'a Finding>>,
}

impl<'a> Layout<'a> {
    pub fn new(findings: &'a [Finding]) -> Self {
        let (mut layout, mut seen) = (Self::default(), HashMap::new());
        for group in by_cause(findings) {
            let rule = (group[0].severity, group[0].rule.id);
            let times = seen.entry(rule).or_insert(0);
            *times += 1;
            if *times > IN_FULL_PER_RULE {
                layout.folded.entry(rule).or_default().extend(group);
            } else {
                layout.in_full.push(group);
            }
        }
        layout
    }

    /// For each rule that has too many findings: its severity, a heading, and lines that stand for the rest of them.
    pub fn folded(&self) -> impl Iterator<Item = (Severity, String, Vec<String>)> {
        self.folded.iter().map(|((severity, rule), findings)| {
            let mut by_message: IndexMap<&str, Vec<&Finding>> = IndexMap::new();
            for finding in findings {
                let shared = finding.cause.as_ref().map_or(&finding.message, |cause| &cause.title);
                by_message.entry(shared).or_default().push(finding);
            }
            let line = |(message, same): (&&str, &Vec<&Finding>)| match same.as_slice() {
                [only] => in_brief(only),
                _ => format!("{message}: {} times, in {}", same.len(), names(same.iter().copied())),
            };
            let mut lines: Vec<String> = by_message.iter().take(FOLDED_LINES_PER_RULE).map(line).collect();
            let rest = by_message.values().skip(FOLDED_LINES_PER_RULE).flatten().copied();
            lines.extend((by_message.len() > FOLDED_LINES_PER_RULE).then(|| by_name(rest)));
            let noun = format!("more {}", severity.name());
            (*severity, format!("{} of {rule}", count(findings.len(), &noun)), lines)
        })
    }
}

/// Runs of sorted findings that share a cause. One without a cause stands alone.
fn by_cause(findings: &[Finding]) -> impl Iterator<Item = &[Finding]> {
    findings
        .chunk_by(|left, right| left.cause.is_some() && left.cause == right.cause && left.severity == right.severity)
}

/// The distinct values of one part, such as the help, among the findings of one cause.
pub fn distinct<'a>(group: &'a [Finding], part: impl Fn(&'a Finding) -> Option<&'a str>) -> Vec<&'a str> {
    group.iter().filter_map(part).collect::<IndexSet<_>>().into_iter().collect()
}

pub fn render(findings: &[Finding]) -> Text {
    let mut text = Text::default();
    let layout = Layout::new(findings);
    for group in &layout.in_full {
        let first = &group[0];
        if let Some(cause) = &first.cause {
            text.styled(BOLD, format!("cause: {}", cause.title)).newline();
        }
        text.push_rendered(&in_full(first, group.len() == 1)).newline();
        if group.len() > 1 {
            text.styled(BOLD, format!("  and {}:", count(group.len() - 1, "more finding"))).newline();
            let (shown, rest) = group[1..].split_at(RELATED_IN_BRIEF.min(group.len() - 1));
            shown.iter().for_each(|other| _ = text.push("  - ").line(in_brief(other)));
            if !rest.is_empty() {
                text.line(format!("  - {}", by_name(rest)));
            }
            for help in distinct(group, |finding| finding.help.as_deref()).into_iter().take(3) {
                text.styled(BOLD, "  help").line(format!(": {help}"));
            }
        }
        // A patch is printed whole or not at all, because half a patch cannot be applied.
        let (patches, mut lines) = (distinct(group, |finding| finding.patch.as_deref()), 0);
        for (index, patch) in patches.iter().enumerate() {
            if lines >= PATCH_LINES {
                let rest = patches.len() - index;
                text.line(format!("      # and {rest} more like this (-o json lists them all)"));
                break;
            }
            patch.lines().for_each(|line| _ = text.push("      ").styled(GREEN, line).newline());
            lines += patch.lines().count();
        }
        text.newline();
    }
    for (_, heading, lines) in layout.folded() {
        text.styled(BOLD, format!("{heading}:")).newline();
        lines.iter().for_each(|line| _ = text.push("  - ").line(line));
        text.newline();
    }
    text
}

fn in_full(finding: &Finding, with_help: bool) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(one_line(&finding.message)).id(finding.rule.id));
    let mut subject = finding.subject.as_ref().map(|subject| one_line(&subject.to_string()).into_owned());
    if let Some(location) = &finding.location {
        let file = one_line(&location.file);
        let excerpt = location.excerpt.as_ref().and_then(|excerpt| {
            let offset = |end: usize| excerpt.text.get(..end).map(|head| printable(&head.replace("\r\n", "\n")).len());
            let highlight = offset(excerpt.highlight.start)?..offset(excerpt.highlight.end)?;
            let source = printable(&excerpt.text.replace("\r\n", "\n")).into_owned();
            (highlight.end <= source.len()).then_some((source, excerpt.first_line, highlight))
        });
        group = match excerpt {
            Some((source, first_line, highlight)) => {
                let mark = AnnotationKind::Primary.span(highlight).label(subject.take());
                group.element(Snippet::source(source).line_start(first_line).path(file).fold(false).annotation(mark))
            }
            None => group.element(Origin::path(file).line(location.line).char_column(location.column)),
        };
    }
    let notes = subject.iter().filter(|subject| !mentions(&finding.message, subject));
    let notes = notes.map(|subject| format!("in {subject}"));
    for note in notes.chain(finding.details.iter().cloned()) {
        group = group.element(Level::NOTE.no_name().message(one_line(&note).into_owned()));
    }
    if let Some(help) = finding.help.as_ref().filter(|_| with_help) {
        group = group.element(Level::HELP.message(one_line(help)));
    }
    Renderer::styled().render(&[group])
}

fn in_brief(finding: &Finding) -> String {
    let place = finding.location.as_ref().map(|location| format!(", {location}")).unwrap_or_default();
    format!("{} ({} {}{place})", headline(finding), finding.severity.name(), finding.rule.id)
}

/// A finding's text without its rule and location, for formats that have separate fields for those.
pub fn as_paragraph(finding: &Finding) -> String {
    let cause = finding.cause.iter().map(|cause| format!("cause: {}", cause.title));
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let lines = [headline(finding)].into_iter().chain(cause).chain(finding.details.clone()).chain(help);
    lines.map(|line| line.replace('\n', "\\n")).chain(finding.patch.clone()).collect::<Vec<_>>().join("\n")
}

/// The message, prefixed with the finding's object unless the message already names it.
fn headline(finding: &Finding) -> String {
    match finding.subject.as_ref().map(ToString::to_string) {
        Some(subject) if !mentions(&finding.message, &subject) => {
            // A message about a deployed resource starts with its kind and name, without the namespace.
            let short = finding.subject.iter().map(|subject| format!("{} {}", subject.kind, subject.name));
            let rest = short
                .filter_map(|short| finding.message.strip_prefix(&short))
                .find(|rest| rest.starts_with([':', ' ']));
            rest.map_or_else(|| format!("{subject}: {}", finding.message), |rest| format!("{subject}{rest}"))
        }
        _ => finding.message.clone(),
    }
}

/// Whether the message has the whole name: `argocd/web-2` and `argocd/web.eu` do not name `argocd/web`.
fn mentions(message: &str, subject: &str) -> bool {
    let continues_a_name = |rest: &str| rest.trim_start_matches(['-', '.']).starts_with(char::is_alphanumeric);
    message.match_indices(subject).any(|(start, _)| !continues_a_name(&message[start + subject.len()..]))
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_longer_name_does_not_name_the_subject() {
        for message in ["Application web", "Application web is invalid", "see Application web.", "Application web: no"]
        {
            assert!(mentions(message, "Application web"), "{message}");
        }
        for message in ["Application web-2 is invalid", "Application web.eu", "Application webs", "web"] {
            assert!(!mentions(message, "Application web"), "{message}");
        }
    }
}
