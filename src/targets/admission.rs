//! Enforces admission policies for the local store and `serve`, which have no API server to do it.

use crate::base::diagnostic::Finding;
use crate::base::parallel;
use crate::base::rules::admission::DENIED;
use crate::kubernetes::admission::{ClusterView, Engine, Failure, ObjectWrite, Sender, User};
use crate::kubernetes::schema::Schemas;
use crate::model::State;
use crate::plan::Plan;

/// One finding for each write of the plan that a policy in `policies` denies, worded as an API server words it.
pub fn enforce(policies: &State, plan: &Plan) -> Vec<Finding> {
    let (sender, schemas) = (Sender::known(User::ordinary()), Schemas::default());
    let engine = Engine::new(policies, &ClusterView::new(&schemas.apis, plan.after.iter().cloned()));
    let writes: Vec<ObjectWrite> =
        plan.writes().chain(plan.resent_writes()).filter(|write| engine.covers_write(write)).collect();
    parallel::flat_map(&writes, |write| {
        let (verdict, request) = engine.judge(write, &sender, &schemas);
        let finding = |denial: &Failure| write.object().finding(&DENIED, "", denial.denial(&request)).help(DENIED.fix);
        verdict.denials().take(1).map(finding).collect()
    })
}
