//! CEL expressions that do not compile.

rules! {
    COMPILE = "cel/compile", Error, FlagOnly {
        summary: "A CEL expression does not compile.",
        reason: "The API server parses and type-checks every expression when it saves a policy. It refuses the \
            policy, but still creates a binding that is sent with it, so nothing is enforced.",
        fix: "Correct the expression. Fields of `object` have the type `dyn`, which is not a valid result type: write \
            `object.spec.x == true` for a bool and `string(object.spec.x)` for a string.",
    }
}
