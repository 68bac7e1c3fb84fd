//! `rbac audit`: finds the identities that reconcile, and judges what each of them holds.

use super::grants::Guarded;
pub use super::reconcilers::{Duty, PlatformPath};
use super::reconcilers::{Reconciler, Roster};
use super::{RbacContext, aggregation, argo, flux, grants};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::rules;
use crate::kubernetes::rbac::{ALL, Access, Action, Identity, RbacSource, Role, RuleTarget};
use crate::model::Kind;

#[derive(Default)]
pub struct Options {
    pub platform: PlatformPath,
    /// Flux's `--default-service-account`.
    pub fallback: Option<String>,
    /// Tenants' accounts that no object in view names.
    pub tenants: Vec<Identity>,
}

pub struct Account {
    pub identity: Identity,
    pub duty: Duty,
    pub is_platform: bool,
    pub used_by: Vec<Subject>,
    pub findings: Vec<Finding>,
}

pub struct Audit {
    pub accounts: Vec<Account>,
    /// About resources, roles and settings.
    pub findings: Vec<Finding>,
    /// The same, where they belong to the platform's path.
    pub accepted: Vec<Finding>,
}

pub fn audit(rbac: &RbacContext, options: Options) -> Audit {
    let mut roster = Roster { platform: options.platform, ..Roster::default() };
    argo::enrol(rbac, &mut roster);
    flux::enrol(rbac, options.fallback.as_deref(), &mut roster);
    for identity in options.tenants {
        roster.enrol(identity, Duty::Tenant).is_remote = false;
    }
    let guarded = guarded_namespaces(rbac, &roster);
    let account = |(identity, reconciler): (&Identity, &Reconciler)| Account {
        identity: identity.clone(),
        duty: reconciler.duty,
        is_platform: roster.platform.has(identity),
        used_by: reconciler.uses.keys().cloned().collect(),
        findings: judge(rbac, &rbac.authorizer().access(identity), reconciler, &guarded),
    };
    let accounts: Vec<Account> = roster.reconcilers.iter().map(account).collect();

    let mut findings = roster.findings;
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
    Audit { accounts, findings, accepted: roster.accepted }
}

fn guarded_namespaces<'a>(rbac: &'a RbacContext, roster: &'a Roster) -> Guarded<'a> {
    let usual = ["kube-system", rbac.argocd_namespace.as_str(), flux::USUAL_NAMESPACE];
    let controllers = roster.reconcilers.iter().filter(|(_, reconciler)| reconciler.duty == Duty::Controller);
    let argocd_namespaces = controllers.filter_map(|(identity, _)| identity.namespace()).chain(usual);
    let mut guarded: Guarded = argocd_namespaces
        .map(|argocd_namespace| (argocd_namespace, format!("controllers run in namespace {argocd_namespace}")))
        .collect();
    let authorizer = rbac.authorizer();
    let everything = Action { namespace: "".into(), target: RuleTarget::resource(ALL, ALL, None), verb: ALL.into() };
    for principal in authorizer.who_can(&everything).into_keys() {
        if let Some((namespace, _)) = principal.as_account() {
            guarded.entry(namespace).or_insert_with(|| format!("{principal} may do anything cluster-wide"));
        }
    }
    guarded
}

/// A cluster shows the bindings of every Argo CD, but projects are read from one namespace.
fn other_instances(rbac: &RbacContext) -> Vec<Finding> {
    let namespaces = rbac.controllers().iter().filter_map(|controller| controller.identity.namespace());
    let finding = |namespace: &str| {
        let message = format!("namespace {namespace} has an Argo CD too, whose projects' accounts were not audited");
        Finding::new(&rules::rbac::UNDETERMINED, message).help(format!("run the audit again with `-n {namespace}`"))
    };
    namespaces.filter(|namespace| rbac.is_complete() && *namespace != rbac.argocd_namespace).map(finding).collect()
}

fn judge(rbac: &RbacContext, access: &Access, reconciler: &Reconciler, guarded: &Guarded) -> Vec<Finding> {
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
    let mut findings = grants::check(access, reconciler.duty, guarded);
    if let Some((namespace, name)) = identity.principal.as_account().filter(|_| reconciler.duty == Duty::Controller) {
        let advice = format!("if this is the platform's own path, pass `--platform {namespace}:{name}`");
        findings.iter_mut().filter_map(|finding| finding.help.as_mut()).for_each(|help| {
            *help = format!("{}; {advice}", help.trim_end_matches('.'));
        });
    }
    findings.extend(grants::missing_roles(access, rbac.is_complete()));
    findings.extend(reconciler.is_fallback.then(|| grants::powerful_fallback(access)).flatten());
    let is_unbound = rbac.authorizer().bindings_naming(&identity.principal).next().is_none();
    if is_unbound && reconciler.duty != Duty::Fallback && !rbac.is_complete() {
        let finding = unknown(
            format!("no binding in the input names {identity}, so its permissions are not known"),
            rules::rbac::UNDETERMINED.fix,
        );
        let usual =
            (reconciler.duty == Duty::Controller).then_some("a stock installation lets its controller do anything");
        findings.push(finding.details(usual));
    } else if is_unbound && reconciler.duty == Duty::Controller {
        let message = format!("no binding names {identity}, so the controller may well run as another account");
        findings.push(unknown(message, "name Argo CD's namespace with `-n`, or the account with `--as`"));
    }
    findings
}
