//! The groups in which objects are listed and pruned.

use super::{Kind, Object, Platform};
use crate::base::value::Value;

pub const SECRET_TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";

const SETTINGS_SECRETS: [&str; 4] =
    ["argocd-secret", "argocd-notifications-secret", "argocd-image-updater-secret", "argocd-application-set-secret"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    /// Either `ArgoCD` kind.
    Instance,
    ConfigMaps,
    /// `argocd-secret`, and the Secrets of notifications, the image updater and ApplicationSets.
    SettingsSecrets,
    /// Repository Secrets and credential templates.
    RepoCredentials,
    /// The Secrets that fit no other category.
    ManagedSecrets,
    Rbac,
    /// Akuity's `Cluster`, and cluster Secrets.
    Clusters,
    Plugins,
    /// Policies with their bindings.
    Policies,
    Projects,
    Applications,
    ApplicationSets,
    ImageUpdaters,
    /// Objects that no target stores.
    Other,
}

impl Category {
    /// The categories that `--prune` can name, each with its value for that flag.
    pub const PRUNABLE: [(Self, &'static str); 10] = [
        (Self::Policies, "admission-policies"),
        (Self::Applications, "apps"),
        (Self::ApplicationSets, "appsets"),
        (Self::Projects, "appprojs"),
        (Self::Clusters, "clusters"),
        (Self::Plugins, "cmps"),
        (Self::RepoCredentials, "repo-credentials"),
        (Self::ImageUpdaters, "image-updaters"),
        (Self::ManagedSecrets, "managed-secrets"),
        (Self::Rbac, "rbac"),
    ];

    pub fn of(object: &Object) -> Self {
        match object.kind() {
            Kind::Secret if SETTINGS_SECRETS.contains(&object.name()) => Self::SettingsSecrets,
            Kind::Secret => match object.secret_type() {
                "repository" | "repo-creds" | "repository-write" | "repo-write-creds" => Self::RepoCredentials,
                "cluster" => Self::Clusters,
                _ => Self::ManagedSecrets,
            },
            kind => kind.category(),
        }
    }

    /// The kinds in which a platform stores this category.
    pub fn kinds(self, platform: Platform) -> impl Iterator<Item = Kind> + Clone {
        let has_secrets = matches!(
            (self, platform),
            (Self::SettingsSecrets | Self::RepoCredentials, _)
                | (Self::Clusters, Platform::Kube)
                | (Self::ManagedSecrets, Platform::Akuity)
        );
        Kind::known().filter(move |kind| match kind {
            Kind::Secret => has_secrets,
            _ => kind.category() == self && kind.platforms().contains(&platform),
        })
    }

    pub fn prune_word(self) -> Option<&'static str> {
        Self::PRUNABLE.iter().find(|(category, _)| *category == self).map(|(_, word)| *word)
    }

    /// A plural noun, for messages.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Instance => "ArgoCD objects",
            Self::ConfigMaps => "ConfigMaps",
            Self::SettingsSecrets => "Argo CD's own Secrets",
            Self::RepoCredentials => "repository credentials",
            Self::ManagedSecrets => "managed Secrets",
            Self::Rbac => "RBAC objects",
            Self::Clusters => "clusters",
            Self::Plugins => "config management plugins",
            Self::Policies => "admission policies",
            Self::Projects => "AppProjects",
            Self::Applications => "Applications",
            Self::ApplicationSets => "ApplicationSets",
            Self::ImageUpdaters => "ImageUpdaters",
            Self::Other => "other objects",
        }
    }
}

impl Object {
    /// A Secret's `secret-type` label: `repository`, `repo-creds`, `cluster`, or `""`.
    pub fn secret_type(&self) -> &str {
        secret_type(self.value())
    }
}

pub(super) fn secret_type(manifest: &Value) -> &str {
    manifest["metadata"]["labels"][SECRET_TYPE_LABEL].text()
}

/// Whether Argo CD itself reads this Secret.
pub(super) fn is_argo_secret(manifest: &Value) -> bool {
    SETTINGS_SECRETS.contains(&manifest["metadata"]["name"].text()) || !secret_type(manifest).is_empty()
}
