//! A create, update or delete of one object, and its admission if argoplan manages the kind.

use super::{Admission, AdmissionRequest, Codec, Engine, Sender, Verdict, without_secrets};
use crate::base::value::Value;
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
    pub fn judge(&self, write: &ObjectWrite, sender: &Sender, schemas: &Schemas) -> (Verdict<'_>, AdmissionRequest) {
        let object = write.object();
        let codec = Codec::of_managed(object.kind(), object.value(), schemas);
        let [new, old] =
            write.sides().map(|side| side.map(|object| codec.decode(&object.reveal_known())).unwrap_or_default());
        let mut admission =
            Admission::new(self, codec, AdmissionRequest::received(codec, object.key(), new, old, sender));
        admission.validate();
        let has_secrets = write.sides().iter().flatten().any(|object| object.hidden_values().next().is_some());
        admission.printable(if has_secrets { without_secrets } else { Value::clone })
    }
}
