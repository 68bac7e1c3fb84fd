//! The `kube` target.
