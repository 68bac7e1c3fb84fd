//! `argoplan rbac can-i --batch`: many questions, each with the answer that it should get.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, ensure};
use indexmap::IndexMap;
use serde::Deserialize;

use super::question::mistaken_identity;
use super::source::Reporter;
use crate::base::diagnostic::{Finding, has_errors};
use crate::base::rules;
use crate::base::value::{Str, value};
use crate::base::wording::count;
use crate::checks::rbac::{RbacContext, missing_role};
use crate::kubernetes::rbac::{Access, Action, Identity, RuleTarget};
use crate::report::rbac;
use crate::report::text::{PLAIN, RED};
use crate::report::{Exit, Report};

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
    ensure!(!questions.is_empty(), "{} contains no question", path.display());
    Ok(questions)
}

fn parse(number: usize, text: &str) -> anyhow::Result<Question> {
    let line: Line = serde_json::from_str(text)?;
    ensure!(!line.user.is_empty() && !line.verb.is_empty(), "a question needs `user` and `verb`");
    ensure!(line.resource.is_empty() != line.url.is_empty(), "a question needs either `resource` or `nonResourceURL`");
    let target = if line.url.is_empty() {
        RuleTarget::Resource {
            group: line.group,
            resource: line.resource,
            subresource: line.subresource,
            name: Some(line.name),
        }
    } else {
        RuleTarget::Url(line.url)
    };
    Ok(Question {
        line: number,
        identity: Identity::impersonated(&line.user, &line.groups),
        action: Action { namespace: line.namespace, target, verb: line.verb },
        expected: line.allowed.unwrap_or(true),
    })
}

pub fn answer(rbac: &RbacContext, questions: &[Question], reporter: &Reporter) -> Report {
    let (mut report, mut findings) = (Report::default(), IndexMap::new());
    let (mut known, mut answers, mut surprises) = (HashMap::new(), Vec::new(), 0);
    for Question { line, identity, action, expected } in questions {
        let access = known.entry(identity).or_insert_with(|| rbac.authorizer().access(identity));
        let (is_allowed, grant) = (access.allows(action), access.granting(action).next());
        let answer = format!("line {line}: {identity} {} {action}", if is_allowed { "may" } else { "may not" });
        if !is_allowed {
            findings.extend(warnings(rbac, access, action).map(|finding| (finding.message.clone(), finding)));
        }
        if is_allowed == *expected {
            report.text.styled(PLAIN, format!("ok      {answer}")).newline();
        } else {
            surprises += 1;
            report.text.styled(RED, format!("FAILED  {answer}")).newline();
            grant.iter().for_each(|grant| rbac::write_path(&mut report.text, "        ", grant));
        }
        answers.push(
            value!({"line": line, "allowed": is_allowed, "expected": expected, "grant": grant.map(rbac::grant_json)}),
        );
    }
    report.findings = reporter.levelled(findings.into_values().collect());
    report.exit = if surprises > 0 || has_errors(&report.findings) { Exit::No } else { Exit::Done };
    report.summary = format!("{}, {surprises} with an unexpected answer.", count(questions.len(), "question"));
    report.with_json("answers", answers)
}

/// Findings that may explain an unexpected "no": a missing role, or a mistyped resource or user.
fn warnings<'a>(rbac: &'a RbacContext, access: &'a Access, action: &'a Action) -> impl Iterator<Item = Finding> + 'a {
    let missing = access.dangling_in(&action.namespace).map(|binding| missing_role(binding, rbac.is_complete()));
    let misnamed = match &action.target {
        RuleTarget::Resource { group, resource, .. } if rbac.catalog().by_plural(group, resource).is_none() => {
            rbac.catalog().resolve(resource).map(|meant| {
                Finding::new(
                    &rules::rbac::UNKNOWN_RESOURCE,
                    format!("the group \"{group}\" has no resource `{resource}`"),
                )
                .help(format!("did you mean `{}` of the group \"{}\"?", meant.plural, meant.group()))
            })
        }
        _ => None,
    };
    missing.chain(misnamed).chain(mistaken_identity(rbac, &access.identity))
}
