//! What a Kubernetes cluster says about a plan.

rules! {
    CONFLICT = "kube/conflict", Warning, FlagOnly {
        summary: "The change overwrites a field that someone else set.",
        reason: "Another field manager changed or added the field on the live object, as a hotfix does. diff warns of it, and apply stops.",
        fix: "To keep the live value, put it into the files. To overwrite it, pass --force-conflicts.",
    }
    OTHER_SET = "kube/other-set", Error, FlagOnly {
        summary: "The object belongs to another set.",
        reason: "Two repositories that declare one object would undo each other's changes, and either could prune it.",
        fix: "Check --set, or remove the object from the input. To move it into this set, pass --force-conflicts.",
    }
    IMMUTABLE = "kube/immutable", Error, FlagOnly {
        summary: "The change alters a field that Kubernetes does not let change.",
        reason: "A Secret's type and the data of an immutable ConfigMap or Secret are fixed. argoplan never deletes an object to replace it.",
        fix: "Give the object a new name and prune the old one, or delete it first.",
    }
    TERMINATING = "kube/terminating", Error, FlagOnly {
        summary: "The input declares an object that is being deleted.",
        reason: "A deletion cannot be undone. The object goes as soon as its finalizers are removed, whatever is applied to it.",
        fix: "Wait until it is gone, then apply again. To keep an Application's workloads, remove its resources finalizer now.",
    }
    FOREIGN_BINDING = "kube/foreign-binding", Warning, FlagOrAnnotation {
        summary: "A declared policy has a binding that is neither declared nor this set's.",
        reason: "argoplan deletes only what it applied, so the binding stays in force beside the declared ones.",
        fix: "Add the binding to the files to take it over, or delete it with kubectl.",
    }
    UNLABELLED = "kube/unlabelled", Warning, FlagOrAnnotation {
        summary: "Argo CD will not find argocd-cm.",
        reason: "Argo CD looks for its settings among the ConfigMaps that have the label app.kubernetes.io/part-of: argocd.",
        fix: "Add the label app.kubernetes.io/part-of: argocd.",
    }
    UNREAD = "kube/unread", Warning, FlagOrAnnotation {
        summary: "The account may not list some of what the checks read.",
        reason: "What cannot be listed is not taken to be absent. It is not pruned, and the checks that need it cannot decide. An apply still asks the server by dry runs before it writes.",
        fix: "Grant list on those kinds, or accept the gap with --allow kube/unread.",
    }
    INSTANCE_NAME = "kube/instance-name", Warning, FlagOrAnnotation {
        summary: "An instance's name chooses nothing on a cluster.",
        reason: "A cluster has one instance in each namespace, so the context and the namespace say which is meant.",
        fix: "Leave the name out, and choose the instance with --target kube:CONTEXT and -n.",
    }
    REFUSED = "kube/refused", Error, Never {
        summary: "The API server refused a write, or did not answer.",
        reason: "A webhook, RBAC, a quota or a policy that cannot be judged offline can refuse what the checks let through. Every change is sent as a dry run first, so such a refusal normally comes before any write.",
        fix: "Follow the server's message, then apply again. A rerun carries on from what has landed.",
    }
    ALTERED = "kube/altered", Warning, FlagOrAnnotation {
        summary: "The server stored something other than what the plan showed.",
        reason: "A mutating webhook or a default of the CRD changed the object on its way in. The next diff may show that as drift.",
        fix: "Write the stored value into the files.",
    }
    SERVER_WARNING = "kube/server-warning", Note, FlagOrAnnotation {
        summary: "The API server accepted a write with a warning.",
        reason: "Policies bound with Warn, webhooks and the server itself can attach warnings to an answer.",
        fix: "Follow the warning.",
    }
    NOT_IN_FORCE = "kube/not-in-force", Error, Never {
        summary: "A change was written, but did not take effect in time.",
        reason: "A policy acts a moment after it is stored, and a deleted object stays until its finalizers are removed.",
        fix: "Check the API server and Argo CD's controller, or raise --timeout. Then apply again.",
    }
}
