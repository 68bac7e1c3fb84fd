//! `rbac audit`: finds the accounts that apply manifests, and checks the permissions of each.

use super::grants::PrivilegedNamespaces;
use super::reconcilers::{AccountInventory, Reconciler};
pub use super::reconcilers::{AccountUse, PlatformTeam};
use super::{RbacContext, aggregation, argo, flux, grants};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::rules;
use crate::kubernetes::rbac::{ALL, Access, Action, Identity, RbacSource, Role, RuleTarget};
use crate::model::Kind;

#[derive(Default)]
pub struct Options {
    pub platform: PlatformTeam,
    /// Flux's `--default-service-account`.
    pub fallback: Option<String>,
    /// Further accounts to audit as tenants, from `--as`.
    pub tenants: Vec<Identity>,
}

pub struct Account {
    pub identity: Identity,
    pub usage: AccountUse,
    pub is_platform: bool,
    pub used_by: Vec<Subject>,
    pub findings: Vec<Finding>,
}

pub struct Audit {
    pub accounts: Vec<Account>,
    /// Findings about resources, roles and settings. Those about an account are in `accounts`.
    pub findings: Vec<Finding>,
    /// Findings about resources that `--platform` or `--platform-project` covers.
    pub accepted: Vec<Finding>,
}

pub fn audit(rbac: &RbacContext, options: Options) -> Audit {
    let mut inventory = AccountInventory { platform: options.platform, ..AccountInventory::default() };
    argo::collect_accounts(rbac, &mut inventory);
    flux::collect_accounts(rbac, options.fallback.as_deref(), &mut inventory);
    for identity in options.tenants {
        inventory.insert(identity, AccountUse::Tenant).is_remote = false;
    }
    let privileged = privileged_namespaces(rbac, &inventory);
    let account = |(identity, reconciler): (&Identity, &Reconciler)| Account {
        identity: identity.clone(),
        usage: reconciler.usage,
        is_platform: inventory.platform.has(identity),
        used_by: reconciler.uses.keys().cloned().collect(),
        findings: judge(rbac, &rbac.authorizer().access(identity), reconciler, &privileged),
    };
    let accounts: Vec<Account> = inventory.reconcilers.iter().map(account).collect();

    let mut findings = inventory.findings;
    findings.extend(rbac.operator_findings());
    let roles = rbac.authorizer().roles().iter();
    let is_checked = |role: &&Role| match role.entry.source {
        RbacSource::File => true,
        RbacSource::Cluster => !role.entry.is_default() && role.entry.object.kind() == Kind::ClusterRole,
        _ => false,
    };
    findings.extend(roles.filter(is_checked).flat_map(|role| aggregation::of_role(rbac, role)));
    findings.extend(other_instances(rbac));
    if accounts.is_empty() {
        let help = "add the AppProjects, Flux resources or controllers to the input, or name an account with `--as`";
        findings.push(
            Finding::new(&rules::rbac::UNDETERMINED, "no reconciling account was found, so none was audited")
                .help(help),
        );
    }
    Audit { accounts, findings, accepted: inventory.accepted }
}

fn privileged_namespaces<'a>(rbac: &'a RbacContext, inventory: &'a AccountInventory) -> PrivilegedNamespaces<'a> {
    let usual = ["kube-system", rbac.argocd_namespace.as_str(), flux::USUAL_NAMESPACE];
    let controllers = inventory.reconcilers.iter().filter(|(_, reconciler)| reconciler.usage == AccountUse::Controller);
    let argocd_namespaces = controllers.filter_map(|(identity, _)| identity.namespace()).chain(usual);
    let mut privileged: PrivilegedNamespaces = argocd_namespaces
        .map(|argocd_namespace| (argocd_namespace, format!("controllers run in namespace {argocd_namespace}")))
        .collect();
    let authorizer = rbac.authorizer();
    let everything = Action { namespace: "".into(), target: RuleTarget::resource(ALL, ALL, None), verb: ALL.into() };
    for principal in authorizer.who_can(&everything).into_keys() {
        if let Some((namespace, _)) = principal.as_account() {
            privileged.entry(namespace).or_insert_with(|| format!("{principal} may do anything cluster-wide"));
        }
    }
    privileged
}

/// A cluster shows the bindings of every Argo CD, but projects are read from one namespace.
fn other_instances(rbac: &RbacContext) -> Vec<Finding> {
    let namespaces = rbac.controllers().iter().filter_map(|controller| controller.identity.namespace());
    let finding = |namespace: &str| {
        let message = format!("namespace {namespace} has another Argo CD, whose projects' accounts were not audited");
        Finding::new(&rules::rbac::UNDETERMINED, message).help(format!("run the audit again with `-n {namespace}`"))
    };
    namespaces.filter(|namespace| rbac.is_complete() && *namespace != rbac.argocd_namespace).map(finding).collect()
}

fn judge(
    rbac: &RbacContext,
    access: &Access,
    reconciler: &Reconciler,
    privileged: &PrivilegedNamespaces,
) -> Vec<Finding> {
    let unknown = |message: String, help: &str| match reconciler.uses.first() {
        Some((_, (object, field))) => object.finding(&rules::rbac::UNDETERMINED, field, message).help(help),
        None => Finding::new(&rules::rbac::UNDETERMINED, message).help(help),
    };
    let identity = &access.identity;
    if reconciler.is_remote && rbac.is_complete() {
        return vec![unknown(
            format!("{identity} acts on another cluster"),
            "audit that cluster, and name the account with `--as`",
        )];
    }
    let mut findings = grants::check(access, reconciler.usage, privileged);
    if let Some((namespace, name)) =
        identity.principal.as_account().filter(|_| reconciler.usage == AccountUse::Controller)
    {
        let advice = format!("If this account belongs to the platform team, pass `--platform {namespace}:{name}`.");
        findings.iter_mut().filter_map(|finding| finding.help.as_mut()).for_each(|help| {
            *help = format!("{help} {advice}");
        });
    }
    findings.extend(grants::missing_roles(access, rbac.is_complete()));
    findings.extend(reconciler.is_fallback.then(|| grants::powerful_fallback(access)).flatten());
    let is_unbound = rbac.authorizer().bindings_naming(&identity.principal).next().is_none();
    if is_unbound && reconciler.usage != AccountUse::Fallback && !rbac.is_complete() {
        let finding = unknown(
            format!("no binding in the input names {identity}, so its permissions are not known"),
            rules::rbac::UNDETERMINED.fix,
        );
        let usual = (reconciler.usage == AccountUse::Controller)
            .then_some("a default installation gives its controller every permission");
        findings.push(finding.details(usual));
    } else if is_unbound && reconciler.usage == AccountUse::Controller {
        let message = format!("no binding names {identity}, so the controller probably runs as another account");
        findings.push(unknown(message, "name Argo CD's namespace with `-n`, or the account with `--as`"));
    }
    findings
}
