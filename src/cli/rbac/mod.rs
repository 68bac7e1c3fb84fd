//! `argoplan rbac`.

mod audit;
mod baseline;
mod batch;
mod can_i;
mod list;
mod question;
mod source;
mod watches;
mod who_can;

use super::Context;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether an identity may do something, and through which objects
    CanI(can_i::Args),
    /// List everyone who may do something
    WhoCan(who_can::Args),
    /// List an identity's effective permissions, or compare them with a baseline
    List(list::Args),
    /// Find the accounts that Argo CD and Flux reconcile as, and flag what they should not hold
    Audit(audit::Args),
    /// Say which kinds Argo CD's controller will watch, skip or fail on
    Watches(watches::Args),
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    match &args.command {
        Command::CanI(args) => can_i::run(args, context),
        Command::WhoCan(args) => who_can::run(args, context),
        Command::List(args) => list::run(args, context),
        Command::Audit(args) => audit::run(args, context),
        Command::Watches(args) => watches::run(args, context),
    }
}
