//! What Kubernetes and Akuity refuse when a policy is saved.

rules! {
    REQUIRED = "policy/required", Error, Enforced {
        summary: "A policy or binding lacks a field that Kubernetes requires.",
        reason: "The API server refuses to save it. Sent with other objects, it leaves the change half applied.",
        fix: "Add the field that the finding names.",
    }
    INVALID = "policy/invalid", Error, Enforced {
        summary: "A field of a policy or binding has a value that Kubernetes refuses.",
        reason: "The API server checks names, selectors, wildcards and enumerations when it saves a policy or binding.",
        fix: "Use one of the values or forms that the finding lists.",
    }
    DUPLICATE = "policy/duplicate", Error, Enforced {
        summary: "A list in a policy or binding has the same entry twice.",
        reason: "Names of match conditions, keys of audit annotations, resource names and actions must be unique.",
        fix: "Remove or rename the second entry.",
    }
    LIMIT = "policy/limit", Error, Enforced {
        summary: "A policy exceeds one of Kubernetes' limits.",
        reason: "A policy may have 64 match conditions and 20 audit annotations, each of 5,120 bytes at most.",
        fix: "Join conditions with `&&`, move long parts into `variables`, or split the policy.",
    }
    COMPILE = "cel/compile", Error, Enforced {
        summary: "A CEL expression does not compile.",
        reason: "The API server parses and type-checks every expression when it saves a policy. It refuses the \
            policy, and still creates a binding that is sent with it, so nothing is enforced.",
        fix: "Correct the expression. Fields of `object` have the type `dyn`, which is no result type: write \
            `object.spec.x == true` for a bool and `string(object.spec.x)` for a string.",
    }
    RESOURCE = "platform/resource", Error, Enforced {
        summary: "A rule matches something other than Applications and ApplicationSets.",
        reason: "Akuity's policies may match only `applications` and `applicationsets` in the group `argoproj.io`, \
            without wildcards or subresources.",
        fix: "Name the group and those resources, in the lower-case plural.",
    }
    OPERATION = "platform/operation", Error, Enforced {
        summary: "A rule matches an operation that Akuity does not allow.",
        reason: "Akuity's policies may match only CREATE, UPDATE and DELETE, without a wildcard.",
        fix: "List the operations that the policy is for.",
    }
    PARAMS = "platform/params", Error, Enforced {
        summary: "A policy or binding uses parameters.",
        reason: "Akuity supports neither `paramKind` nor `paramRef`.",
        fix: "Put the values in the policy's `variables`.",
    }
    NO_BINDING = "platform/no-binding", Error, Enforced {
        summary: "A policy has no binding.",
        reason: "Akuity stores a policy together with its bindings and requires at least one. A policy that is \
            applied again replaces all its bindings, so the live ones do not count.",
        fix: "Put a binding whose `policyName` is the policy's name beside the policy.",
    }
    ORPHAN_BINDING = "platform/orphan-binding", Error, Enforced {
        summary: "A binding comes without the policy that it names.",
        reason: "Akuity stores a binding as a part of its policy, so the two must be applied together.",
        fix: "Correct `policyName`, or add the policy to the input.",
    }
    NAME = "platform/name", Error, Enforced {
        summary: "Akuity refuses the name of a policy or binding.",
        reason: "A policy's name consists of lower-case letters, digits and hyphens. A binding's name is unique \
            across all policies of the instance.",
        fix: "Rename it, and update `policyName` in the bindings of a renamed policy.",
    }
    POLICY_COUNT = "platform/policy-count", Error, Enforced {
        summary: "The instance would hold more than 50 policies.",
        reason: "Akuity's limit counts the live policies that stay as well as those in the input. From 45 on, this \
            is a warning.",
        fix: "Merge policies that match the same requests, or remove old ones with `--prune admission-policies`.",
    }
    POLICY_SIZE = "platform/policy-size", Error, Enforced {
        summary: "A policy with its bindings is larger than 64 KiB.",
        reason: "Akuity limits the size of each stored policy. argoplan counts its compact JSON, and warns from 90%.",
        fix: "Move repeated expressions into `variables`, or split the policy.",
    }
    TOTAL_SIZE = "platform/total-size", Error, Enforced {
        summary: "The instance's policies would be larger than 512 KiB together.",
        reason: "Akuity's limit counts the live policies that stay as well as those in the input. argoplan counts \
            their compact JSON, and warns from 90%.",
        fix: "Shorten the largest policies, or remove old ones with `--prune admission-policies`.",
    }
}
