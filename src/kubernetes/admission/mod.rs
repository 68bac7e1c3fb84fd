//! What kube-apiserver's ValidatingAdmissionPolicy plugin answers to a request.

mod engine;
mod explain;
mod follow_up;
mod request;
mod run;
mod stored;
mod verdict;
mod write;

pub use engine::{Binding, Engine, Policy};
pub use follow_up::FollowUpWrite;
pub use request::{AdmissionRequest, Sender, User};
pub use stored::as_created;
pub use verdict::{Effect, Failure, FailureCause, PossibleFailure, Uncertainty, Verdict};
pub use write::ObjectWrite;
