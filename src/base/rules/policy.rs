//! Admission policies and bindings that Kubernetes refuses.

rules! {
    REQUIRED = "policy/required", Error, FlagOnly {
        summary: "A policy or binding lacks a field that Kubernetes requires.",
        reason: "The API server refuses to save it. Other objects sent with it are still applied.",
        fix: "Add the field that the finding names.",
    }
    INVALID = "policy/invalid", Error, FlagOnly {
        summary: "A field of a policy or binding has a value that Kubernetes refuses.",
        reason: "The API server checks names, selectors, wildcards and enumerations when it saves a policy or binding.",
        fix: "Use one of the values or forms that the finding lists.",
    }
    DUPLICATE = "policy/duplicate", Error, FlagOnly {
        summary: "A list in a policy or binding has the same entry twice.",
        reason: "Names of match conditions, keys of audit annotations, resource names and actions must be unique.",
        fix: "Remove or rename the second entry.",
    }
    LIMIT = "policy/limit", Error, FlagOnly {
        summary: "A policy exceeds one of Kubernetes' limits.",
        reason: "A policy may have 64 match conditions and 20 audit annotations, each of 5,120 bytes at most.",
        fix: "Join conditions with `&&`, move long parts into `variables`, or split the policy.",
    }
}
