//! `-o github`: workflow commands that annotate a pull request's files.

use super::Report;
use super::text::{one_line, printable};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::files::checksum;

/// GitHub drops a step summary of more than 1 MiB.
pub const SUMMARY_LIMIT: usize = 1_000_000;

pub fn render(report: &Report) -> String {
    let mut output: String = report.shown_findings().iter().map(annotation).collect();
    let mut log = report.result_text();
    report.remarks().iter().for_each(|remark| _ = log.line(remark));
    if !report.summary.is_empty() {
        log.line(report.closing_line());
    }
    let log = log.plain();
    if !log.is_empty() {
        // The runner would execute a workflow command in a manifest's text, so turn commands off. The token is the
        // log's checksum, which the log cannot contain.
        let token = checksum(log.as_bytes());
        output += &format!("::stop-commands::{token}\n{log}::{token}::\n");
    }
    output
}

fn annotation(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
    let place = (finding.location.as_ref())
        .map(|at| format!("file={},line={},col={},", property(at.file.trim_start_matches("./")), at.line, at.column))
        .unwrap_or_default();
    // GitHub keeps ten annotations of each level in a step. The rest are only log lines, which show just the message.
    let prefix = finding.location.as_ref().map(|at| format!("{}: ", one_line(&at.to_string()))).unwrap_or_default();
    let message = prefix + &super::findings::as_paragraph(finding);
    format!("::{level} {place}title={}::{}\n", property(finding.rule.id), data(&message))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
