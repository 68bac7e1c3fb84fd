//! `argoplan test`. Its engine is `authoring::policy_test`, and its rules are `test/*`.

use super::Context;
use super::console::Format;
use super::input::{InputArgs, RenderingArgs};
use crate::authoring::policy_test::{Suites, TestResults};
use crate::base::diagnostic::has_errors;
use crate::base::wording::count;
use crate::input::Purpose;
use crate::model::{InstanceScope, State};
use crate::plan::{Basis, Snapshot};
use crate::report::{Exit, Report, junit, policy_test};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace for objects without `metadata.namespace`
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
    // Tests run without a target, so every kind is supported.
    let of_input = input.findings.iter().filter(|finding| finding.rule.id != "input/unsupported-kind");
    let mut findings: Vec<_> = of_input.chain(&suites.findings).cloned().collect();
    context.levels.adjust(&mut findings);

    let is_stopped = has_errors(&findings) || !suites.can_run();
    let results = if is_stopped { TestResults::default() } else { suites.run(&input, &schemas) };
    findings.extend(context.adjusted(results.warnings()));
    let (cases, failures) = (results.cases.len(), results.failures());
    let (exit, summary) = match failures {
        _ if is_stopped => (Exit::Failed, "No case was run.".to_owned()),
        0 if has_errors(&findings) => {
            (Exit::No, format!("{} passed, but some would pass whatever the policies say.", count(cases, "case")))
        }
        0 => (Exit::Done, format!("{} passed, against {}.", count(cases, "case"), count(results.policies, "policy"))),
        _ => (Exit::No, format!("{failures} of {} failed.", count(cases, "case"))),
    };
    let mut report = Report { exit, summary, findings, ..Report::default() };
    match context.console.format {
        Format::Text => report.text = policy_test::text(&results),
        Format::Json => report.json.extend(policy_test::json(&results).map(|(key, value)| (key.into(), value.into()))),
        Format::Junit => report.document = Some(junit::render(&results, &report.findings)?),
        Format::Markdown | Format::Github | Format::Sarif => report.findings.extend(results.findings()),
    }
    Ok(report)
}
