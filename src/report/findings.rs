//! Findings as text, with excerpts, grouped by cause.

use std::collections::HashMap;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::text::{BOLD, DIM, GREEN, Text, printable};
use crate::diagnostic::{Finding, Severity};
use crate::wording::{count, some_of};

/// After this many findings of one rule, the rest get a line each.
const IN_FULL_PER_RULE: usize = 10;

/// Of the findings with one cause, the first is shown in full, so many get a line each, and the rest a name.
const VICTIMS_IN_BRIEF: usize = 8;
const VICTIMS_BY_NAME: usize = 20;

/// The rest of a long group, in one line.
pub fn by_name(findings: &[Finding]) -> String {
    let names = distinct(findings, |finding| Some(finding.subject.as_ref()?.name.as_str()));
    format!("{} more, in {} (-o json lists them all)", findings.len(), some_of(names, VICTIMS_BY_NAME))
}

/// Runs of sorted findings that share a cause. One without a cause stands alone.
pub fn by_cause(findings: &[Finding]) -> impl Iterator<Item = &[Finding]> {
    findings
        .chunk_by(|left, right| left.cause.is_some() && left.cause == right.cause && left.severity == right.severity)
}

/// What the findings of one cause add up to, without repeats.
pub fn distinct<'a>(group: &'a [Finding], part: impl Fn(&'a Finding) -> Option<&'a str>) -> Vec<&'a str> {
    group.iter().filter_map(part).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

pub fn render(findings: &[Finding]) -> Text {
    let mut text = Text::default();
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut overflow: Vec<&Finding> = Vec::new();
    for group in by_cause(findings) {
        let first = &group[0];
        let times = seen.entry(first.rule.id).or_default();
        *times += 1;
        if first.cause.is_none() && *times > IN_FULL_PER_RULE {
            overflow.push(first);
            continue;
        }
        if let Some(cause) = &first.cause {
            text.styled(BOLD, format!("cause: {}", cause.title)).newline();
        }
        text.push_rendered(&in_full(first, group.len() == 1)).newline();
        if group.len() > 1 {
            text.styled(BOLD, format!("  and {}:", count(group.len() - 1, "more finding"))).newline();
            let (shown, rest) = group[1..].split_at(VICTIMS_IN_BRIEF.min(group.len() - 1));
            shown.iter().for_each(|victim| in_brief(&mut text, victim));
            if !rest.is_empty() {
                text.line(format!("  - {}", by_name(rest)));
            }
            for help in distinct(group, |finding| finding.help.as_deref()).into_iter().take(3) {
                text.styled(BOLD, "  help").line(format!(": {help}"));
            }
        }
        for line in distinct(group, |finding| finding.patch.as_deref()).into_iter().flat_map(str::lines) {
            text.push("      ").styled(GREEN, line).newline();
        }
        text.newline();
    }
    if !overflow.is_empty() {
        text.styled(BOLD, format!("{} like those above:", count(overflow.len(), "more finding"))).newline();
        overflow.into_iter().for_each(|finding| in_brief(&mut text, finding));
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
    let (title, rest) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    let mut group = Group::with_title(level.primary_title(printable(title)).id(finding.rule.id));
    let mut subject = finding.subject.as_ref().map(|subject| printable(&subject.to_string()).into_owned());
    if let Some(location) = &finding.location {
        let file = printable(&location.file);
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
    let notes =
        subject.iter().map(|subject| format!("in {subject}")).chain((!rest.is_empty()).then(|| rest.to_owned()));
    for note in notes.chain(finding.details.iter().cloned()) {
        group = group.element(Level::NOTE.no_name().message(printable(&note).into_owned()));
    }
    if let Some(help) = finding.help.as_ref().filter(|_| with_help) {
        group = group.element(Level::HELP.message(printable(help)));
    }
    Renderer::styled().render(&[group])
}

fn in_brief(text: &mut Text, finding: &Finding) {
    text.push("  - ").push(headline(finding).replace('\n', " "));
    let place = finding.location.as_ref().map(|location| format!(", {location}")).unwrap_or_default();
    text.styled(DIM, format!(" ({} {}{place})", finding.severity.name(), finding.rule.id)).newline();
}

/// Everything but rule and place, for formats that carry those apart.
pub fn as_paragraph(finding: &Finding) -> String {
    let cause = finding.cause.iter().map(|cause| format!("cause: {}", cause.title));
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let lines = [headline(finding)]
        .into_iter()
        .chain(cause)
        .chain(finding.details.clone())
        .chain(help)
        .chain(finding.patch.clone());
    lines.collect::<Vec<_>>().join("\n")
}

/// The message, with its object in front unless it names it.
fn headline(finding: &Finding) -> String {
    match finding.subject.as_ref().map(ToString::to_string) {
        Some(subject) if !finding.message.contains(&subject) => format!("{subject}: {}", finding.message),
        _ => finding.message.clone(),
    }
}
