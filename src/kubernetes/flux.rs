//! The Flux kinds that make a controller apply manifests as a ServiceAccount.

/// Each kind's API group and name, and the name of its controller.
pub const FLUX_KINDS: [(&str, &str, &str); 2] = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomize-controller"),
    ("helm.toolkit.fluxcd.io", "HelmRelease", "helm-controller"),
];
