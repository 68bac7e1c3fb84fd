//! The Argo CD operator: what it makes from an `ArgoCD`.
