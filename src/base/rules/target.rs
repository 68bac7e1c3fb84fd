//! Problems in reading from a target and writing to it.

rules! {
    NEW_INSTANCE = "target/new-instance", Note, FlagOrAnnotation {
        summary: "The instance does not exist, and the apply creates it.",
        reason: "Akuity creates an instance from an ArgoCD manifest with an unused name, so a mistyped name makes a second instance.",
        fix: "Check the name, the organization and the workspace. A pipeline that must never create one can pass --deny target/new-instance.",
    }
    UNVERIFIABLE = "target/unverifiable", Warning, FlagOrAnnotation {
        summary: "Some of a cluster's settings cannot be read back.",
        reason: "Akuity's export can lack nine settings of a cluster, and the cluster's own route would not show them. Every apply writes them again, and diff cannot tell whether they change.",
        fix: "Let the API key read the instance's clusters, or check these settings in the dashboard.",
    }
    TOO_LARGE = "target/too-large", Error, FlagOnly {
        summary: "Objects that must travel in one request exceed 4 MiB.",
        reason: "Akuity's limit on a request is not known, so argoplan keeps to gRPC's usual one. A prune cannot be split, since Akuity deletes whatever of that kind the request lacks.",
        fix: "Leave that kind out of --prune and delete its objects in Argo CD, or make the objects smaller. To let the server decide, pass --allow target/too-large.",
    }
    REFUSED = "target/refused", Error, Never {
        summary: "The target refused a write.",
        reason: "The server has rules that argoplan cannot check beforehand, such as which keys a ConfigMap may have. What was written before the refusal stays.",
        fix: "Correct what the server names, then apply again.",
    }
    NOT_LANDED = "target/not-landed", Error, Never {
        summary: "The target accepted a change, and its export does not show it.",
        reason: "Akuity's answer to an apply says nothing about single objects. It may have ignored a value, kept a field that the manifest dropped, or met another writer.",
        fix: "Run diff to see what differs. If a dropped field stays, set it to its off value, or remove it in Argo CD.",
    }
    WENT_MISSING = "target/went-missing", Error, Never {
        summary: "Something that the plan keeps is gone after the apply.",
        reason: "Either the target removed more than it was asked to, or another writer was at work. It is a warning where the apply neither wrote that ConfigMap nor pruned that kind.",
        fix: "Add it to the files and apply again, and look in the audit log for what removed it.",
    }
    STILL_DELETING = "target/still-deleting", Warning, FlagOrAnnotation {
        summary: "A deleted object is still there.",
        reason: "Its finalizers hold it until Argo CD has removed what it deployed.",
        fix: "Pass --wait to return only once it is gone. If it stays, look at the object's conditions in Argo CD.",
    }
    UNCONFIRMED = "target/unconfirmed", Error, Never {
        summary: "The export after an apply failed.",
        reason: "Without it, nothing shows that the changes which the server accepted have landed.",
        fix: "Run diff to see what is left to do.",
    }
    NOT_READY = "target/not-ready", Error, Never {
        summary: "The instance failed to reconcile, or took too long.",
        reason: "Settings and policies act only once the instance has reconciled. What was written stays.",
        fix: "Look at the instance in the dashboard, or raise --timeout, then apply again.",
    }
    UNREAD = "target/unread", Error, Never {
        summary: "The input declares an object that the target would not list.",
        reason: "Without the live object there is no diff, and a create cannot be told from an overwrite.",
        fix: "Grant list on that kind and namespace, or leave the object out of the input.",
    }
    CHANGED = "target/changed", Error, Never {
        summary: "The target changed between the plan and the write.",
        reason: "An apply does what it showed, or stops. Someone else changed an object in a way that alters the plan, or the plan is not the one in the file of --plan.",
        fix: "Run the apply again, and read the new plan.",
    }
}
