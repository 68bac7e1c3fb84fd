//! Credentials that stand outside a Secret.

rules! {
    INLINE = "secret/inline", Warning, FlagOrAnnotation {
        summary: "A credential stands outside a Secret.",
        reason: "Everyone who can read the repository, or the object in Argo CD, can read it. argoplan masks it in \
            diffs and findings, but `export` and `render` print it.",
        fix: "Move it into a Secret and refer to it, then replace the credential, since Git keeps the old one.",
    }
}
