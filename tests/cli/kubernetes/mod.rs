//! What the Kubernetes API server would answer.

mod admission;
