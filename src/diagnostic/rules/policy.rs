//! What Kubernetes and Akuity refuse when a policy is saved.

rules! {}
