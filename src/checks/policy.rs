//! `policy/*` and `cel/*`: what the API server refuses when it saves a policy or a binding.

use crate::base::diagnostic::Finding;
use crate::base::parallel;
use crate::kubernetes::policy;
use crate::model::Object;
use crate::workloads::Side;

pub fn of_state(side: &Side) -> Vec<Finding> {
    parallel::flat_map(&declared(side), |object| policy::validate(object, side.schemas.apis.version))
}

/// The policies and bindings to validate. Those that are only live are skipped: a server has accepted them,
/// and it may be newer than argoplan.
pub fn declared<'a>(side: &'a Side) -> Vec<&'a Object> {
    let is_only_live = |object: &Object| {
        object.origin().is_none()
            && side.snapshot.state.get(object.key()).is_some_and(|live| live.value() == object.value())
    };
    let all = side.configuration().policies().chain(side.configuration().bindings());
    all.filter(|object| !is_only_live(object)).collect()
}
