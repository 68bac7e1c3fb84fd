//! The updates that every stored object gets sooner or later, and that a policy can block by accident.

use super::ObjectWrite;
use crate::base::value::{Value, value};
use crate::model::{Kind, Object};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FollowUpWrite {
    /// A change of the spec in some field that no policy reads.
    Edit,
    /// Argo CD records sync and health.
    Status,
    /// The last step of a deletion.
    FinalizerRemoval,
}

impl FollowUpWrite {
    pub const ALL: [Self; 3] = [Self::Edit, Self::Status, Self::FinalizerRemoval];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Edit => "edits",
            Self::Status => "status updates",
            Self::FinalizerRemoval => "the finalizer removal",
        }
    }

    pub fn happens_to(self, object: &Object) -> bool {
        match self {
            Self::Edit => true,
            Self::Status => object.kind() == Kind::Application,
            Self::FinalizerRemoval => !object.metadata()["finalizers"].is_empty(),
        }
    }

    pub fn of(self, object: &Object) -> ObjectWrite {
        let (new, old) = self.sides(object.value());
        ObjectWrite::Update { old: object.with_value(old), new: object.with_value(new) }
    }

    /// The new and the old object.
    pub fn sides(self, object: &Value) -> (Value, Value) {
        let (mut new, mut old) = (object.clone(), object.clone());
        match self {
            Self::Edit if object["spec"].is_null() => {
                old.set(&["metadata", "annotations", "argoplan/edited"], "before")
            }
            Self::Edit => old.set(&["spec", "edited"], "before"),
            Self::Status => {
                for (side, time) in [(&mut old, "2030-01-01T00:00:00Z"), (&mut new, "2030-01-01T00:03:00Z")] {
                    if side["status"].is_empty() {
                        side.set(&["status"], value!({"sync": {"status": "Synced"}, "health": {"status": "Healthy"}}));
                    }
                    side.set(&["status", "reconciledAt"], time);
                }
            }
            Self::FinalizerRemoval => {
                if object["metadata"]["finalizers"].is_empty() {
                    old.set(&["metadata", "finalizers"], vec![Value::from(FINALIZER)]);
                }
                old.set(&["metadata", "deletionTimestamp"], "2030-01-01T00:00:00Z");
                new.remove(&["metadata", "finalizers"]);
            }
        }
        (new, old)
    }
}
