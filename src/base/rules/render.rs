//! Rendering the sources of Applications.

rules! {
    FAILED = "render/failed", Error, FlagOrAnnotation {
        summary: "Argo CD's repo server would fail to render a source.",
        reason: "The Application gets a ComparisonError, and does not sync until the source is corrected.",
        fix: "Correct the source, its chart or its kustomization, as the message says.",
    }
}
