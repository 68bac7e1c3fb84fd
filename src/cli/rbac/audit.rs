//! `argoplan rbac audit`.

use super::question::mistaken_identity;
use super::source::SourceArgs;
use crate::base::diagnostic::{Finding, Layer, Severity};
use crate::base::rules;
use crate::checks::rbac::audit::{Options, PlatformTeam, audit};
use crate::cli::Context;
use crate::kubernetes::rbac::Identity;
use crate::report::{Exit, Report, rbac};
use crate::targets::kube::rbac::Depth;

#[derive(clap::Args)]
pub struct Args {
    /// A ServiceAccount, user or group of the platform team, or a namespace of its accounts. Their findings are listed separately, as notes
    #[arg(long, value_name = "NAMESPACE[:ACCOUNT]", value_delimiter = ',')]
    platform: Vec<String>,

    /// An AppProject of the platform team, whose Applications may sync with Argo CD's own credentials
    #[arg(long, value_name = "PROJECT", value_delimiter = ',')]
    platform_project: Vec<String>,

    /// The --default-service-account that Flux's controllers run with [default: read from their Deployments]
    #[arg(long, value_name = "NAME")]
    default_service_account: Option<String>,

    /// Also audit this user, or system:serviceaccount:NAMESPACE:NAME, as a tenant
    #[arg(long = "as", value_name = "USER")]
    users: Vec<String>,

    /// A group of the --as users [default: a ServiceAccount's usual groups]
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
            platform: PlatformTeam { entries: args.platform.clone(), projects: args.platform_project.clone() },
            fallback: args.default_service_account.clone(),
            tenants: args.users.iter().map(|user| Identity::impersonated(user, &args.groups)).collect(),
        };
        let typos: Vec<Finding> = options.tenants.iter().filter_map(|tenant| mistaken_identity(rbac, tenant)).collect();
        let mut audit = audit(rbac, options);
        audit.findings.extend(typos);
        let is_unused =
            |entry: &&String| !audit.accounts.iter().any(|account| PlatformTeam::names(entry, &account.identity));
        let unused = args.platform.iter().filter(is_unused).filter(|_| audit.accepted.is_empty()).map(|entry| {
            Finding::new(
                &rules::rbac::UNDETERMINED,
                format!("`--platform {entry}` matches no account that the audit reports"),
            )
            .help("write NAMESPACE, NAMESPACE:ACCOUNT, or the name of a user or group")
        });
        audit.findings.extend(unused.collect::<Vec<_>>());
        audit.findings.extend(args.platform_project.iter().filter(|name| !rbac.knows_project(name)).map(|name| {
            Finding::new(&rules::rbac::UNDETERMINED, format!("`--platform-project {name}` matches no AppProject"))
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
        Ok(rbac::audit::write(&audit.accounts, Report::of(findings, Exit::No)))
    })
}

fn accepted(finding: Finding, what: &str) -> Finding {
    Finding {
        help: None,
        patch: None,
        ..finding.severity(Severity::Note).cause(Layer::Accepted, format!("declared as the platform team's: {what}"))
    }
}
