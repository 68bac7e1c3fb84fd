//! One cluster's API server: every step between a request and its answer, in the server's order.

use super::admission::{AdmissionRequest, Engine, ObjectWrite, User, Verdict};
use super::apis::{Apis, Unserved};
use super::apply::{ApplyMode, reapply};
use super::pods::{self, PodContext};
use super::problem::{Problem, ProblemKind};
use crate::model::Object;

pub struct Server {
    pub apis: Apis,
    engine: Engine,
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
    /// Set if a policy may match, and no problem refuses the object first. The request has no secret in it.
    pub admission: Option<(Verdict<'a>, AdmissionRequest)>,
}

impl Server {
    /// `stored` is what the cluster is known to hold: CRDs, policies and bindings, parameters, Namespaces and so on.
    /// A later object replaces an earlier one. Each key has the object's real namespace, which the manifest may lack.
    pub fn new(apis: &Apis, stored: &[Object]) -> Self {
        let apis = apis.clone().with_crds(stored.iter().map(Object::value));
        Self { apis, engine: Engine::new(&stored.iter().cloned().collect()) }
    }

    pub fn has_policies(&self) -> bool {
        !self.engine.policies().is_empty()
    }

    /// The objects of `write` are manifests. That of the stored object is the one that was last applied.
    pub fn answer(&self, write: &ObjectWrite, options: WriteOptions) -> Result<Answer<'_>, Unserved> {
        let object = write.object();
        let api = self.apis.of(object.value())?;
        let manifest = |object: &Object| {
            let mut manifest = object.reveal_known();
            if api.resource_type().namespaced {
                manifest.set(&["metadata", "namespace"], object.namespace());
            }
            manifest
        };
        let mut decoded = api.decode(&manifest(object));
        let mut problems = std::mem::take(&mut decoded.problems);
        if problems.iter().any(|problem| problem.kind == ProblemKind::Undecodable) {
            return Ok(Answer { problems, admission: None });
        }
        let mut stored = None;
        if let ObjectWrite::Update { old, new } = write {
            let old = manifest(old);
            let stored = stored.insert(api.decode(&old).value);
            decoded = api.decode(&reapply(stored, &old, &manifest(new), api.schema(), options.mode));
        }
        let context = PodContext { version: self.apis.version, ..PodContext::default() };
        let new = pods::mutate(decoded.value, stored.as_ref(), context);
        problems.extend(api.validate(&new, stored.as_ref(), self.apis.version));
        problems.extend(pods::refusals(&new, stored.as_ref(), context));
        Ok(Answer { problems, admission: None })
    }
}
