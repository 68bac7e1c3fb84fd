//! What kube-apiserver's ValidatingAdmissionPolicy plugin says about a request.

mod engine;
mod request;
mod run;
mod verdict;

pub use engine::{Binding, Engine, Policy};
pub use request::{Request, Sender, User, as_created};
pub use verdict::{Cause, Doubt, Effect, Failure, Unsure, Verdict};
