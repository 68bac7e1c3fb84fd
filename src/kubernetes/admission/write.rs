//! Runs admission on a write whose objects may contain secrets, and keeps the secrets out of the verdict.

use super::run::violated;
use super::{AdmissionRequest, Engine, FailureCause, Policy, Sender, Verdict};
use crate::base::secret::PLACEHOLDER;
use crate::base::value::Value;
use crate::kubernetes::policy::{ExpressionId, Operation};
use crate::kubernetes::schema::Schemas;
use crate::lang::cel::RuntimeError;
use crate::model::Object;

#[derive(Clone, Debug)]
pub enum ObjectWrite {
    Create(Object),
    Update { old: Object, new: Object },
    Delete(Object),
}

impl ObjectWrite {
    pub fn new(old: Option<&Object>, new: Option<&Object>) -> Option<Self> {
        match (old.cloned(), new.cloned()) {
            (Some(old), Some(new)) => Some(Self::Update { old, new }),
            (old, new) => new.map(Self::Create).or(old.map(Self::Delete)),
        }
    }

    pub fn operation(&self) -> Operation {
        match self {
            Self::Create(_) => Operation::Create,
            Self::Update { .. } => Operation::Update,
            Self::Delete(_) => Operation::Delete,
        }
    }

    /// The new object, or the one that is deleted.
    pub fn object(&self) -> &Object {
        match self {
            Self::Create(object) | Self::Update { new: object, .. } | Self::Delete(object) => object,
        }
    }

    fn sides(&self) -> [Option<&Object>; 2] {
        match self {
            Self::Create(new) => [Some(new), None],
            Self::Update { old, new } => [Some(new), Some(old)],
            Self::Delete(old) => [None, Some(old)],
        }
    }

    fn request(&self, data: fn(&Object) -> Value, sender: &Sender, schemas: &Schemas) -> AdmissionRequest {
        let [new, old] = self.sides().map(|side| side.map(|object| schemas.prepare(&data(object))).unwrap_or_default());
        AdmissionRequest::new(self.object().key(), new, old, sender)
    }
}

impl Engine {
    pub fn covers_write(&self, write: &ObjectWrite) -> bool {
        self.covers(write.object().kind(), write.operation(), write.object().name())
    }

    /// The verdict, and the request with the placeholder for each secret.
    ///
    /// An expression can cut or change a secret beyond recognition, so scrubbing messages is not enough. The real
    /// values decide the verdict, and the messages come from a second run on the placeholders.
    pub fn judge(&self, write: &ObjectWrite, sender: &Sender, schemas: &Schemas) -> (Verdict<'_>, AdmissionRequest) {
        let request = write.request(Object::masked, sender, schemas);
        let printable = self.judge_request(&request);
        if write.sides().iter().flatten().all(|object| object.hidden_values().next().is_none()) {
            return (printable, request);
        }
        let mut verdict = self.judge_request(&write.request(Object::reveal_known, sender, schemas));
        let failures = verdict.failures.iter_mut().map(|failure| (failure.policy, &mut failure.cause));
        let unsure = verdict.unsure.iter_mut().filter_map(|unsure| Some((unsure.policy, unsure.cause.as_mut()?)));
        for (policy, cause) in failures.chain(unsure) {
            let twin = printable.failures.iter().find(|other| {
                other.policy.name() == policy.name()
                    && other.cause.expression_id == cause.expression_id
                    && other.cause.is_violation() == cause.is_violation()
            });
            *cause = twin.map_or_else(|| withheld(policy, cause), |twin| twin.cause.clone());
        }
        (verdict, request)
    }
}

/// The same cause with a message made from the policy's text alone, and nothing computed from the object.
fn withheld(policy: &Policy, cause: &FailureCause) -> FailureCause {
    let Some((expression_id, program)) =
        cause.expression_id.and_then(|expression_id| Some((expression_id, policy.compiled.program(expression_id)?)))
    else {
        return cause.clone();
    };
    let text = match expression_id {
        ExpressionId::Validation(index) if cause.is_violation() => violated(policy, index, program).text,
        _ => format!("expression '{}' resulted in error: {PLACEHOLDER}", program.source()),
    };
    let error =
        cause.error.clone().map(|error| RuntimeError { message: PLACEHOLDER.into(), missing_key: None, ..error });
    FailureCause { expression_id: Some(expression_id), text, error, rests_on_secret: true }
}
