//! What kube-apiserver's ValidatingAdmissionPolicy plugin says about a request.

mod engine;
mod explain;
mod later;
mod request;
mod run;
mod stored;
mod verdict;
mod write;

pub use engine::{Binding, Engine, Policy};
pub use later::Later;
pub use request::{Request, Sender, User};
pub use stored::as_created;
pub use verdict::{Cause, Doubt, Effect, Failure, Unsure, Verdict};
pub use write::Write;
