//! A self-hosted Argo CD, through the Kubernetes API.
