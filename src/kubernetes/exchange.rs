//! Every step between one request and its answer, in the API server's order.

use super::admission::{Admission, AdmissionRequest, Codec, Engine, ObjectWrite, Sender};
use super::apis::{Api, Decoded};
use super::apply::{ApplyMode, reapply};
use super::builtin::read_back;
use super::pods::{self, PodContext};
use super::policy;
use super::problem::{Problem, ProblemKind};
use super::server::WriteOptions;
use crate::base::diagnostic::Finding;
use crate::base::value::Value;
use crate::lang::kube_version::KubeVersion;
use crate::model::Object;

/// One write, and all that the server reads to answer it.
pub struct Exchange<'s, 'a> {
    pub engine: &'s Engine,
    pub api: Api<'a>,
    pub write: &'a ObjectWrite,
    pub options: WriteOptions<'a>,
    pub context: PodContext<'a>,
    /// A test always gets a verdict, and its old object is what the mutating policies have left.
    pub is_test: bool,
}

/// What the server has made of the manifest that was last applied.
#[derive(Default)]
struct Stored {
    applied: Value,
    /// Null for a create.
    object: Value,
    has_unknown_mutation: bool,
}

impl<'s, 'a> Exchange<'s, 'a> {
    /// The admission is `None` if no policy matches, or if a problem refuses the object before the policies answer.
    pub fn run(&self) -> (Vec<Problem>, Option<Admission<'s, 'a>>) {
        let runs_policies = self.is_test || self.meets_a_policy();
        let [new, old] = self.write.sides();
        let Some(new) = new else {
            let deletion = runs_policies.then(|| self.mutated(Value::Null, &self.stored(old)));
            return (Vec::new(), deletion.map(|admission| self.validated(admission)));
        };
        let manifest = self.manifest(new);
        let Decoded { value: mut object, mut problems } = self.api.decode(&manifest);
        if problems.iter().any(|problem| problem.kind == ProblemKind::Undecodable) {
            return (problems, None);
        }
        let stored = self.stored(old);
        let mode = self.options.mode;
        let merged = old.map(|_| reapply(&stored.object, &stored.applied, &manifest, self.api.schema(), mode));
        if let Some(merged) = &merged {
            object = self.api.decode_update(merged, &stored.object).value;
        }
        if let (Api::Custom(api), ApplyMode::ServerSide) = (self.api, mode) {
            problems.extend(api.applied_nulls(&manifest, merged.as_ref()));
        }
        object = pods::mutate(object, stored.get(), self.context);
        if !runs_policies {
            problems.extend(self.validation(&object, &stored));
            return (problems, None);
        }
        let admission = self.mutated(object, &stored);
        if !admission.is_denied() {
            let found = self.validation(admission.object(), &stored).into_iter();
            problems.extend(found.map(|it| if admission.has_unknown_mutation { unless_mutated(it) } else { it }));
        }
        let is_refused = problems.iter().any(Problem::refuses);
        (problems, (!is_refused).then(|| self.validated(admission)))
    }

    fn meets_a_policy(&self) -> bool {
        let object = self.write.object();
        !self.engine.all_policies().is_empty() && {
            let resource = Codec::Api(self.api).resource(object.value()["apiVersion"].text());
            self.engine.covers_resource(&resource, self.write.operation(), object.name())
        }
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

    fn stored(&self, old: Option<&Object>) -> Stored {
        let Some(old) = old else { return Stored::default() };
        let mut applied = self.manifest(old);
        // The default class may have been another when the claim was created, and the new manifest may name that one.
        let names_class = !self.write.object().spec()["storageClassName"].is_null();
        let context = if names_class { PodContext { storage_classes: &[], ..self.context } } else { self.context };
        let mut object = pods::mutate(self.api.decode(&applied).value, None, context);
        read_back(&mut object);
        // What was sent as `stringData` is stored as `data`, from where no later apply removes it.
        for (key, _) in old.value()["stringData"].entries() {
            applied.remove(&["data", key]);
            if applied["data"].is_empty() {
                applied.remove(&["data"]);
            }
        }
        if self.is_test || self.engine.mutating_policies().is_empty() {
            return Stored { applied, object, has_unknown_mutation: false };
        }
        let creation = self.mutated(object, &Stored::default());
        Stored { applied, object: creation.object().clone(), has_unknown_mutation: creation.has_unknown_mutation }
    }

    /// The request after the mutating policies.
    fn mutated(&self, object: Value, stored: &Stored) -> Admission<'s, 'a> {
        let namespace = self.context.namespace.map(|namespace| namespace["metadata"].clone());
        let (codec, sender) = (Codec::Api(self.api), Sender { user: self.options.user.cloned(), namespace });
        let request =
            AdmissionRequest::received(codec, self.write.object().key(), object, stored.object.clone(), &sender);
        let plugins = |object| pods::mutate(object, stored.get(), self.context);
        let mut admission = Admission::new(self.engine, codec, request, &plugins);
        admission.has_unknown_mutation |= stored.has_unknown_mutation;
        admission
    }

    fn validation(&self, object: &Value, stored: &Stored) -> Vec<Problem> {
        let mut problems = self.api.validate(object, stored.get(), self.context.version);
        problems.extend(policy_problems(self.write.object(), self.context.version));
        if !problems.iter().any(Problem::refuses) {
            problems.extend(pods::refusals(object, stored.get(), self.context));
        }
        problems
    }

    /// The request after the validating policies.
    fn validated(&self, mut admission: Admission<'s, 'a>) -> Admission<'s, 'a> {
        admission.validate();
        let mut secrets = self.write.sides().into_iter().flatten().flat_map(|side| side.secrets().values());
        if !self.is_test && secrets.any(|secret| secret.expose().is_none()) {
            admission.allow_for_unknown_data();
        }
        admission
    }
}

impl Stored {
    fn get(&self) -> Option<&Value> {
        Some(&self.object).filter(|object| !object.is_null())
    }
}

/// Why the server would not save an admission policy or a binding.
pub fn policy_problems(object: &Object, version: KubeVersion) -> Vec<Problem> {
    let problem = |finding: Finding| {
        let (field, help) = (finding.field.unwrap_or_default(), finding.help.unwrap_or_default());
        Problem::new(ProblemKind::Invalid, field, finding.message, help)
    };
    policy::validate(object, version).into_iter().map(problem).collect()
}

/// A mutation that cannot be run may supply what the manifest lacks.
fn unless_mutated(problem: Problem) -> Problem {
    if !problem.refuses() {
        return problem;
    }
    let message = format!("{}, unless a mutating policy that argoplan cannot run corrects that", problem.message);
    Problem { kind: ProblemKind::Warning, message, ..problem }
}
