//! `argoplan test`. Its engine is `authoring::policy_test`, and its rules are `test/*`.

use anyhow::bail;

use super::Context;
use super::console::Format;
use super::input::{InputArgs, RenderingArgs};
use super::offline::{BaseArgs, Offline};
use crate::authoring::policy_test::{Suites, TestResults};
use crate::base::diagnostic::has_errors;
use crate::base::wording::count;
use crate::checks::admission::deployed_beside_argocd;
use crate::input::Purpose;
use crate::model::{InstanceScope, Platform};
use crate::plan::Prune;
use crate::report::{Exit, Report, junit, policy_test};
use crate::workflow::PlanInputs;
use crate::workloads::Side;
use crate::workloads::roots::ScopeChoice;

#[derive(clap::Args)]
pub struct Args {
    /// The namespace for objects without `metadata.namespace` [default: argocd]
    #[arg(short, long)]
    namespace: Option<String>,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let scope = InstanceScope::kube(args.namespace.as_deref().unwrap_or(InstanceScope::DEFAULT_NAMESPACE));
    let choice = ScopeChoice { platform: Some(Platform::Kube), namespace: args.namespace.as_deref() };
    let (base, prune) = (&BaseArgs::default(), Prune::default());
    let offline = Offline {
        base,
        input: &args.input,
        rendering: &args.rendering,
        scope,
        choice,
        prune,
        clusters: Default::default(),
    };
    let mut review = offline.load(context, |scope| args.input.read(scope, Purpose::Check))?;
    let (Some(instance), true) = (review.instances.pop(), review.instances.is_empty()) else {
        bail!("`test` runs on one instance; name its policies and tests with -f PATH or -k DIR");
    };
    let PlanInputs { mut input, snapshot, schemas, repositories, .. } = instance.inputs;
    if input.is_found {
        let side = Side::render(&input.state, &input.others, &snapshot, &schemas, repositories);
        let (state, deployed) = (side.configuration().clone(), deployed_beside_argocd(&side));
        input.state = state;
        input.others.splice(..0, deployed);
        input.findings.extend(review.findings);
    }
    let scope = snapshot.scope;
    let suites = Suites::load(&input, &scope, &schemas);
    // Tests run without a target, so every kind is supported.
    let of_input = input.findings.iter().filter(|finding| finding.rule.id != "input/unsupported-kind");
    let mut findings: Vec<_> = of_input.chain(&suites.findings).cloned().collect();
    context.levels.adjust(&mut findings);

    let is_stopped = has_errors(&findings) || !suites.can_run();
    let results = if is_stopped { TestResults::default() } else { suites.run(&schemas) };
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
