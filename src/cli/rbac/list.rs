//! `argoplan rbac list`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use indexmap::IndexMap;

use super::question::{IdentityArgs, mistaken_identity};
use super::source::{Reporter, SourceArgs};
use crate::base::diagnostic::{Finding, Location, Severity};
use crate::base::files::write_atomically;
use crate::base::rules;
use crate::base::value::Value;
use crate::base::wording::count;
use crate::checks::rbac::missing_roles;
use crate::cli::Context;
use crate::kubernetes::rbac::{Access, Baseline, Grant, PermissionRow, Permissions, describe_scope};
use crate::model::Key;
use crate::report::rbac;
use crate::report::text::{BOLD, DIM};
use crate::report::{Report, Text};
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    identity: IdentityArgs,

    /// Only what holds in this namespace [default: everywhere]
    #[arg(id = "scope", short = 'n', long = "namespace", value_name = "NAMESPACE", conflicts_with_all = ["expect", "write"])]
    namespace: Option<String>,

    /// Also what every account has in a new cluster, such as discovery
    #[arg(long, conflicts_with_all = ["expect", "write"])]
    all: bool,

    /// Compare with this baseline, and exit 1 if anything was widened or lost; --as is then optional
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,

    /// Write the baseline to this file
    #[arg(long, value_name = "FILE", conflicts_with = "expect")]
    write: Option<PathBuf>,

    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    let baseline =
        args.expect.as_deref().map(|path| read_baseline(path).map(|baseline| (path, baseline))).transpose()?;
    let stored = baseline.as_ref().map(|(_, baseline)| baseline.identity.clone());
    let identity = match (args.identity.identity(), stored) {
        // Without the baseline's groups, what they gain would go unseen.
        (Some(given), Some(stored)) if given.principal == stored.principal && !args.identity.has_groups() => stored,
        (given, stored) => given.or(stored).context("say whose permissions to list, with --as USER")?,
    };
    args.source.answer(Depth::Roles, None, context, |rbac, reporter| {
        let access = rbac.authorizer().access(&identity);
        let mut findings = missing_roles(&access, rbac.is_complete());
        if baseline.is_some() && !rbac.is_complete() {
            // A role that is out of view could hold anything, so the baseline is not shown to hold.
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
        }
        findings.extend(baseline.is_none().then(|| mistaken_identity(rbac, &identity)).flatten());
        let report = match (&baseline, &args.write) {
            (Some((path, baseline)), _) => compare(&access, baseline, path, findings, reporter)?,
            (None, Some(path)) => write_baseline(&access, path, reporter.report(findings))?,
            (None, None) => list(args, &access, reporter.report(findings))?,
        };
        Ok(report.with_json("identity", rbac::identity_json(&identity)))
    })
}

fn list(args: &Args, access: &Access, mut report: Report) -> anyhow::Result<Report> {
    let is_shown = |grant: &&Grant| {
        (args.all || !grant.is_common())
            && args.namespace.as_ref().is_none_or(|namespace| grant.binding.covers(namespace))
    };
    let mut grants: Vec<&Grant> = access.grants.iter().filter(is_shown).collect();
    grants.sort_by_key(|grant| grant.namespace());
    let rows = Permissions::of(grants.iter().copied())?.reduced().rows();
    for in_scope in grants.chunk_by(|left, right| left.namespace() == right.namespace()) {
        write_scope(&mut report.text, in_scope);
    }
    let common = if args.all { "" } else { ", beside what everyone has" };
    report.summary = format!("{} holds {}{common}.", access.identity, count(grants.len(), "rule"));
    Ok(report
        .with_json("permissions", rows_json(&rows))
        .with_json("grants", grants.into_iter().map(rbac::grant_json).collect::<Value>()))
}

