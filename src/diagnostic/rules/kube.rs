//! What a Kubernetes cluster says about a plan.

rules! {}
