//! Findings of `argoplan export`, from `authoring::export`.

rules! {
    LEFT_OUT = "export/left-out", Note, FlagOrAnnotation {
        summary: "The export does not include some of the instance's objects.",
        reason: "Secret values are never printed, some kinds cannot be listed, and generated objects are recreated by their owners.",
        fix: "Before you apply the export to another instance, add the Secrets from your secret store.",
    }
}
