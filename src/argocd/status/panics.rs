//! A set on which the ApplicationSet controller panics. Its status never says so, so the set is expanded here.

use std::sync::Arc;

use super::instance::LiveInstance;
use super::symptom::{Failure, Symptom};
use crate::argocd::appset::{self, ApplicationSet, Budget, ControllerSettings, GeneratorEnvironment, RepositoryFiles};
use crate::base::diagnostic::Layer;
use crate::base::value::Value;
use crate::model::{Kind, Object};

pub struct Panics {
    /// What the `clusters` generator sees.
    clusters: Vec<Value>,
    budget: Budget,
}

impl Panics {
    pub fn new(instance: &LiveInstance) -> Self {
        // Akuity adds labels and annotations to the Secret that it makes of a Cluster.
        let clusters = instance
            .clusters()
            .iter()
            .map(|cluster| cluster.generator_parameters(cluster.object.kind() == Kind::Secret));
        Self { clusters: clusters.collect(), budget: Budget::default() }
    }

    pub fn symptom(&self, set: &Object) -> Option<Symptom> {
        let problem = appset::expand(set, self, &self.budget).problems.into_iter().find(|problem| problem.is_panic)?;
        let has_status = !ApplicationSet::of(set).conditions().is_empty();
        let (failure, effect) = match has_status {
            true => (
                Failure::SetMayPanic,
                "the status reports no error, but a panic leaves the old status in place; the controller's log shows which is right",
            ),
            false => {
                (Failure::SetFailed, "the controller then writes no status, and creates none of the set's Applications")
            }
        };
        let symptom = Symptom::new(failure, problem.field, &problem.message).cause(Layer::Object, &problem.message);
        Some(symptom.details([effect]).help(problem.help))
    }
}

impl GeneratorEnvironment for Panics {
    fn clusters(&self) -> &[Value] {
        &self.clusters
    }

    fn knows_clusters(&self) -> bool {
        !self.clusters.is_empty()
    }

    fn repository(&self, _: &str, _: &str) -> Result<Arc<dyn RepositoryFiles>, (String, Option<String>)> {
        Err(("`status` reads no repository".into(), None))
    }

    fn settings(&self) -> ControllerSettings {
        ControllerSettings::default()
    }
}
