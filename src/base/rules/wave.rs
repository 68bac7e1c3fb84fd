//! Sync waves.

rules! {
    NOT_AWAITED = "wave/not-awaited", Warning, FlagOrAnnotation {
        summary: "Applications have sync waves, but no wave waits for the one before.",
        reason: "A wave waits for its resources to be healthy, and Argo CD has no health check for Applications. Each child counts as done once it is created, even if it is refused or degraded.",
        fix: "Add `resource.customizations.health.argoproj.io_Application` to argocd-cm. Even then, children that already exist sync on their own.",
    }
}
