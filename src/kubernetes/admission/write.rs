//! A create, update or delete of one object, and its admission if argoplan manages the kind.

use std::convert::identity;

use super::{Admission, AdmissionRequest, Codec, Engine, Sender, Verdict, without_secrets};
use crate::base::value::Value;
use crate::kubernetes::apply::{ApplyMode, reapply};
use crate::kubernetes::policy::Operation;
use crate::kubernetes::schema::Schemas;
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

    /// The new and the old object.
    pub fn sides(&self) -> [Option<&Object>; 2] {
        match self {
            Self::Create(new) => [Some(new), None],
            Self::Update { old, new } => [Some(new), Some(old)],
            Self::Delete(old) => [None, Some(old)],
        }
    }
}

impl Engine {
    pub fn covers_write(&self, write: &ObjectWrite) -> bool {
        self.covers(write.object().kind(), write.operation(), write.object().name())
    }

    /// The verdict on a write of a managed kind, and the request with the placeholder for each secret.
    /// An old object from a file is taken as the mutating policies have changed it at its creation.
    pub fn judge(&self, write: &ObjectWrite, sender: &Sender, schemas: &Schemas) -> (Verdict<'_>, AdmissionRequest) {
        let is_old_manifest = write.sides()[1].is_some_and(|old| old.origin().is_some());
        self.admit(write, sender, schemas, is_old_manifest && !self.mutating_policies().is_empty())
    }

    /// As [`Self::judge`], with the old object as it is stored.
    pub fn judge_test(
        &self,
        write: &ObjectWrite,
        sender: &Sender,
        schemas: &Schemas,
    ) -> (Verdict<'_>, AdmissionRequest) {
        self.admit(write, sender, schemas, false)
    }

    fn admit(
        &self,
        write: &ObjectWrite,
        sender: &Sender,
        schemas: &Schemas,
        mutates_old: bool,
    ) -> (Verdict<'_>, AdmissionRequest) {
        let object = write.object();
        let codec = Codec::of_managed(object.kind(), object.value(), schemas);
        let decode = |object: &Object| codec.decode(&object.reveal_known(), &Value::Null).value;
        let [mut new, mut old] = write.sides().map(|side| side.map(decode).unwrap_or_default());
        let mutated = |new, old| {
            Admission::new(self, codec, AdmissionRequest::received(codec, object.key(), new, old, sender), &identity)
        };
        let creation = mutates_old.then(|| mutated(old.clone(), Value::Null));
        if let Some(stored) = creation.as_ref().map(Admission::object).filter(|stored| **stored != old) {
            if !new.is_null() {
                new = reapply(stored, &old, &new, codec.schema(), ApplyMode::ServerSide);
            }
            old = stored.clone();
        }
        let mut admission = mutated(new, old);
        admission.has_unknown_mutation |= creation.is_some_and(|creation| creation.has_unknown_mutation);
        admission.validate();
        let has_secrets = write.sides().iter().flatten().any(|object| object.hidden_values().next().is_some());
        admission.printable(if has_secrets { without_secrets } else { Value::clone })
    }
}
