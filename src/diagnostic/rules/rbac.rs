//! Kubernetes RBAC, and the Argo CD operator.

rules! {}
