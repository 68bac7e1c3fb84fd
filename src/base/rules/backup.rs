//! Problems of `apply --backup`.

rules! {
    INCOMPLETE = "backup/incomplete", Warning, FlagOrAnnotation {
        summary: "Applying the backup would not undo all of the plan.",
        reason: "A backup holds no secret value and no data of a workload, and restoring it deletes nothing. If nothing is lost for good, this is a note.",
        fix: "Before you apply, make sure that you have these from elsewhere.",
    }
}
