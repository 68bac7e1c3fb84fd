//! `argoplan test`.

use super::Context;
use super::console::Format;
use super::input::{InputArgs, RenderingArgs};
use crate::authoring::policy_test::{Results, Suites};
use crate::base::diagnostic::has_errors;
use crate::base::wording::count;
use crate::input::Purpose;
use crate::model::{InstanceScope, State};
use crate::plan::{Basis, Snapshot};
use crate::report::text::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::report::{Exit, Report, Text};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace of objects that state none
    #[arg(short, long, default_value = InstanceScope::DEFAULT_NAMESPACE)]
    namespace: String,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let scope = InstanceScope::kube(&args.namespace);
    let (_, schemas) = args.rendering.load(&Snapshot::new(scope.clone(), Basis::Nothing, State::default()))?;
    let input = args.input.read(&scope, Purpose::Check)?;
    let suites = Suites::load(&input, &scope, &schemas);
    // Which kinds a target holds is no concern of a test.
    let of_input = input.findings.iter().filter(|finding| finding.rule.id != "input/unsupported-kind");
    let mut findings: Vec<_> = of_input.chain(&suites.findings).cloned().collect();
    context.levels.adjust(&mut findings);

    let is_stopped = has_errors(&findings) || !suites.can_run();
    let results = if is_stopped { Results::default() } else { suites.run(&input, &schemas) };
    findings.extend(context.adjusted(results.warnings()));
    let (cases, failures) = (results.outcomes.len(), results.failures());
    let (exit, summary) = match failures {
        _ if is_stopped => (Exit::Failed, "No case was run.".to_owned()),
        0 if has_errors(&findings) => (Exit::No, format!("{} passed, but some prove nothing.", count(cases, "case"))),
        0 => (Exit::Done, format!("{} passed, against {}.", count(cases, "case"), count(results.policies, "policy"))),
        _ => (Exit::No, format!("{failures} of {} failed.", count(cases, "case"))),
    };
    let mut report = Report { exit, summary, findings, ..Report::default() };
    match context.console.format {
        Format::Text => report.text = text(&results),
        Format::Json => report.json.extend(results.json().map(|(key, value)| (key.into(), value.into()))),
        Format::Junit => report.document = Some(results.junit(&report.findings)?),
        Format::Markdown | Format::Github | Format::Sarif => report.findings.extend(results.findings()),
    }
    Ok(report)
}

fn text(results: &Results) -> Text {
    let mut text = Text::default();
    for suite in results.outcomes.chunk_by(|left, right| left.suite == right.suite) {
        text.styled(BOLD, &suite[0].suite).newline();
        for outcome in suite {
            match &outcome.problem {
                None => text.styled(GREEN, "  ok    ").line(&outcome.name),
                Some(problem) => {
                    let place = outcome.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
                    text.styled(RED, "  FAIL  ").push(&outcome.name).styled(DIM, place).newline();
                    text.line(format!("        {problem}"))
                }
            };
            for line in &outcome.details {
                text.line(format!("        {line}"));
            }
        }
        text.newline();
    }
    if !results.untested.is_empty() {
        text.styled(YELLOW, format!("No case makes {} fail:", count(results.untested.len(), "validation"))).newline();
        for untested in &results.untested {
            let place = untested.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
            text.push(format!("  {}, validations[{}]: {}", untested.policy, untested.index, untested.summary));
            text.styled(DIM, place).newline();
        }
        text.newline();
    }
    text
}
