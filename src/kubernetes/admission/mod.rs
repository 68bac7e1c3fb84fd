//! What kube-apiserver's admission policies answer to a request.

mod chain;
mod codec;
mod engine;
mod explain;
mod follow_up;
mod mutate;
mod params;
mod policy;
mod printable;
mod request;
mod run;
mod stored;
mod verdict;
mod write;

pub use chain::Admission;
pub use codec::Codec;
pub use engine::Engine;
pub use follow_up::FollowUpWrite;
pub use params::{ClusterView, Param};
pub use policy::{Binding, Policy};
pub use printable::{without_secrets, without_secrets_or_env};
pub use request::{AdmissionRequest, Sender, User};
pub use stored::as_created;
pub use verdict::{Effect, Failure, FailureCause, PossibleFailure, Uncertainty, Verdict, named_by_server};
pub use write::ObjectWrite;
