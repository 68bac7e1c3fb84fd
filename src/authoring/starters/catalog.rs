//! The starters, in the order in which they are offered.

use super::{Parameter, Starter};
use crate::lang::names::Syntax;

macro_rules! starter {
    ($name:literal, $summary:literal $(, $parameter:expr)*) => {
        Starter {
            name: $name,
            summary: $summary,
            parameters: &[$($parameter),*],
            policy: include_str!(concat!("data/", $name, ".yaml")),
            suite: include_str!(concat!("data/", $name, ".test.yaml")),
        }
    };
}

pub static ALL: [Starter; 9] = [
    starter!("no-default-project", "Applications stay out of the default project"),
    starter!("require-self-heal", "Applications use automated sync with self-heal"),
    starter!("allowed-repositories", "Every source comes from a listed repository", REPOSITORIES),
    starter!("pinned-revisions", "Every source names a commit or one version"),
    starter!("required-labels", "Applications carry certain labels", LABELS),
    starter!("protected-namespaces", "Only some projects deploy to system namespaces", NAMESPACES, PROJECTS),
    starter!("protect-from-deletion", "Objects labelled as protected cannot be deleted", LABEL),
    starter!("fixed-destination", "Changing a destination needs an annotation", ANNOTATION),
    starter!("safe-applicationsets", "ApplicationSets keep workloads and use a fixed project"),
];

const fn many(key: &'static str, meaning: &'static str, example: &'static str, syntax: Syntax) -> Parameter {
    Parameter { key, meaning, example, has_default: true, takes_many: true, syntax: Some(syntax) }
}

const REPOSITORIES: Parameter = Parameter {
    key: "repositories",
    meaning: "Allowed repository URLs or URL prefixes",
    example: "https://github.com/example-org",
    has_default: false,
    takes_many: true,
    syntax: None,
};
const LABELS: Parameter = many("labels", "Required labels", "team", Syntax::QualifiedName);
const NAMESPACES: Parameter =
    many("namespaces", "Protected namespaces", "kube-system,kube-public,kube-node-lease,argocd", Syntax::Label);
const PROJECTS: Parameter = many("projects", "Projects that may deploy there", "platform", Syntax::Subdomain);
const LABEL: Parameter = Parameter {
    takes_many: false,
    ..many("label", "The label that prevents deletion when set to \"true\"", "protected", Syntax::QualifiedName)
};
const ANNOTATION: Parameter = Parameter {
    takes_many: false,
    ..many(
        "annotation",
        "The annotation that allows a new destination when set to \"true\"",
        "allow-move",
        Syntax::QualifiedName,
    )
};
