//! Policies and bindings, as Kubernetes and Akuity check them when they are saved.

use super::{Review, World};
use crate::akuity::policy_limits;
use crate::base::diagnostic::Finding;
use crate::base::parallel;
use crate::kubernetes::policy;
use crate::model::{Kind, Object, Platform};

pub fn of_state(world: &World) -> Vec<Finding> {
    // What is only live has been saved, perhaps by a newer server.
    let is_only_live = |object: &Object| {
        object.origin().is_none()
            && world.snapshot.state.get(object.key()).is_some_and(|live| live.value() == object.value())
    };
    let all = world.state.of_kind(Kind::Policy).chain(world.state.of_kind(Kind::Binding));
    let declared: Vec<&Object> = all.filter(|object| !is_only_live(object)).collect();
    let mut findings = parallel::flat_map(&declared, |object| policy::validate(object));
    if world.platform() == Platform::Akuity {
        findings.extend(policy_limits::check_akuity(&declared, world.state));
    }
    findings
}

pub fn of_change(review: &Review) -> Vec<Finding> {
    if review.after.platform() != Platform::Akuity {
        return Vec::new();
    }
    let (sent, after) = (&review.input.state, review.after.state);
    [policy_limits::check_sent_together(sent, review.before.state, after), policy_limits::check_limits(sent, after)]
        .concat()
}
