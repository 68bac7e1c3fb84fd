//! Findings of `argoplan apply --backup`, from `authoring::export::backup`.

rules! {
    INCOMPLETE = "backup/incomplete", Warning, FlagOrAnnotation {
        summary: "Applying the backup would not undo all of the plan.",
        reason: "A backup contains no secret values and no workload data, and restoring it deletes nothing. The \
            finding is only a note if nothing is lost permanently.",
        fix: "Before you apply, keep your own copy of the values and data that the backup lacks.",
    }
}
