//! `argoplan rbac can-i --batch`: many questions, each with the answer that it should get.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::show;
use crate::checks::rbac::Scene;
use crate::rbac::{Action, Identity, Target};
use crate::report::text::{PLAIN, RED};
use crate::report::{Exit, Report};
use crate::value::{Str, value};
use crate::wording::count;

/// The fields of a SubjectAccessReview, taken as written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Line {
    user: Str,
    groups: Vec<Str>,
    verb: Str,
    group: Str,
    resource: Str,
    subresource: Str,
    name: Str,
    namespace: Str,
    #[serde(rename = "nonResourceURL")]
    url: Str,
    allowed: Option<bool>,
}

pub struct Question {
    line: usize,
    identity: Identity,
    action: Action,
    expected: bool,
}

pub fn read(path: &Path) -> anyhow::Result<Vec<Question>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let question = |(number, line)| parse(number, line).with_context(|| format!("{}:{number}", path.display()));
    let questions: Vec<Question> = lines.map(question).collect::<anyhow::Result<_>>()?;
    ensure!(!questions.is_empty(), "{} holds no question", path.display());
    Ok(questions)
}

fn parse(number: usize, text: &str) -> anyhow::Result<Question> {
    let line: Line = serde_json::from_str(text)?;
    ensure!(!line.user.is_empty() && !line.verb.is_empty(), "a question needs `user` and `verb`");
    ensure!(line.resource.is_empty() != line.url.is_empty(), "a question needs either `resource` or `nonResourceURL`");
    let target = if line.url.is_empty() {
        Target::Resource {
            group: line.group,
            resource: line.resource,
            subresource: line.subresource,
            name: Some(line.name),
        }
    } else {
        Target::Url(line.url)
    };
    Ok(Question {
        line: number,
        identity: Identity::impersonated(&line.user, &line.groups),
        action: Action { namespace: line.namespace, target, verb: line.verb },
        expected: line.allowed.unwrap_or(true),
    })
}

pub fn answer(scene: &Scene, questions: &[Question]) -> Report {
    let mut report = Report::default();
    let (mut known, mut answers, mut surprises) = (HashMap::new(), Vec::new(), 0);
    for Question { line, identity, action, expected } in questions {
        let access = known.entry(identity).or_insert_with(|| scene.authorizer().access(identity));
        let (is_allowed, grant) = (access.allows(action), access.granting(action).next());
        let answer = format!("line {line}: {identity} {} {action}", if is_allowed { "may" } else { "may not" });
        if is_allowed == *expected {
            report.text.styled(PLAIN, format!("ok      {answer}")).newline();
        } else {
            surprises += 1;
            report.text.styled(RED, format!("FAILED  {answer}")).newline();
            grant.iter().for_each(|grant| show::write_path(&mut report.text, "        ", grant));
        }
        answers.push(
            value!({"line": line, "allowed": is_allowed, "expected": expected, "grant": grant.map(show::grant_json)}),
        );
    }
    report.exit = if surprises > 0 { Exit::No } else { Exit::Done };
    report.summary = format!("{}, {surprises} with another answer than expected.", count(questions.len(), "question"));
    report.with_json("answers", answers)
}
