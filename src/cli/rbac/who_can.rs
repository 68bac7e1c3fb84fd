//! `argoplan rbac who-can`.

use super::question::QuestionArgs;
use super::source::SourceArgs;
use crate::base::value::Value;
use crate::base::wording::count;
use crate::checks::rbac::missing_role;
use crate::cli::Context;
use crate::kubernetes::rbac::{Grant, Principal};
use crate::report::Report;
use crate::report::rbac;
use crate::report::text::BOLD;
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    question: QuestionArgs,

    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.source.answer(Depth::Roles, None, context, |rbac, reporter| {
        let (action, mut findings) = args.question.action(rbac)?;
        let authorizer = rbac.authorizer();
        if !rbac.is_complete() {
            let bindings = authorizer.bindings().iter().filter(|binding| binding.covers(&action.namespace));
            findings.extend(
                bindings
                    .filter(|binding| authorizer.role(&binding.role).is_none())
                    .map(|binding| missing_role(binding, false)),
            );
        }
        let mut report = reporter.report(findings);
        let subjects = authorizer.who_can(&action);
        let is_default = |grants: &[Grant]| {
            grants.iter().all(|grant| grant.binding.entry.is_default() && grant.role.entry.is_default())
        };
        let (defaults, own): (Vec<_>, Vec<_>) = subjects.iter().partition(|(_, grants)| is_default(grants));
        for (principal, grants) in own {
            report.text.styled(BOLD, principal.to_string()).newline();
            grants.iter().for_each(|grant| rbac::write_path(&mut report.text, "  ", grant));
            report.text.newline();
        }
        if !defaults.is_empty() {
            let row = |(principal, grants): &(&&Principal, &Vec<Grant>)| {
                let roles: indexmap::IndexSet<String> =
                    grants.iter().map(|grant| grant.binding.role.to_string()).collect();
                vec![principal.to_string(), roles.into_iter().collect::<Vec<_>>().join(", ")]
            };
            report
                .text
                .table(&["BY KUBERNETES' DEFAULTS", "THROUGH"], &defaults.iter().map(row).collect::<Vec<_>>())
                .newline();
        }
        report.summary = format!("{} may {action}.", count(subjects.len(), "subject"));
        let subject = |(principal, grants): (&&Principal, &Vec<Grant>)| {
            let mut subject = rbac::principal_json(principal);
            subject.set(&["default"], is_default(grants));
            subject.set(&["grants"], grants.iter().map(rbac::grant_json).collect::<Value>());
            subject
        };
        Ok(report
            .with_json("request", rbac::request_json(&action))
            .with_json("subjects", subjects.iter().map(subject).collect::<Value>()))
    })
}
