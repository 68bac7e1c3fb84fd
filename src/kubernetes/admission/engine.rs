//! The active policies of one cluster.

use std::collections::HashMap;

use super::run::RequestEvaluator;
use super::{AdmissionRequest, ClusterView, Policy, Verdict};
use crate::base::parallel;
use crate::kubernetes::policy::{self, Operation, Resource};
use crate::model::{Kind, Object, State};

/// The policies of a state with their bindings and parameters, ready to judge requests from any thread.
#[derive(Debug, Default)]
pub struct Engine {
    /// The validating ones come first.
    policies: Vec<Policy>,
    validating: usize,
    condition_sets: usize,
    has_secret_params: bool,
}

impl Engine {
    pub fn new(state: &State, cluster: &ClusterView) -> Self {
        Self::of_some(state, cluster, |_| true)
    }

    /// An engine with only the policies that `wanted` accepts.
    pub fn of_some(state: &State, cluster: &ClusterView, wanted: impl Fn(&Object) -> bool) -> Self {
        let bindings = policy::bindings_by_policy(state);
        let objects: Vec<&Object> = state.policies().filter(|policy| wanted(policy)).collect();
        let build =
            |object: &&Object| Policy::new(object, bindings.get(object.key()).into_iter().flatten().copied(), cluster);
        let mut policies: Vec<Policy> = parallel::map(&objects, build);
        let mut condition_sets = HashMap::new();
        for policy in policies.iter_mut().filter(|policy| !Policy::takes_params(&policy.object)) {
            let next = condition_sets.len();
            policy.shared_conditions =
                Some(*condition_sets.entry(policy.object.spec()["matchConditions"].to_json()).or_insert(next));
        }
        Self {
            validating: policies.partition_point(|policy| !policy.is_mutating()),
            condition_sets: condition_sets.len(),
            has_secret_params: policies.iter().flat_map(|it| &it.bindings).any(|binding| binding.params.has_secret()),
            policies,
        }
    }

    /// The validating policies.
    pub fn policies(&self) -> &[Policy] {
        &self.policies[..self.validating]
    }

    pub fn mutating_policies(&self) -> &[Policy] {
        &self.policies[self.validating..]
    }

    pub fn all_policies(&self) -> &[Policy] {
        &self.policies
    }

    pub(super) fn has_secret_params(&self) -> bool {
        self.has_secret_params
    }

    /// Whether any policy might match such a request. If none does, the request need not be built.
    pub fn covers(&self, kind: Kind, operation: Operation, name: &str) -> bool {
        let mut resources = kind.api_versions().iter().map(|version| Resource::in_version(kind, version));
        resources.any(|resource| self.covers_resource(&resource, operation, name))
    }

    pub fn covers_resource(&self, resource: &Resource, operation: Operation, name: &str) -> bool {
        self.policies.iter().any(|policy| policy.covers(resource, operation, name))
    }

    /// Adds every failure of a validating policy, although the server reports only one.
    pub(super) fn validate<'a>(&'a self, request: &AdmissionRequest, verdict: &mut Verdict<'a>) {
        let run = RequestEvaluator::new(request);
        let mut condition_sets = vec![None; self.condition_sets];
        for policy in self.policies() {
            policy.judge_into(verdict, &run, policy.shared_conditions.map(|index| &mut condition_sets[index]));
        }
    }
}
