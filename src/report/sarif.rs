//! `-o sarif`: SARIF 2.1.0, for code scanning.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::findings::as_paragraph;
use super::{Report, json};
use crate::base::diagnostic::Finding;
use crate::base::rules::{self, Rule};
use crate::base::value::{Value, value};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub fn render(report: &Report) -> String {
    let rules: IndexMap<&str, &Rule> = report.findings.iter().map(|finding| (finding.rule.id, finding.rule)).collect();
    let results: Value =
        report.findings.iter().map(|finding| result(finding, rules.get_index_of(finding.rule.id))).collect();
    let has_run = ![rules::run::FAILED.id, rules::run::USAGE.id].iter().any(|id| rules.contains_key(id));
    json::pretty(&value!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "argoplan",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.values().map(|rule| descriptor(rule)).collect::<Value>(),
            }},
            "invocations": [{"executionSuccessful": has_run, "exitCode": report.exit as u8}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

fn descriptor(rule: &Rule) -> Value {
    value!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.reason},
        "help": {"text": rule.fix},
        "defaultConfiguration": {"level": rule.severity.name()},
    })
}

fn result(finding: &Finding, rule_index: Option<usize>) -> Value {
    // GitHub refuses a whole upload for one result without a file.
    let mut location = value!({"physicalLocation": {"artifactLocation": {"uri": "."}}});
    if let Some(at) = &finding.location {
        let path = utf8_percent_encode(at.file.trim_start_matches("./"), ESCAPED_IN_URI);
        let uri = if at.file.starts_with('/') { format!("file://{path}") } else { path.to_string() };
        let region = value!({"startLine": at.line, "startColumn": at.column});
        location.set(&["physicalLocation"], value!({"artifactLocation": {"uri": uri}, "region": region}));
    }
    if let Some(subject) = &finding.subject {
        location.set(&["logicalLocations"], value!([{"fullyQualifiedName": subject.to_string(), "kind": "resource"}]));
    }
    // In a SARIF message, `[text](target)` is a link.
    let text = as_paragraph(finding).replace("](", "\\](");
    value!({
        "ruleId": finding.rule.id,
        "ruleIndex": rule_index,
        "level": finding.severity.name(),
        "message": {"text": text},
        "locations": [location],
    })
}
