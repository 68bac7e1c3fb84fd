//! Problems of `export`.

rules! {
    LEFT_OUT = "export/left-out", Note, FlagOrAnnotation {
        summary: "The export lacks some of what the instance holds.",
        reason: "Secret values are never printed, some kinds cannot be listed, and generated objects belong to what generates them.",
        fix: "Add Secrets from where you keep them before you apply the export to another instance.",
    }
}
