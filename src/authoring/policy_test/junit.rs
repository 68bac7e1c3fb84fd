//! Results as JUnit XML.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Outcome, Results};
use crate::base::diagnostic::Finding;

type Xml = Writer<Vec<u8>>;

impl Results {
    /// Each error among `findings` is a test case in error, so that a run that stopped does not look empty.
    pub fn junit(&self, findings: &[Finding]) -> io::Result<String> {
        let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.is_error()).collect();
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        element(&mut xml, "testsuites", &counts("argoplan", &self.outcomes, errors.len())).write_inner_content(
            |xml| {
                for suite in self.outcomes.chunk_by(|left, right| left.suite == right.suite) {
                    let cases = |xml: &mut Xml| suite.iter().try_for_each(|outcome| case(xml, outcome));
                    element(xml, "testsuite", &counts(&suite[0].suite, suite, 0)).write_inner_content(cases)?;
                }
                if !errors.is_empty() {
                    let cases = |xml: &mut Xml| errors.iter().try_for_each(|finding| error(xml, finding));
                    element(xml, "testsuite", &counts("input", &[], errors.len())).write_inner_content(cases)?;
                }
                Ok(())
            },
        )?;
        Ok(String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n")
    }
}

fn counts(name: &str, outcomes: &[Outcome], errors: usize) -> [(&'static str, String); 4] {
    [
        ("name", name.to_owned()),
        ("tests", (outcomes.len() + errors).to_string()),
        ("failures", outcomes.iter().filter(|outcome| !outcome.passed()).count().to_string()),
        ("errors", errors.to_string()),
    ]
}

fn case(xml: &mut Xml, outcome: &Outcome) -> io::Result<()> {
    let mut attributes = vec![("name", outcome.name.to_string()), ("classname", outcome.suite.to_string())];
    attributes
        .extend(outcome.location.iter().flat_map(|at| [("file", at.file.to_string()), ("line", at.line.to_string())]));
    let case = element(xml, "testcase", &attributes);
    match &outcome.problem {
        None => case.write_empty(),
        Some(problem) => {
            case.write_inner_content(|xml| problem_element(xml, "failure", problem, &outcome.details.join("\n")))
        }
    }
    .map(drop)
}

fn error(xml: &mut Xml, finding: &Finding) -> io::Result<()> {
    let place = finding.location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
    let attributes = [("name", format!("{}{place}", finding.rule.id)), ("classname", "input".to_owned())];
    let help = finding.help.as_deref().unwrap_or_default();
    element(xml, "testcase", &attributes)
        .write_inner_content(|xml| problem_element(xml, "error", &finding.message, help))
        .map(drop)
}

fn problem_element(xml: &mut Xml, name: &str, message: &str, body: &str) -> io::Result<()> {
    element(xml, name, &[("message", message.to_owned())]).write_text_content(BytesText::new(&legal(body))).map(drop)
}

fn element<'a>(
    xml: &'a mut Xml,
    name: &'a str,
    attributes: &[(&str, String)],
) -> quick_xml::writer::ElementWriter<'a, Vec<u8>> {
    attributes
        .iter()
        .fold(xml.create_element(name), |element, (key, value)| element.with_attribute((*key, legal(value).as_str())))
}

/// XML has no way to write these, not even escaped.
fn legal(text: &str) -> String {
    text.replace(
        |character: char| (character.is_control() && character != '\n') || matches!(character, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}
