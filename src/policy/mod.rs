//! What Kubernetes requires of a policy or binding when it is saved.
