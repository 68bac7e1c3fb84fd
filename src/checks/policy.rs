//! Policies and bindings, as Kubernetes and Akuity check them when they are saved.

use super::ChangeContext;
use crate::akuity::policy_limits;
use crate::base::diagnostic::Finding;
use crate::base::parallel;
use crate::kubernetes::policy;
use crate::model::{Kind, Object, Platform};
use crate::workloads::Side;

pub fn of_state(side: &Side) -> Vec<Finding> {
    // What is only live has been saved, perhaps by a newer server.
    let is_only_live = |object: &Object| {
        object.origin().is_none()
            && side.snapshot.state.get(object.key()).is_some_and(|live| live.value() == object.value())
    };
    let all = side.state.of_kind(Kind::Policy).chain(side.state.of_kind(Kind::PolicyBinding));
    let declared: Vec<&Object> = all.filter(|object| !is_only_live(object)).collect();
    let mut findings = parallel::flat_map(&declared, |object| policy::validate(object));
    if side.platform() == Platform::Akuity {
        findings.extend(policy_limits::check_akuity(&declared, side.state));
    }
    findings
}

pub fn of_change(context: &ChangeContext) -> Vec<Finding> {
    if context.after.platform() != Platform::Akuity {
        return Vec::new();
    }
    let (sent, after) = (&context.input.state, context.after.state);
    [policy_limits::check_sent_together(sent, context.before.state, after), policy_limits::check_limits(sent, after)]
        .concat()
}
