//! `argoplan render`.

use super::Context;
use super::input::{InputArgs, RenderingArgs};
use super::target::TargetArgs;
use crate::base::rules;
use crate::checks::{self};
use crate::input::Purpose;
use crate::model::{Object, State};
use crate::plan::{Basis, Snapshot};
use crate::report::{Exit, Report};
use crate::workloads::Side;

#[derive(clap::Args)]
pub struct Args {
    /// Also print the objects that the ApplicationSet controller and the Argo CD operator would generate
    #[arg(long)]
    expand: bool,

    /// Also print what each Application deploys
    #[arg(long)]
    workloads: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rendering: RenderingArgs,

    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let scope = args.target.offline_scope()?;
    let input = args.input.read(&scope, Purpose::Check)?;
    let mut objects: Vec<Object> = input.state.iter().chain(&input.others).chain(&input.tests).cloned().collect();
    // `render` writes to no target, so every kind is supported.
    let mut findings = input.findings.clone();
    findings.retain(|finding| *finding.rule != rules::input::UNSUPPORTED_KIND);
    if args.workloads {
        let snapshot = Snapshot::new(scope, Basis::Nothing, State::default());
        let (repositories, schemas) = args.rendering.load(&snapshot)?;
        let side = Side::render(&input.state, &input.others, &snapshot, &schemas, repositories);
        findings.extend(checks::application_findings(&side));
        let workloads = side.tree().nodes.iter().map(|node| {
            findings.extend(node.manifests.obstacles.iter().filter(|(_, obstacle)| !obstacle.is_failure()).map(
                |(_, obstacle)| {
                    node.finding(&rules::project::UNSEEN, "", &obstacle.message)
                        .details(&obstacle.details)
                        .details(&obstacle.help)
                },
            ));
            let items = node.manifests.renderings.iter().flat_map(|rendering| &rendering.objects);
            crate::base::value::value!({
                "application": {"namespace": node.application.namespace(), "name": node.application.name()},
                "complete": node.manifests.is_complete,
                "items": items.map(Object::masked).collect::<Vec<_>>(),
            })
        });
        let workloads: Vec<_> = workloads.collect();
        return Ok(Report::of(findings, Exit::Failed).with_json("workloads", workloads));
    }
    if args.expand {
        let snapshot = Snapshot::new(scope, Basis::Nothing, State::default());
        let (repositories, schemas) = args.rendering.load(&snapshot)?;
        let side = Side::render(&input.state, &input.others, &snapshot, &schemas, repositories);
        let expansion = side.expansion();
        objects.extend(expansion.generated.iter().map(|generated| generated.application.clone()));
        findings.extend(checks::expansion_findings(expansion));
        let (made, remarks) = checks::operator_objects(&side);
        objects.extend(made);
        findings.extend(remarks);
    }
    checks::silence(&mut findings, objects.iter(), &context.levels);
    let report = Report::of(context.adjusted(findings), Exit::Failed);
    // Print nothing after an error: the next command in a pipe would take a partial list for the whole.
    Ok(Report { objects: Some(if report.exit == Exit::Done { objects } else { Vec::new() }), ..report })
}
