//! What the policies say about a change, and the tests of policies.

rules! {
    DENIED = "admission/denied", Error, Enforced {
        summary: "A policy refuses a create, update or delete.",
        reason: "The control plane would refuse this write. It is judged against the policies that the change leads \
            to, because an object that slips in before a policy acts is refused on its next edit.",
        fix: "Change the object so that it complies, or narrow the policy or its binding.",
    }
    WARNED = "admission/warned", Warning, Advice {
        summary: "A write fails a policy whose binding only warns or audits.",
        reason: "The write goes through today, and is refused once the binding's action becomes Deny.",
        fix: "Change the object so that it complies.",
    }
    UNDETERMINED = "admission/undetermined", Warning, Advice {
        summary: "Whether a policy refuses a write cannot be decided offline.",
        reason: "The answer depends on something that only the control plane knows: the authorizer, a policy's \
            parameters, who sends the request, or the labels of a namespace.",
        fix: "Cover the policy with a PolicyTest, which can state the user and the labels. Pass `--deny \
            admission/undetermined` to stop on these, or `--allow` to accept them.",
    }
    LOCKED = "admission/locked", Warning, Advice {
        summary: "A new or changed policy will refuse later changes to an object that this change leaves alone.",
        reason: "A policy does not check what is already stored. The apply succeeds, and the next person to edit \
            the object is refused. If the policy also checks status updates, so is Argo CD.",
        fix: "Fix these objects in the same change, or start narrow: match only CREATE, or only objects with a \
            label, through `objectSelector` in the binding.",
    }
    TEST_FAILED = "test/failed", Error, Unreadable {
        summary: "The policies do not answer a case of a PolicyTest as it expects.",
        reason: "Either the policy or the case is wrong. The details name the sub-expression that decided.",
        fix: "Correct the policy, or the case's object or `expect`.",
    }
    TEST_INVALID = "test/invalid", Error, Unreadable {
        summary: "A case of a PolicyTest cannot be run.",
        reason: "It lacks an object that its operation needs, names a file that cannot be read, or expects \
            something that no request can give.",
        fix: "CREATE takes `object`, DELETE takes `oldObject`, and UPDATE takes both. Files are relative to the test's.",
    }
    PROVES_NOTHING = "test/proves-nothing", Warning, Advice {
        summary: "A case of a PolicyTest passes whatever the policies say.",
        reason: "The input holds no policy, or the case expects any denial and its object is refused by the schema.",
        fix: "Pass the policies with another `-f`. In a case, correct the object and set `expect.policy`.",
    }
    NO_CASES = "test/no-cases", Error, Unreadable {
        summary: "`argoplan test` found no case to run.",
        reason: "A run without cases proves nothing, and must not turn a pipeline green.",
        fix: "Add a PolicyTest document beside the policies, or pass its file with another `-f`.",
    }
}
