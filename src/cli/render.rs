//! `argoplan render`.

use std::collections::HashSet;

use super::Context;
use super::console::Format;
use super::input::{InputArgs, RenderingArgs};
use super::offline::{BaseArgs, Offline};
use super::target::TargetArgs;
use crate::base::rules;
use crate::checks::{self, UnseenReport};
use crate::input::Purpose;
use crate::model::{Key, Object};
use crate::report::{Exit, Report, rendered};
use crate::workflow::{Counted, InstanceInputs, PlanInputs};
use crate::workloads::{Coverage, Side, distinctive_secrets};

#[derive(clap::Args)]
pub struct Args {
    /// Also print the objects that the ApplicationSet controller and the Argo CD operator would generate
    #[arg(long)]
    expand: bool,

    /// Also print what each Application deploys, children and generated Applications included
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
    let no_base = BaseArgs::default();
    let offline = Offline::new(&no_base, &args.input, &args.rendering, &args.target)?;
    let review = offline.load(context, |scope| args.input.read(scope, Purpose::Check))?;
    let (mut objects, mut workloads, mut findings) = (Vec::<Object>::new(), Vec::new(), review.findings.clone());
    let (mut coverage, mut counted) = (review.unread.clone(), Counted::new(&review));
    for InstanceInputs { name, inputs, repeated, .. } in &review.instances {
        let PlanInputs { input, snapshot, schemas, repositories, .. } = inputs;
        let all = input.state.iter().chain(&input.others).chain(&input.tests);
        let first = objects.len();
        objects.extend(all.filter(|object| !repeated.contains(object.key())).cloned());
        // `render` writes to no target, so every kind is supported.
        findings
            .extend(input.findings.iter().filter(|finding| *finding.rule != rules::input::UNSUPPORTED_KIND).cloned());
        if !args.expand && !args.workloads {
            continue;
        }
        let build = if args.workloads || input.is_found { Side::render } else { Side::lazy };
        let side = build(&input.state, &input.others, snapshot, schemas, repositories.clone());
        findings.extend(checks::expansion_findings(side.expansion()));
        if args.expand {
            let deployed = (args.workloads || input.is_found).then(|| &side.tree().deployed_sets);
            let generated = [side.expansion()].into_iter().chain(deployed).flat_map(|all| &all.generated);
            objects.extend(generated.map(|generated| generated.application.clone()));
            let (made, remarks) = checks::operator_objects(&side);
            objects.extend(made);
            findings.extend(remarks);
        }
        if args.workloads {
            let tree = side.tree();
            let mut own = checks::rendering_findings(&side);
            checks::silence(&mut own, tree.deployed.iter().map(|one| &one.object), &context.levels);
            findings.extend(own);
            let mut shown = HashSet::new();
            let mut counts = |root: &Key, object: &Object| {
                counted.is_new(repeated.contains(root), object) && shown.insert(object.key().clone())
            };
            coverage.extend(Coverage::of(&side, &mut counts), name);
            let secrets = distinctive_secrets(tree.nodes.iter());
            let nodes = tree.applications().filter(|node| shown.contains(node.application.key()));
            workloads.extend(nodes.map(|node| rendered::Workload::new(node, name, &secrets)));
            let own_objects = objects[first..].iter_mut().filter(|_| !secrets.is_empty());
            own_objects.for_each(|object| {
                *object = object.with_value(object.value().map_strings(&|text| secrets.remove_known(text)))
            });
        }
    }
    findings.extend(checks::unseen(&coverage, UnseenReport::default(), &context.levels));
    checks::silence(&mut findings, objects.iter(), &context.levels);
    let mut report = Report::of(context.adjusted(findings), Exit::Failed);
    // Print nothing after an error: the next command in a pipe would take a partial list for the whole.
    let is_done = report.exit == Exit::Done;
    report.objects = Some(if is_done { objects } else { Vec::new() });
    if args.workloads {
        report.coverage = Some(coverage);
        // In JSON, each workload says whether it is complete.
        report.rendered = Some(workloads).filter(|_| is_done || context.console.format == Format::Json);
    }
    Ok(report)
}
