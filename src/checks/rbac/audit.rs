//! `rbac audit`: finds the identities that reconcile, and judges what each of them holds.

use std::collections::BTreeSet;

pub use super::flux::KINDS as FLUX_KINDS;
pub use super::reconcilers::{Duty, PlatformPath};
use super::reconcilers::{Reconciler, Roster};
use super::{Scene, aggregation, argo, flux, grants};
use crate::diagnostic::rules::rbac::UNDETERMINED;
use crate::diagnostic::{Finding, Subject};
use crate::model::Kind;
use crate::rbac::{Access, Identity, Source};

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

pub fn audit(scene: &Scene, options: Options) -> Audit {
    let mut roster = Roster { platform: options.platform, ..Roster::default() };
    argo::enrol(scene, &mut roster);
    flux::enrol(scene, options.fallback.as_deref(), &mut roster);
    for identity in options.tenants {
        roster.enrol(identity, Duty::Tenant).is_remote = false;
    }
    let controllers = roster.reconcilers.iter().filter(|(_, reconciler)| reconciler.duty == Duty::Controller);
    let guarded: BTreeSet<&str> =
        controllers.filter_map(|(identity, _)| identity.namespace()).chain(["kube-system"]).collect();
    let account = |(identity, reconciler): (&Identity, &Reconciler)| Account {
        identity: identity.clone(),
        duty: reconciler.duty,
        is_platform: roster.platform.has(identity),
        used_by: reconciler.uses.keys().cloned().collect(),
        findings: judge(scene, &scene.authorizer().access(identity), reconciler, &guarded),
    };
    let accounts: Vec<Account> = roster.reconcilers.iter().map(account).collect();

    let mut findings = roster.findings;
    findings.extend(scene.operator_findings());
    let roles = scene.authorizer().roles().iter();
    let is_checked = |role: &&crate::rbac::Role| match role.entry.source {
        Source::File => true,
        Source::Cluster => !role.entry.is_default() && role.entry.object.kind() == Kind::ClusterRole,
        _ => false,
    };
    findings.extend(roles.filter(is_checked).flat_map(|role| aggregation::of_role(scene, role)));
    if accounts.is_empty() {
        let help = "add the AppProjects, Flux resources or controllers to the input, or name an account with `--as`";
        findings.push(Finding::new(&UNDETERMINED, "no reconciling account was found, so none was audited").help(help));
    }
    Audit { accounts, findings, accepted: roster.accepted }
}

fn judge(scene: &Scene, access: &Access, reconciler: &Reconciler, guarded: &BTreeSet<&str>) -> Vec<Finding> {
    let unknown = |message: String, help: &str| match reconciler.uses.first() {
        Some((_, (object, field))) => object.finding(&UNDETERMINED, field, message).help(help),
        None => Finding::new(&UNDETERMINED, message).help(help),
    };
    let identity = &access.identity;
    if reconciler.is_remote && scene.is_complete() {
        return vec![unknown(
            format!("{identity} acts on another cluster"),
            "audit that cluster, and name the account with `--as`",
        )];
    }
    let mut findings = grants::check(access, reconciler.duty, guarded);
    findings.extend(grants::missing_roles(access, scene.is_complete()));
    findings.extend(reconciler.is_fallback.then(|| grants::powerful_fallback(access)).flatten());
    let is_unbound = scene.authorizer().bindings_naming(&identity.principal).next().is_none();
    if is_unbound && reconciler.duty != Duty::Fallback && !scene.is_complete() {
        let finding = unknown(
            format!("no binding in the input names {identity}, so its permissions are not known"),
            UNDETERMINED.fix,
        );
        let usual =
            (reconciler.duty == Duty::Controller).then_some("a stock installation lets its controller do anything");
        findings.push(finding.details(usual));
    }
    findings
}
