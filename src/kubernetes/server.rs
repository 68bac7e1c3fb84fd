//! One cluster's API server: the answer to a write of any kind.

use super::admission::{
    Admission, AdmissionRequest, ClusterView, Engine, ObjectWrite, User, Verdict, without_secrets,
    without_secrets_or_env,
};
use super::apis::{Apis, Unserved};
use super::apply::ApplyMode;
use super::exchange::{Exchange, policy_problems};
use super::problem::Problem;
use super::stored_objects::StoredObjects;
use crate::base::value::Value;
use crate::model::{Object, State};

pub struct Server {
    pub apis: Apis,
    pub engine: Engine,
    stored: StoredObjects,
}

/// How a write is sent.
#[derive(Clone, Copy, Default)]
pub struct WriteOptions<'a> {
    pub mode: ApplyMode,
    /// `None` if it is unknown who sends the request.
    pub user: Option<&'a User>,
}

#[derive(Default)]
pub struct Answer<'a> {
    pub problems: Vec<Problem>,
    /// Set if a policy objects or may object, and no problem refuses the object first. It has no secret in it.
    pub admission: Option<(Verdict<'a>, AdmissionRequest)>,
}

impl Server {
    /// `stored` is what the cluster is known to hold: CRDs, policies and bindings, parameters, Namespaces and so on.
    /// A later object replaces an earlier one. Each key has the object's real namespace, which the manifest may lack.
    pub fn new(apis: &Apis, stored: &[Object]) -> Self {
        Self::with_policies(&ClusterView::new(apis, stored.iter().cloned()), |_| true)
    }

    /// A server with only the policies that `wanted` accepts.
    pub fn with_policies(cluster: &ClusterView, wanted: impl Fn(&Object) -> bool) -> Self {
        let policies = cluster.objects().iter().filter(|object| object.kind().is_admission());
        let policies: State = policies.cloned().collect();
        Self {
            apis: cluster.apis().clone(),
            engine: Engine::of_some(&policies, cluster, wanted),
            stored: StoredObjects::new(cluster.objects()),
        }
    }

    pub fn has_policies(&self) -> bool {
        !self.engine.all_policies().is_empty()
    }

    /// The decoded Namespace, if it is known.
    pub fn namespace(&self, name: &str) -> Option<&Value> {
        self.stored.namespace(name, &self.apis)
    }

    /// The objects of `write` are manifests. That of the stored object is the one that was last applied.
    pub fn answer(&self, write: &ObjectWrite, options: WriteOptions) -> Result<Answer<'_>, Unserved> {
        let (problems, admission) = match self.exchange(write, options) {
            Ok(exchange) => exchange.run(),
            // An invalid mutating policy is refused whether or not the cluster has turned its API on.
            Err(unserved) => match write.sides()[0].map(|new| policy_problems(new, self.apis.version)) {
                Some(problems) if !problems.is_empty() => (problems, None),
                _ => return Err(unserved),
            },
        };
        let objections = admission.filter(Admission::has_objections).map(|admission| {
            // Searching for secrets is slow, and without a failure nothing shows the objects.
            let hide = if admission.has_failures() { without_secrets_or_env } else { |_: &Value| Value::Null };
            admission.printable(hide)
        });
        Ok(Answer { problems, admission: objections })
    }

    /// The answer to a test's request in the given Namespace. It has a verdict even if no policy objects.
    pub fn answer_test(&self, write: &ObjectWrite, user: &User, namespace: &Value) -> Result<Answer<'_>, Unserved> {
        let mut exchange = self.exchange(write, WriteOptions { user: Some(user), ..WriteOptions::default() })?;
        exchange.context.namespace = Some(namespace);
        exchange.is_test = true;
        let (problems, admission) = exchange.run();
        Ok(Answer { problems, admission: admission.map(|admission| admission.printable(without_secrets)) })
    }

    fn exchange<'s: 'a, 'a>(
        &'s self,
        write: &'a ObjectWrite,
        options: WriteOptions<'a>,
    ) -> Result<Exchange<'s, 'a>, Unserved> {
        let api = self.apis.of(write.object().value())?;
        let context = self.stored.pod_context(write.object().namespace(), &self.apis);
        Ok(Exchange { engine: &self.engine, api, write, options, context, is_test: false })
    }
}
