//! Kubernetes' RBAC evaluation.
