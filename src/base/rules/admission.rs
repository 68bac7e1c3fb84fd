//! What the admission policies say about a change.

rules! {
    DENIED = "admission/denied", Error, FlagOnly {
        summary: "A policy refuses a create, update or delete.",
        reason: "The control plane would refuse this write. It is judged against the policies that the change leads \
            to, because an object that slips in before a policy acts is refused on its next edit.",
        fix: "Change the object so that it complies, or narrow the policy or its binding.",
    }
    WARNED = "admission/warned", Warning, FlagOrAnnotation {
        summary: "A write fails a policy whose binding only warns or audits.",
        reason: "The write goes through today, and is refused once the binding's action becomes Deny.",
        fix: "Change the object so that it complies.",
    }
    UNDETERMINED = "admission/undetermined", Warning, FlagOrAnnotation {
        summary: "Whether a policy refuses a write cannot be decided offline.",
        reason: "The answer depends on something that only the control plane knows: the authorizer, a policy's \
            parameters, who sends the request, or the labels of a namespace.",
        fix: "Cover the policy with a PolicyTest, which can state the user and the labels. Pass `--deny \
            admission/undetermined` to stop on these, or `--allow` to accept them.",
    }
    LOCKED = "admission/locked", Warning, FlagOrAnnotation {
        summary: "A new or changed policy will refuse later changes to an object that this change leaves alone.",
        reason: "A policy does not check what is already stored. The apply succeeds, and the next person to edit \
            the object is refused. If the policy also checks status updates, so is Argo CD.",
        fix: "Fix these objects in the same change, or start narrow: match only CREATE, or only objects with a \
            label, through `objectSelector` in the binding.",
    }
}
