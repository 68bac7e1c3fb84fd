//! `argoplan rbac watches`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::question::IdentityArgs;
use super::source::SourceArgs;
use crate::argocd::cache::watches::{Mode, Outcome, Watch};
use crate::base::value::{Value, value};
use crate::base::wording::{count, some_of};
use crate::checks::rbac::watches::{Options, WatchPrediction, predict};
use crate::cli::Context;
use crate::report::Report;
use crate::report::rbac;
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    /// Judge this mode in place of the one that is configured
    #[arg(long, value_name = "MODE", value_parser = mode_parser())]
    respect_rbac: Option<Mode>,

    /// The name or address of the cluster whose RBAC was read [default: in-cluster]
    #[arg(long, value_name = "CLUSTER")]
    cluster: Option<String>,

    #[command(flatten)]
    identity: IdentityArgs,

    /// Short for --argocd-namespace
    #[arg(id = "home", short = 'n', long = "namespace", value_name = "NAMESPACE")]
    namespace: Option<String>,

    #[command(flatten)]
    source: SourceArgs,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name)).map(|word| Mode::from_setting(&word).unwrap_or(Mode::Off))
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.source.answer(Depth::Instance, args.namespace.as_deref(), context, |rbac, reporter| {
        let options =
            Options { identity: args.identity.identity(), cluster: args.cluster.clone(), mode: args.respect_rbac };
        let prediction = predict(rbac, options)?;
        let mut report = reporter.report([prediction.findings.clone(), rbac.operator_findings()].concat());
        let row = |watch: &Watch| {
            let outcomes = Mode::ALL.map(|mode| watch.outcome(mode).name().to_owned());
            [watch.resource.qualified_kind()].into_iter().chain(outcomes).chain([watch.reason()]).collect()
        };
        let scope = match prediction.cache.namespaces.as_slice() {
            [] => String::new(),
            namespaces => format!(", in {}", some_of(namespaces, 5)),
        };
        report.text.line(format!("{} on {}{scope}", prediction.identity, prediction.server)).newline();
        report
            .text
            .table(&["KIND", "OFF", "NORMAL", "STRICT", "WHY"], &prediction.watches.iter().map(row).collect::<Vec<_>>())
            .newline();
        if !rbac.is_complete() {
            report
                .text
                .line("These are the built-in kinds and the CRDs of the input. A cluster's other CRDs count too.")
                .newline();
        }
        report.summary = summary(&prediction);
        Ok(report
            .with_json("identity", rbac::identity_json(&prediction.identity))
            .with_json("server", prediction.server.clone())
            .with_json("respectRBAC", value!(prediction.mode.map(Mode::name)))
            .with_json("kinds", prediction.watches.iter().map(watch_json).collect::<Value>()))
    })
}

fn summary(prediction: &WatchPrediction) -> String {
    let Some(mode) = prediction.mode else {
        return "No kind is watched.".to_owned();
    };
    let mut outcomes: Vec<Outcome> = prediction.watches.iter().map(|watch| watch.outcome(mode)).collect();
    outcomes.sort_unstable();
    let tally: Vec<String> =
        outcomes.chunk_by(PartialEq::eq).map(|same| format!("{}: {}", same[0].name(), same.len())).collect();
    format!("With respectRBAC {}, {} ({}).", mode.name(), count(outcomes.len(), "kind"), tally.join(", "))
}

fn watch_json(watch: &Watch) -> Value {
    let resource = watch.resource;
    let mut json = value!({"group": resource.group, "kind": resource.kind, "resource": resource.plural, "namespaced": resource.namespaced});
    Mode::ALL.into_iter().for_each(|mode| json.set(&[mode.name()], watch.outcome(mode).name()));
    json.set(&["reason"], value!(Some(watch.reason()).filter(|reason| !reason.is_empty())));
    json
}
