//! `argoplan rbac`.

use super::Context;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _context: &Context) -> anyhow::Result<Report> {
    anyhow::bail!("this build has no `rbac` command")
}
