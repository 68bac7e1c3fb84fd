//! `argoplan rbac can-i`.

use std::path::PathBuf;

use anyhow::Context as _;
use indexmap::IndexSet;

use super::batch;
use super::question::{IdentityArgs, QuestionArgs, mistaken_identity};
use super::source::SourceArgs;
use crate::base::value::Value;
use crate::base::wording::some_of;
use crate::checks::rbac::missing_role;
use crate::cli::Context;
use crate::kubernetes::rbac::{Access, Action, Grant};
use crate::report::rbac;
use crate::report::text::{GREEN, RED};
use crate::report::{Exit, Report, Text};
use crate::targets::kube::rbac::Depth;

const MOST_NEAR_MISSES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: QuestionArgs,

    #[command(flatten)]
    identity: IdentityArgs,

    /// Answer the questions of a JSON Lines file, and exit 1 unless each has the answer that it expects
    #[arg(long, value_name = "FILE", conflicts_with_all = ["question", "user"])]
    batch: Option<PathBuf>,

    /// kubectl's spelling of `rbac list`
    #[arg(long, hide = true)]
    list: bool,

    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    anyhow::ensure!(!args.list, "that is `argoplan rbac list --as USER` here");
    if let Some(path) = &args.batch {
        let questions = batch::read(path)?;
        return args
            .source
            .answer(Depth::Roles, None, context, |rbac, reporter| Ok(batch::answer(rbac, &questions, reporter)));
    }
    let identity = args.identity.identity().context("say who asks, with --as USER")?;
    args.source.answer(Depth::Roles, None, context, |rbac, reporter| {
        let (action, mut findings) = args.question.action(rbac)?;
        let access = rbac.authorizer().access(&identity);
        let (is_allowed, grants): (bool, Vec<&Grant>) = (access.allows(&action), access.granting(&action).collect());
        if !is_allowed {
            let dangling = access.dangling_in(&action.namespace);
            findings.extend(dangling.map(|binding| missing_role(binding, rbac.is_complete())));
            findings.extend(mistaken_identity(rbac, &identity));
        }
        let mut report = reporter.report(findings);
        if is_allowed {
            write_yes(&mut report.text, &access, &action, &grants);
        } else {
            write_no(&mut report.text, &access, &action, rbac.is_complete());
            report.exit = Exit::No;
        }
        Ok(report
            .with_json("allowed", is_allowed)
            .with_json("identity", rbac::identity_json(&identity))
            .with_json("request", rbac::request_json(&action))
            .with_json("grants", grants.into_iter().map(rbac::grant_json).collect::<Value>()))
    })
}

fn write_yes(text: &mut Text, access: &Access, action: &Action, grants: &[&Grant]) {
    text.styled(GREEN.bold(), "yes").newline().line(format!("{} may {action}", access.identity));
    if access.identity.is_master() {
        text.line("  The API server lets the group system:masters do anything, without asking RBAC.");
    }
    for grant in grants {
        rbac::write_path(text.newline(), "  ", grant);
    }
}

fn write_no(text: &mut Text, access: &Access, action: &Action, is_complete: bool) {
    text.styled(RED.bold(), "no").newline().line(format!("{} may not {action}", access.identity));
    let near_misses = access.near_misses(action);
    for (obstacle, grant) in near_misses.iter().take(MOST_NEAR_MISSES) {
        rbac::write_path(text.newline().line(format!("  This comes close, but {obstacle}:")), "  ", grant);
    }
    if near_misses.is_empty() {
        let roles: IndexSet<String> = access.own_grants().map(|grant| grant.binding.role.to_string()).collect();
        match some_of(roles, 5) {
            roles if roles.is_empty() && is_complete => text.line("  It holds no role but those that everyone has."),
            roles if roles.is_empty() => text.line("  The input gives it no role. Its cluster may: see --target kube."),
            roles => text.line(format!("  No rule of {roles} comes close.")),
        };
    }
}
