//! The subjects that `rbac who-can` found.

use super::{grant_json, principal_json, request_json, write_path};
use crate::base::value::Value;
use crate::base::wording::count;
use crate::kubernetes::rbac::{Action, Authorizer, Grant, Principal};
use crate::report::Report;
use crate::report::text::BOLD;

pub fn write(authorizer: &Authorizer, action: &Action, mut report: Report) -> Report {
    let subjects = authorizer.who_can(action);
    let is_default =
        |grants: &[Grant]| grants.iter().all(|grant| grant.binding.entry.is_default() && grant.role.entry.is_default());
    let (defaults, own): (Vec<_>, Vec<_>) = subjects.iter().partition(|(_, grants)| is_default(grants));
    for (principal, grants) in own {
        report.text.styled(BOLD, principal.to_string()).newline();
        grants.iter().for_each(|grant| write_path(&mut report.text, "  ", grant));
        report.text.newline();
    }
    if !defaults.is_empty() {
        let row = |(principal, grants): &(&&Principal, &Vec<Grant>)| {
            let roles: indexmap::IndexSet<String> = grants.iter().map(|grant| grant.binding.role.to_string()).collect();
            vec![principal.to_string(), roles.into_iter().collect::<Vec<_>>().join(", ")]
        };
        report
            .text
            .table(&["ALLOWED BY KUBERNETES' DEFAULT RBAC", "ROLES"], &defaults.iter().map(row).collect::<Vec<_>>())
            .newline();
    }
    report.summary = format!("{} may {action}.", count(subjects.len(), "subject"));
    let subject = |(principal, grants): (&&Principal, &Vec<Grant>)| {
        let mut subject = principal_json(principal);
        subject.set(&["default"], is_default(grants));
        subject.set(&["grants"], grants.iter().map(grant_json).collect::<Value>());
        subject
    };
    report
        .with_json("request", request_json(action))
        .with_json("subjects", subjects.iter().map(subject).collect::<Value>())
}
