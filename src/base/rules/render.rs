//! Rendering the sources of Applications.

rules! {
    FAILED = "render/failed", Error, FlagOrAnnotation {
        summary: "Argo CD's repo server would fail to render a source.",
        reason: "The Application gets a ComparisonError, and does not sync until the source is corrected.",
        fix: "Correct the source, its chart or its kustomization, as the message says.",
    }
    UNSEEN = "render/unseen", Note, FlagOrAnnotation {
        summary: "An Application was not rendered.",
        reason: "Its resources and its children were neither compared nor checked. This is a warning if the change touches the Application. `--deny project/unseen` denies this rule too.",
        fix: "Pass `--fetch` for charts and other repositories, `--repo URL=DIR` for a checkout, or `--rendered APP=PATH` for a plugin's output.",
    }
    UNSTABLE = "render/unstable", Note, FlagOrAnnotation {
        summary: "Some fields differ from one rendering to the next.",
        reason: "The chart uses chance or the time, as with `randAlphaNum`, `genCA` or `now`. argoplan does not show these fields as changes. Argo CD renders again on each commit, and then finds the Application out of sync.",
        fix: "Give the chart fixed values or an existing Secret, or list the fields under `ignoreDifferences`.",
    }
    ASSUMED = "render/assumed", Note, FlagOrAnnotation {
        summary: "A source renders only with a setting or an API that argoplan cannot see.",
        reason: "argoplan assumed that it is there. If it is not, Argo CD fails to render the source.",
        fix: "Add argocd-cm to the repository or the input, or name the API with `--api-versions`.",
    }
}
