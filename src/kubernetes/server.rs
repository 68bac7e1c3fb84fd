//! One cluster's API server: every step between a request and its answer, in the server's order.

use super::admission::{
    Admission, AdmissionRequest, ClusterView, Codec, Engine, ObjectWrite, Sender, User, Verdict, without_secrets,
    without_secrets_or_env,
};
use super::apis::{Api, Apis, Decoded, Unserved};
use super::apply::{ApplyMode, reapply};
use super::pods::{self, PodContext};
use super::problem::{Problem, ProblemKind};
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

/// One write, and all that the server reads to answer it.
struct Exchange<'s, 'a> {
    engine: &'s Engine,
    api: Api<'a>,
    write: &'a ObjectWrite,
    options: WriteOptions<'a>,
    context: PodContext<'a>,
}

impl Server {
    /// `stored` is what the cluster is known to hold: CRDs, policies and bindings, parameters, Namespaces and so on.
    /// A later object replaces an earlier one. Each key has the object's real namespace, which the manifest may lack.
    pub fn new(apis: &Apis, stored: &[Object]) -> Self {
        Self::with_policies(&ClusterView::new(apis, stored), |_| true)
    }

    /// A server with only the policies that `wanted` accepts.
    pub fn with_policies(cluster: &ClusterView, wanted: impl Fn(&Object) -> bool) -> Self {
        let policies = cluster.objects().iter().filter(|object| object.kind().is_admission());
        let policies: State = policies.copied().cloned().collect();
        Self {
            apis: cluster.apis().clone(),
            engine: Engine::of_some(&policies, cluster, wanted),
            stored: StoredObjects::new(cluster.objects()),
        }
    }

    pub fn has_policies(&self) -> bool {
        !self.engine.policies().is_empty()
    }

    /// The decoded Namespace, if it is known.
    pub fn namespace(&self, name: &str) -> Option<&Value> {
        self.stored.namespace(name, &self.apis)
    }

    /// The objects of `write` are manifests. That of the stored object is the one that was last applied.
    pub fn answer(&self, write: &ObjectWrite, options: WriteOptions) -> Result<Answer<'_>, Unserved> {
        let exchange = self.exchange(write, options)?;
        let (problems, admission) = exchange.run(exchange.meets_a_policy());
        let objections = admission.filter(Admission::has_objections);
        Ok(Answer { problems, admission: objections.map(|admission| admission.printable(without_secrets_or_env)) })
    }

    /// The answer to a test's request in the given Namespace. It has a verdict even if no policy objects.
    pub fn answer_test(&self, write: &ObjectWrite, user: &User, namespace: &Value) -> Result<Answer<'_>, Unserved> {
        let mut exchange = self.exchange(write, WriteOptions { user: Some(user), ..WriteOptions::default() })?;
        exchange.context.namespace = Some(namespace);
        let (problems, admission) = exchange.run(true);
        Ok(Answer { problems, admission: admission.map(|admission| admission.printable(without_secrets)) })
    }

    fn exchange<'s: 'a, 'a>(
        &'s self,
        write: &'a ObjectWrite,
        options: WriteOptions<'a>,
    ) -> Result<Exchange<'s, 'a>, Unserved> {
        let api = self.apis.of(write.object().value())?;
        let context = self.stored.pod_context(write.object().namespace(), &self.apis);
        Ok(Exchange { engine: &self.engine, api, write, options, context })
    }
}

impl<'s, 'a> Exchange<'s, 'a> {
    fn meets_a_policy(&self) -> bool {
        let object = self.write.object();
        !self.engine.policies().is_empty() && {
            let resource = Codec::Api(self.api).resource(object.value()["apiVersion"].text());
            self.engine.covers_resource(&resource, self.write.operation(), object.name())
        }
    }

    fn run(&self, runs_policies: bool) -> (Vec<Problem>, Option<Admission<'s, 'a>>) {
        let (new, old, mut problems) = match self.write {
            ObjectWrite::Delete(_) if !runs_policies => return (Vec::new(), None),
            ObjectWrite::Delete(old) => (Value::Null, self.created(&self.manifest(old)), Vec::new()),
            ObjectWrite::Create(new) | ObjectWrite::Update { new, .. } => {
                let manifest = self.manifest(new);
                let Decoded { value, problems } = self.api.decode(&manifest);
                match self.write {
                    _ if problems.iter().any(|problem| problem.kind == ProblemKind::Undecodable) => {
                        return (problems, None);
                    }
                    ObjectWrite::Update { old, .. } => {
                        let applied = self.manifest(old);
                        let stored = self.created(&applied);
                        let merged = reapply(&stored, &applied, &manifest, self.api.schema(), self.options.mode);
                        let decoded = self.api.decode_update(&merged, &stored).value;
                        (pods::mutate(decoded, Some(&stored), self.context), stored, problems)
                    }
                    _ => (pods::mutate(value, None, self.context), Value::Null, problems),
                }
            }
        };
        if !new.is_null() {
            let old = Some(&old).filter(|old| !old.is_null());
            problems.extend(self.api.validate(&new, old, self.context.version));
            problems.extend(pods::refusals(&new, old, self.context));
        }
        if !runs_policies || problems.iter().any(Problem::refuses) {
            return (problems, None);
        }
        let mut admission = self.admission(new, old);
        admission.validate();
        (problems, Some(admission))
    }

    fn manifest(&self, object: &Object) -> Value {
        let mut manifest = object.reveal_known();
        if !self.api.resource_type().namespaced {
            manifest.remove(&["metadata", "namespace"]);
        } else if manifest["metadata"]["namespace"].text() != object.namespace() {
            manifest.set(&["metadata", "namespace"], object.namespace());
        }
        manifest
    }

    /// What the server has stored of an earlier manifest.
    fn created(&self, manifest: &Value) -> Value {
        pods::mutate(self.api.decode(manifest).value, None, self.context)
    }

    fn admission(&self, new: Value, old: Value) -> Admission<'s, 'a> {
        let namespace = self.context.namespace.map(|namespace| namespace["metadata"].clone());
        let (codec, sender) = (Codec::Api(self.api), Sender { user: self.options.user.cloned(), namespace });
        Admission::new(
            self.engine,
            codec,
            AdmissionRequest::received(codec, self.write.object().key(), new, old, &sender),
        )
    }
}
