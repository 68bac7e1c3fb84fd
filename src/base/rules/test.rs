//! The results of `PolicyTest` suites.

rules! {
    FAILED = "test/failed", Error, Never {
        summary: "The policies do not answer a case of a PolicyTest as it expects.",
        reason: "Either the policy or the case is wrong. The details name the sub-expression that decided.",
        fix: "Correct the policy, or the case's object or `expect`.",
    }
    INVALID = "test/invalid", Error, Never {
        summary: "A case of a PolicyTest cannot be run.",
        reason: "It lacks an object that its operation needs, names a file that cannot be read, or expects \
            something that no request can give.",
        fix: "CREATE takes `object`, DELETE takes `oldObject`, and UPDATE takes both. Files are relative to the test's.",
    }
    PROVES_NOTHING = "test/proves-nothing", Warning, FlagOrAnnotation {
        summary: "A case of a PolicyTest passes whatever the policies say.",
        reason: "The input holds no policy, or the case expects any denial and its object is refused by the schema.",
        fix: "Pass the policies with another `-f`. In a case, correct the object and set `expect.policy`.",
    }
    NO_CASES = "test/no-cases", Error, Never {
        summary: "`argoplan test` found no case to run.",
        reason: "A run without cases proves nothing, and must not turn a pipeline green.",
        fix: "Add a PolicyTest document beside the policies, or pass its file with another `-f`.",
    }
}