/// Each way once, with all the rules at its end.
fn write_scope(text: &mut Text, grants: &[&Grant]) {
    let is_same_way = |left: &&Grant, right: &&Grant| {
        std::ptr::eq(left.binding, right.binding) && std::ptr::eq(left.role, right.role)
    };
    for (position, way) in grants.chunk_by(is_same_way).enumerate() {
        let Some(first) = way.first() else { continue };
        if position == 0 {
            let scope = describe_scope(first.namespace());
            text.styled(BOLD, scope).newline();
        }
        let mut lines = first.lines();
        lines.pop();
        lines.push(format!("  -> {}", first.role.entry));
        lines.iter().for_each(|line| _ = text.push("  ").line(line));
        for grant in way {
            text.push(format!("       {} ", grant.rule)).styled(DIM, format!("({})", grant.rule_place())).newline();
        }
        text.newline();
    }
}

fn rows_json(rows: &[PermissionRow]) -> Value {
    rows.iter().map(PermissionRow::to_value).collect()
}

fn read_baseline(path: &Path) -> anyhow::Result<Baseline> {
    let text = fs::read_to_string(path)
        .with_context(|| format!("cannot read the baseline {} (--write makes one)", path.display()))?;
    Baseline::parse(&text).with_context(|| format!("cannot use {} as a baseline", path.display()))
}

fn write_baseline(access: &Access, path: &Path, mut report: Report) -> anyhow::Result<Report> {
    let old = fs::read(path).unwrap_or_default();
    ensure!(
        old.is_empty() || Baseline::is_one(&String::from_utf8_lossy(&old)),
        "{} is not a baseline, so it is not replaced",
        path.display()
    );
    let baseline =
        Baseline { identity: access.identity.clone(), permissions: Permissions::of(access.own_grants())?.reduced() };
    write_atomically(path, baseline.to_yaml().as_bytes())?;
    let rows = baseline.permissions.rows();
    report.summary = format!("Wrote {} of {} to {}.", count(rows.len(), "row"), access.identity, path.display());
    Ok(report.with_json("permissions", rows_json(&rows)))
}

fn compare(
    access: &Access,
    baseline: &Baseline,
    path: &Path,
    mut findings: Vec<Finding>,
    reporter: &Reporter,
) -> anyhow::Result<Report> {
    let (identity, file) = (&access.identity, path.display().to_string());
    ensure!(
        baseline.identity.principal == identity.principal,
        "{file} is the baseline of {}, not of {identity}",
        baseline.identity
    );
    let widened = Permissions::of(access.own_grants())?.beyond(&baseline.permissions).reduced();
    let lost = baseline.permissions.beyond(&Permissions::of(access.grants.iter())?).rows();
    let help = format!("if that is meant, renew the baseline with `--write {file}`");

    let mut by_binding: IndexMap<&Key, (&Grant, Vec<_>)> = IndexMap::new();
    for action in widened.rows().iter().flat_map(PermissionRow::actions) {
        if let Some(grant) = access.granting(&action).next() {
            by_binding.entry(grant.binding.entry.object.key()).or_insert((grant, Vec::new())).1.push(action.clone());
        }
    }
    let mut differences = Vec::new();
    for (grant, actions) in by_binding.into_values() {
        let message = format!("{identity} has gained {} since the baseline", count(actions.len(), "permission"));
        let gained = Permissions::from_iter(actions).rows();
        differences.push(
            grant
                .finding(&rules::rbac::WIDENED, message)
                .details(PermissionRow::listing('+', &gained, usize::MAX))
                .details(grant.lines()),
        );
    }
    if !lost.is_empty() {
        let message = format!(
            "{identity} has lost {} of the baseline",
            count(lost.iter().flat_map(PermissionRow::actions).count(), "permission")
        );
        differences.push(
            Finding::new(&rules::rbac::NARROWED, message)
                .at(Location::file(file.as_str()))
                .details(PermissionRow::listing('-', &lost, usize::MAX)),
        );
    }
    let verdict = if differences.is_empty() { "matches" } else { "differs from" };
    // Without a subject, no annotation in the widened role can silence the comparison.
    findings.extend(
        differences
            .into_iter()
            .map(|finding| Finding { subject: None, ..finding.severity(Severity::Error).help(&help) }),
    );
    let report = Report { summary: format!("{identity} {verdict} {file}."), ..reporter.report(findings) };
    Ok(report.with_json("widened", rows_json(&widened.rows())).with_json("lost", rows_json(&lost)))
}
