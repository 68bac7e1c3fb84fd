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
    /// Check whether a user or ServiceAccount may do something, and show the bindings and roles that allow it
    CanI(can_i::Args),
    /// List the users, groups and ServiceAccounts that may do something
    WhoCan(who_can::Args),
    /// List the effective permissions of a user or ServiceAccount, or compare them with a baseline
    List(list::Args),
    /// Find the ServiceAccounts that Argo CD and Flux apply manifests with, and report risky permissions
    Audit(audit::Args),
    /// Show which kinds Argo CD's application controller will watch, skip or fail on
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
