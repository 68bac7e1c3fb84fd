//! Credentials outside a Secret.

rules! {
    INLINE = "secret/inline", Warning, FlagOrAnnotation {
        summary: "A credential is written in plain text outside a Secret.",
        reason: "Everyone who can read the repository, or the object in Argo CD, can read it. argoplan masks it in \
            diffs and findings, but `export` and `render` print it.",
        fix: "Move the credential into a Secret and refer to that. Then rotate it, because Git's history keeps the old value.",
    }
}
