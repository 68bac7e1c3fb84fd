//! `argoplan rbac audit`.

use super::question::mistaken_identity;
use super::source::SourceArgs;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::base::value::{Value, value};
use crate::base::wording::{count, some_of};
use crate::checks::rbac::audit::{Account, Options, PlatformPath, audit};
use crate::cli::Context;
use crate::kubernetes::rbac::Identity;
use crate::report::rbac;
use crate::report::{Exit, Report, Text};
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    /// The platform's own path, which is listed apart: an account, or all that is in a namespace
    #[arg(long, value_name = "NAMESPACE[:ACCOUNT]", value_delimiter = ',')]
    platform: Vec<String>,

    /// An AppProject of the platform, whose Applications may sync with Argo CD's own credentials
    #[arg(long, value_name = "PROJECT", value_delimiter = ',')]
    platform_project: Vec<String>,

    /// The flag of that name that Flux's controllers run with [default: from their Deployments]
    #[arg(long, value_name = "NAME")]
    default_service_account: Option<String>,

    /// Also audit this user, or system:serviceaccount:NAMESPACE:NAME, as a tenant
    #[arg(long = "as", value_name = "USER")]
    users: Vec<String>,

    /// A group of those users [default: a ServiceAccount's usual groups]
    #[arg(long = "as-group", value_name = "GROUP", requires = "users")]
    groups: Vec<String>,

    /// Short for --argocd-namespace
    #[arg(id = "home", short = 'n', long = "namespace", value_name = "NAMESPACE")]
    namespace: Option<String>,

    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, context: &Context) -> anyhow::Result<Report> {
    args.source.answer(Depth::Reconcilers, args.namespace.as_deref(), context, |rbac, reporter| {
        let options = Options {
            platform: PlatformPath { entries: args.platform.clone(), projects: args.platform_project.clone() },
            fallback: args.default_service_account.clone(),
            tenants: args.users.iter().map(|user| Identity::impersonated(user, &args.groups)).collect(),
        };
        let slips: Vec<Finding> = options.tenants.iter().filter_map(|tenant| mistaken_identity(rbac, tenant)).collect();
        let mut audit = audit(rbac, options);
        audit.findings.extend(slips);
        let is_unused =
            |entry: &&String| !audit.accounts.iter().any(|account| PlatformPath::names(entry, &account.identity));
        let unused = args.platform.iter().filter(is_unused).filter(|_| audit.accepted.is_empty()).map(|entry| {
            Finding::new(&rules::rbac::UNDETERMINED, format!("`--platform {entry}` names no reconciling account"))
                .help("write NAMESPACE or NAMESPACE:ACCOUNT")
        });
        audit.findings.extend(unused.collect::<Vec<_>>());
        audit.findings.extend(args.platform_project.iter().filter(|name| !rbac.knows_project(name)).map(|name| {
            Finding::new(&rules::rbac::UNDETERMINED, format!("`--platform-project {name}` names no project"))
                .help("check the name")
        }));

        let mut findings = reporter.levelled(audit.findings);
        findings.extend(audit.accepted.into_iter().map(|finding| accepted(finding, "resources")));
        for account in &mut audit.accounts {
            account.findings = reporter.levelled(std::mem::take(&mut account.findings));
            if account.is_platform {
                let name = account.identity.to_string();
                account.findings = account.findings.drain(..).map(|finding| accepted(finding, &name)).collect();
            }
            findings.extend(account.findings.iter().cloned());
        }
        let mut report = Report::of(findings, Exit::No);
        let (platform, others): (Vec<&Account>, Vec<&Account>) =
            audit.accounts.iter().partition(|account| account.is_platform);
        write_table(&mut report.text, "RECONCILES AS", &others);
        write_table(&mut report.text, "PLATFORM PATH", &platform);
        report.summary = format!("Audited {}.", count(audit.accounts.len(), "account"));
        Ok(report.with_json("accounts", accounts_json(&others)).with_json("platform", accounts_json(&platform)))
    })
}

fn accepted(finding: Finding, what: &str) -> Finding {
    Finding {
        help: None,
        patch: None,
        ..finding.severity(Severity::Note).cause(Layer::Accepted, format!("the platform's path: {what}"))
    }
}

fn write_table(text: &mut Text, title: &str, accounts: &[&Account]) {
    let row = |account: &&Account| {
        let mut rules: Vec<&str> =
            account.findings.iter().map(|finding| finding.rule.id.trim_start_matches("rbac/")).collect();
        rules.sort_unstable();
        rules.dedup();
        let or_dash = |cell: String| if cell.is_empty() { "-".to_owned() } else { cell };
        vec![
            account.identity.to_string(),
            account.duty.name().to_owned(),
            or_dash(some_of(&account.used_by, 1)),
            or_dash(rules.join(", ")),
        ]
    };
    if !accounts.is_empty() {
        text.table(&[title, "DUTY", "FOUND THROUGH", "FINDINGS"], &accounts.iter().map(row).collect::<Vec<_>>())
            .newline();
    }
}

fn accounts_json(accounts: &[&Account]) -> Value {
    let account = |account: &&Account| {
        let mut json = rbac::identity_json(&account.identity);
        let user = |subject: &crate::base::diagnostic::Subject| value!({"kind": subject.kind, "namespace": subject.namespace, "name": subject.name});
        json.set(&["duty"], account.duty.name());
        json.set(&["foundThrough"], account.used_by.iter().map(user).collect::<Value>());
        json.set(&["rules"], account.findings.iter().map(|finding| Value::from(finding.rule.id)).collect::<Value>());
        json
    };
    accounts.iter().map(account).collect()
}
