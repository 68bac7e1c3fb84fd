//! The table of kinds.

use crate::base::value::Value;

/// In the order in which objects are listed and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Akuity's `ArgoCD`.
    AkuityInstance,
    /// The Argo CD operator's `ArgoCD`.
    OperatorInstance,
    ConfigMap,
    Secret,
    ServiceAccount,
    ClusterRole,
    Role,
    ClusterRoleBinding,
    RoleBinding,
    Cluster,
    Plugin,
    Policy,
    PolicyBinding,
    AppProject,
    Application,
    ApplicationSet,
    ImageUpdater,
    PolicyTest,
    /// Anything else. It can feed the checks, and no target holds it.
    Other,
}

struct Row {
    kind: Kind,
    name: &'static str,
    plural: &'static str,
    /// The usual one first.
    api_versions: &'static [&'static str],
    namespaced: bool,
}

const AKUITY: &str = "argocd.akuity.io/v1alpha1";
const ARGO: &str = "argoproj.io/v1alpha1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

const fn row(
    kind: Kind,
    name: &'static str,
    plural: &'static str,
    api_versions: &'static [&'static str],
    namespaced: bool,
) -> Row {
    Row { kind, name, plural, api_versions, namespaced }
}

/// In the order of [`Kind`].
static TABLE: [Row; 19] = [
    row(Kind::AkuityInstance, "ArgoCD", "argocds", &[AKUITY, ARGO], false),
    row(Kind::OperatorInstance, "ArgoCD", "argocds", &["argoproj.io/v1beta1", ARGO], true),
    row(Kind::ConfigMap, "ConfigMap", "configmaps", &["v1"], true),
    row(Kind::Secret, "Secret", "secrets", &["v1"], true),
    row(Kind::ServiceAccount, "ServiceAccount", "serviceaccounts", &["v1"], true),
    row(Kind::ClusterRole, "ClusterRole", "clusterroles", &[RBAC], false),
    row(Kind::Role, "Role", "roles", &[RBAC], true),
    row(Kind::ClusterRoleBinding, "ClusterRoleBinding", "clusterrolebindings", &[RBAC], false),
    row(Kind::RoleBinding, "RoleBinding", "rolebindings", &[RBAC], true),
    // A Cluster's namespace is where its agent runs: a setting, not part of its identity.
    row(Kind::Cluster, "Cluster", "clusters", &[AKUITY, ARGO], false),
    row(Kind::Plugin, "ConfigManagementPlugin", "configmanagementplugins", &[ARGO, AKUITY], false),
    row(Kind::Policy, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", &[ADMISSION], false),
    row(
        Kind::PolicyBinding,
        "ValidatingAdmissionPolicyBinding",
        "validatingadmissionpolicybindings",
        &[ADMISSION],
        false,
    ),
    row(Kind::AppProject, "AppProject", "appprojects", &[ARGO], true),
    row(Kind::Application, "Application", "applications", &[ARGO], true),
    row(Kind::ApplicationSet, "ApplicationSet", "applicationsets", &[ARGO], true),
    row(Kind::ImageUpdater, "ImageUpdater", "imageupdaters", &["argocd-image-updater.argoproj.io/v1alpha1"], true),
    row(Kind::PolicyTest, "PolicyTest", "policytests", &["argoplan/v1"], false),
    row(Kind::Other, "", "", &[""], false),
];

impl Kind {
    /// Every kind but [`Kind::Other`].
    pub fn known() -> impl Iterator<Item = Self> + Clone {
        TABLE.iter().map(|row| row.kind).filter(|kind| *kind != Self::Other)
    }

    /// The kind that a manifest's `apiVersion` and `kind` name exactly.
    pub fn of(manifest: &Value) -> Self {
        let (api_version, name) = (manifest["apiVersion"].text(), manifest["kind"].text());
        // Both products call their kind `ArgoCD`, and some of Akuity's clients use the operator's group.
        let looks_like_akuity =
            || ["instanceSpec", "description", "shard"].iter().any(|key| manifest["spec"].get(key).is_some());
        if name == "ArgoCD" && api_version == ARGO && !looks_like_akuity() {
            return Self::OperatorInstance;
        }
        Self::known()
            .find(|kind| kind.name() == name && kind.api_versions().contains(&api_version))
            .unwrap_or(Self::Other)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn plural(self) -> &'static str {
        self.row().plural
    }

    pub fn api_version(self) -> &'static str {
        self.row().api_versions[0]
    }

    pub fn api_versions(self) -> &'static [&'static str] {
        self.row().api_versions
    }

    /// `""` is the core group.
    pub fn group(self) -> &'static str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is_namespaced(self) -> bool {
        self.row().namespaced
    }

    /// A policy or a binding.
    pub fn is_admission(self) -> bool {
        matches!(self, Self::Policy | Self::PolicyBinding)
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::value;

    #[test]
    fn the_table_follows_the_enum() {
        assert!(TABLE.iter().enumerate().all(|(index, row)| row.kind as usize == index));
    }

    #[test]
    fn the_two_argocd_kinds_are_told_apart() {
        let kind =
            |api_version: &str, spec| Kind::of(&value!({"apiVersion": api_version, "kind": "ArgoCD", "spec": spec}));
        assert_eq!(kind(AKUITY, value!({})), Kind::AkuityInstance);
        assert_eq!(kind(ARGO, value!({"instanceSpec": {}})), Kind::AkuityInstance);
        assert_eq!(kind(ARGO, value!({"aggregatedClusterRoles": true})), Kind::OperatorInstance);
        assert_eq!(kind("argoproj.io/v1beta1", value!({})), Kind::OperatorInstance);
    }
}
