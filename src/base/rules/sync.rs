//! The causes of failed syncs, as `status` reports them.

rules! {
    GAVE_UP = "sync/gave-up", Error, FlagOrAnnotation {
        summary: "Automatic sync has stopped trying.",
        reason: "After its retries, Argo CD does not sync the same revision again. Fixing the project or RBAC does not restart it, and neither do `selfHeal` or a refresh.",
        fix: "Fix the cause, then run `argocd app sync` or push a new commit.",
    }
    FAILED = "sync/failed", Error, FlagOrAnnotation {
        summary: "A live Application reports an error.",
        reason: "Argo CD could not compare or sync the Application. The message is Argo CD's.",
        fix: "Start from the first cause in the report; later ones often follow from it.",
    }
    STUCK = "sync/stuck", Warning, FlagOrAnnotation {
        summary: "A sync has been running for more than an hour.",
        reason: "The sync waits for a hook or for a resource to become healthy, and no other sync of the Application starts meanwhile.",
        fix: "Fix what the sync waits for, or end the sync with `argocd app terminate-op`.",
    }
    UNKNOWN = "sync/unknown", Warning, FlagOrAnnotation {
        summary: "A live Application has the sync status Unknown, and no error.",
        reason: "Argo CD has not compared the Application with its source, so the Application may be failing.",
        fix: "Refresh the Application with `argocd app get --hard-refresh`, and look at the controller's log.",
    }
    MISSING_KIND = "sync/missing-kind", Error, FlagOrAnnotation {
        summary: "A live Application deploys a kind that its cluster does not have.",
        reason: "The CRD is missing, most often because the Application that installs it is failing.",
        fix: "Fix the Application that installs the CRD, then sync this one.",
    }
    NO_STATUS = "sync/no-status", Warning, FlagOrAnnotation {
        summary: "Applications have no status, so nothing is known of their syncs.",
        reason: "No controller runs beside the local store, Akuity's export may leave out the status, and a controller writes none for Applications that it does not watch.",
        fix: "Read the live Applications: use `--target kube`, or pass `-f` the output of `kubectl get applications -o yaml`.",
    }
}
