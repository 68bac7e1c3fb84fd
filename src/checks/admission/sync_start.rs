//! Policies that deny the start of a sync, only because Argo CD drops a zero value from the spec in that update.

use std::collections::HashSet;

use super::{Senders, control_plane};
use crate::argocd::application::sync_start::{rewritten_fields, rewritten_spec, with_operation};
use crate::argocd::typed;
use crate::base::diagnostic::{Finding, Layer};
use crate::base::value::{Value, value};
use crate::base::wording::some_of;
use crate::base::{parallel, rules};
use crate::kubernetes::admission::{Engine, Failure, FollowUpWrite, ObjectWrite, Policy, User};
use crate::lang::yaml;
use crate::model::{Kind, Object, Platform};
use crate::plan::{Basis, normal};
use crate::workloads::{ApplicationNode, Side};

pub const CONDITION_NAME: &str = "not-starting-a-sync";

/// The match condition that lets Argo CD start a sync. Only Argo CD's accounts are exempt, or anybody could skip the
/// policy by sending an `operation` with their edit.
pub fn condition(side: &Side) -> String {
    let other_update = "object == null || oldObject == null || has(oldObject.operation) || !has(object.operation)";
    if has_unknown_accounts(side) {
        return other_update.to_owned();
    }
    format!(
        "{other_update} || !request.userInfo.username.startsWith('system:serviceaccount:{}:')",
        side.scope().namespace
    )
}

fn has_unknown_accounts(side: &Side) -> bool {
    side.platform() == Platform::Akuity && side.snapshot.basis == Basis::Server
}

pub fn of_state(side: &Side) -> Vec<Finding> {
    if side.configuration().policies().next().is_none() {
        return Vec::new();
    }
    let nodes: Vec<&ApplicationNode> = side.tree().applications().collect();
    let rewritten = parallel::flat_map(&nodes, |node| {
        let stored = stored(node, side);
        Vec::from_iter((!rewritten_fields(stored.spec()).is_empty()).then_some((*node, stored)))
    });
    if rewritten.is_empty() {
        return Vec::new();
    }
    let check = SyncCheck {
        side,
        engine: Engine::new(side.configuration(), &control_plane(side)),
        senders: Senders::new(side),
    };
    parallel::flat_map(&rewritten, |(node, stored)| check.findings(node, stored))
}

/// An object that is denied as it is written never gets as far as a sync.
pub fn leave_out_denied(findings: &mut Vec<Finding>) {
    let denied = findings.iter().filter(|finding| finding.rule == &rules::admission::DENIED);
    let denied: HashSet<_> = denied.map(|finding| finding.subject.clone()).collect();
    findings.retain(|finding| finding.rule != &rules::admission::BLOCKS_SYNC || !denied.contains(&finding.subject));
}

/// A live Application may have lost its zero values already. Nothing writes them again while the meaning is the same.
fn stored<'a>(node: &'a ApplicationNode, side: &Side<'a>) -> &'a Object {
    let live = side.snapshot.state.get(node.application.key()).filter(|_| side.snapshot.basis == Basis::Server);
    live.filter(|live| normal::same_spec(live, &node.application, side.platform())).unwrap_or(&node.application)
}

struct SyncCheck<'a> {
    side: &'a Side<'a>,
    engine: Engine,
    senders: Senders<'a>,
}

impl SyncCheck<'_> {
    fn denials(&self, application: &Object, (new, old): (Value, Value), user: &User) -> Vec<Failure<'_>> {
        let write = ObjectWrite::Update { old: application.with_value(old), new: application.with_value(new) };
        let sender = self.senders.with_user(Some(user.clone()), application);
        let (verdict, _) = self.engine.judge(&write, &sender, self.side.schemas);
        verdict.denials().cloned().collect()
    }

    fn findings(&self, node: &ApplicationNode, stored: &Object) -> Vec<Finding> {
        let (namespace, is_automated) = (self.senders.argocd_namespace, node.view().syncs_automatically());
        let user = match () {
            () if has_unknown_accounts(self.side) => User::ordinary(),
            () if is_automated => User::controller(Kind::Application, namespace),
            () => User::named(&format!("system:serviceaccount:{namespace}:argocd-server")),
        };
        let denials = |sides| self.denials(stored, sides, &user);
        let with_spec = |spec: Value| {
            let mut application = stored.value().clone();
            application.remove(&["operation"]);
            application.set(&["spec"], spec);
            application
        };
        let mut old = with_spec(stored.spec().clone());
        let violated = denials(FollowUpWrite::Edit.sides(&old));

        // The controller tidies a spec when it first sees it. A manifest that violates a policy is older than that policy.
        let tidied = with_spec(typed::normalize_spec(stored.spec()));
        let is_older = stored.origin().is_some() && !violated.is_empty();
        if tidied != old && (is_older || denials((tidied.clone(), old.clone())).is_empty()) {
            old = tidied;
        }
        let fields = rewritten_fields(&old["spec"]);
        let Some((first, _)) = fields.first() else { return Vec::new() };

        let mut blocking =
            denials((with_operation(&with_spec(rewritten_spec(&old["spec"])), is_automated), old.clone()));
        let in_any_case = denials((with_operation(&old, is_automated), old.clone()));
        let is_among =
            |failures: &[Failure], one: &Failure| failures.iter().any(|other| other.policy.name() == one.policy.name());
        blocking.retain(|denial| !is_among(&in_any_case, denial));
        blocking.dedup_by_key(|denial| denial.policy.name());

        let listed = some_of(fields.iter().map(|(field, value)| format!("`{field}: {}`", value.to_json())), 3);
        let rewrite = format!("to start a sync, Argo CD writes the spec again without {listed}");
        let finding = |denial: &Failure| {
            let policy = denial.policy.name();
            let message = format!("policy `{policy}` stops every sync of {stored}: {}", denial.cause.brief());
            let finding = (node.finding(&rules::admission::BLOCKS_SYNC, first, message))
                .cause(Layer::Object, format!("policy `{policy}` denies the update that starts a sync"));
            if is_among(&violated, denial) {
                return self
                    .with_exemption(finding.detail(format!("{rewrite}, and that counts as a change")), denial.policy);
            }
            finding
                .detail(format!("{rewrite}, which the policy needs"))
                .help("let the policy accept the missing field, with `has()` or `.?field.orValue(…)`")
        };
        blocking.iter().map(finding).collect()
    }

    fn with_exemption(&self, finding: Finding, policy: &Policy) -> Finding {
        let given = policy.object.spec()["matchConditions"].items();
        let is_taken = given.iter().any(|condition| condition["name"].text() == CONDITION_NAME);
        let action = if is_taken { "replace the condition of this name" } else { "add this condition" };
        let doubt = (is_taken && has_unknown_accounts(self.side))
            .then_some("Akuity does not document its controller's account, so the policy may not exempt it");
        let conditions = value!({"matchConditions": [{"name": CONDITION_NAME, "expression": condition(self.side)}]});
        let patch = yaml::write(&value!({"spec": conditions}));
        finding
            .details(doubt)
            .help(format!(
                "make the Application comply, or remove the field before the policy takes effect, or {action}"
            ))
            .patch(format!("# in ValidatingAdmissionPolicy {}\n{patch}", policy.name()))
    }
}
