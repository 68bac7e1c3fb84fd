//! What one policy says about every request that the objects of an instance will meet.

use std::collections::BTreeSet;

use super::Senders;
use crate::base::parallel;
use crate::kubernetes::admission::{Effect, Engine, FollowUpWrite, ObjectWrite, Uncertainty, User};
use crate::kubernetes::policy::ExpressionId;
use crate::model::{Key, Object};
use crate::plan::normal;
use crate::workloads::Side;

/// A request for an object as it is now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occasion {
    Create,
    Edit,
    Status,
    FinalizerRemoval,
    Delete,
}

impl Occasion {
    const ALL: [Self; 5] = [Self::Create, Self::Edit, Self::Status, Self::FinalizerRemoval, Self::Delete];

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Edit => "edit",
            Self::Status => "status-update",
            Self::FinalizerRemoval => "finalizer-removal",
            Self::Delete => "delete",
        }
    }

    fn of(self, object: &Object) -> Option<ObjectWrite> {
        let later = match self {
            Self::Create => return Some(ObjectWrite::Create(object.with_value(normal::without_server_fields(object)))),
            Self::Delete => return Some(ObjectWrite::Delete(object.clone())),
            Self::Edit => FollowUpWrite::Edit,
            Self::Status => FollowUpWrite::Status,
            Self::FinalizerRemoval => FollowUpWrite::FinalizerRemoval,
        };
        later.happens_to(object).then(|| later.of(object))
    }
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Refused,
    Undetermined,
    /// A validation fails, and no binding denies.
    Warned,
    /// An expression fails, and `failurePolicy: Ignore` lets the request pass.
    Unchecked,
    Admitted,
    /// A selector or a match condition leaves it out.
    Skipped,
}

impl Standing {
    pub const ALL: [Self; 6] =
        [Self::Refused, Self::Undetermined, Self::Warned, Self::Unchecked, Self::Admitted, Self::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Undetermined => "undetermined",
            Self::Warned => "warned",
            Self::Unchecked => "unchecked",
            Self::Admitted => "admitted",
            Self::Skipped => "skipped",
        }
    }
}

/// One thing that the policy holds against an object.
pub struct Objection {
    pub standing: Standing,
    pub expression_id: Option<ExpressionId>,
    doubt: Option<Uncertainty>,
    is_error: bool,
    pub message: String,
    /// The sub-expressions that decided it.
    pub reasons: Vec<String>,
    pub occasions: BTreeSet<Occasion>,
}

impl Objection {
    /// The same for objections that differ only in their object.
    pub fn cause(&self) -> impl Ord + use<> {
        (self.standing, self.expression_id, self.doubt, self.is_error)
    }
}

pub struct Judged {
    pub object: Object,
    /// The ApplicationSet that generates it, if the state does not hold it.
    pub set: Option<Key>,
    pub standing: Standing,
    pub objections: Vec<Objection>,
}

/// Each object that the resource rules of the engine's one policy take in.
pub fn impact(engine: &Engine, side: &Side) -> Vec<Judged> {
    let senders = Senders::new(side);
    let generated = (side.expansion().generated.iter())
        .filter(|generated| !side.state.contains(generated.application.key()))
        .map(|generated| (&generated.application, Some(generated.set.key())));
    let objects: Vec<_> = side.state.iter().map(|object| (object, None)).chain(generated).collect();
    let judge = |(object, set): &(&Object, Option<&Key>)| judge(engine, object, *set, &senders, side);
    parallel::map(&objects, judge).into_iter().flatten().collect()
}

fn judge(engine: &Engine, object: &Object, set: Option<&Key>, senders: &Senders, side: &Side) -> Option<Judged> {
    let mut objections: Vec<Objection> = Vec::new();
    let mut standing = None;
    for occasion in Occasion::ALL {
        let Some(write) = occasion.of(object).filter(|write| engine.covers_write(write)) else { continue };
        let user = match occasion {
            Occasion::Status | Occasion::FinalizerRemoval => {
                Some(User::controller(object.kind(), senders.argocd_namespace))
            }
            // Anyone may send these, so a verdict for the one who asks now would mislead.
            Occasion::Create | Occasion::Edit | Occasion::Delete => None,
        };
        let (verdict, request) = engine.judge(&write, &senders.with_user(user, object), side.schemas);
        let mut object_to = |new: Objection, reasons: &dyn Fn() -> Vec<String>| match objections
            .iter_mut()
            .find(|old| old.cause() == new.cause())
        {
            Some(old) => old.occasions.extend(new.occasions),
            None => objections.push(Objection { reasons: reasons(), ..new }),
        };
        let objection = |standing, expression_id, message| Objection {
            standing,
            expression_id,
            message,
            doubt: None,
            is_error: false,
            reasons: Vec::new(),
            occasions: [occasion].into(),
        };
        for failure in &verdict.failures {
            let cause = &failure.cause;
            let standing = match failure.effect {
                Effect::Deny => Standing::Refused,
                _ if verdict.denials().any(|denial| denial.cause.expression_id == cause.expression_id) => continue,
                Effect::Warn | Effect::Audit => Standing::Warned,
                Effect::Ignored => Standing::Unchecked,
            };
            let new = Objection {
                is_error: cause.error.is_some(),
                ..objection(standing, cause.expression_id, cause.brief())
            };
            object_to(new, &|| failure.reasons(&request).lines);
        }
        for unsure in verdict.unsure.iter().filter(|_| !verdict.is_denied()) {
            let new = objection(Standing::Undetermined, None, format!("it depends on {}", unsure.doubt.subject()));
            object_to(Objection { doubt: Some(unsure.doubt), ..new }, &Vec::new);
        }
        let is_checked = standing == Some(Standing::Admitted)
            || engine.policies().iter().any(|policy| policy.why_skipped(&request).is_none());
        standing = Some(if is_checked { Standing::Admitted } else { Standing::Skipped });
    }
    let standing = objections.iter().map(|objection| objection.standing).min().or(standing)?;
    Some(Judged { object: object.clone(), set: set.cloned(), standing, objections })
}
