//! `argoplan rbac watches`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::question::IdentityArgs;
use super::source::SourceArgs;
use crate::argocd::cache::watches::Mode;
use crate::checks::rbac::watches::{Options, predict};
use crate::cli::Context;
use crate::report::{Report, rbac};
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    /// Assume this value of `resource.respectRBAC` instead of the configured one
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
        let report = reporter.report([prediction.findings.clone(), rbac.operator_findings()].concat());
        Ok(rbac::watches::write(&prediction, rbac.is_complete(), report))
    })
}
