//! How Argo CD applies and prunes one resource, by the sync options of the resource and of its Application.

use super::application::Application;
use crate::kubernetes::apply::ApplyMode;
use crate::model::{GroupKind, Object};

const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const HOOK: &str = "argocd.argoproj.io/hook";
const HELM_HOOK: &str = "helm.sh/hook";

#[derive(Clone, Copy)]
pub struct SyncOptions<'a> {
    application: Application<'a>,
    resource: &'a Object,
    /// The resource as it was last synced. Argo CD reads `Replace` and `Force` from the live object too.
    earlier: Option<&'a Object>,
}

/// When Argo CD deletes a resource that exists, and creates it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recreation {
    Never,
    IfRefused,
    Always,
}

/// What happens to a resource that its Application no longer renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    Never,
    /// Somebody must sync with pruning, or confirm it.
    Manual,
    Automatic,
}

fn listed<'a>(object: &'a Object, annotation: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    object.annotation(annotation).into_iter().flat_map(|list| list.split(',')).map(str::trim)
}

/// Whether a resource is run as a hook. Helm's `crd-install` marks an ordinary resource.
pub fn is_hook(resource: &Object) -> bool {
    resource.annotation(HOOK).is_some() || resource.annotation(HELM_HOOK).is_some_and(|hook| hook != "crd-install")
}

impl<'a> SyncOptions<'a> {
    pub fn new(application: Application<'a>, resource: &'a Object) -> Self {
        Self { application, resource, earlier: None }
    }

    pub fn replacing(self, earlier: Option<&'a Object>) -> Self {
        Self { earlier, ..self }
    }

    /// Those of the resource come first.
    fn all(self) -> impl Iterator<Item = &'a str> {
        listed(self.resource, OPTIONS).chain(self.application.sync_policy().options().strings())
    }

    pub fn has(self, option: &str) -> bool {
        self.all().any(|set| set == option)
    }

    fn is_annotated(self, option: &str) -> bool {
        [self.resource].into_iter().chain(self.earlier).any(|object| listed(object, OPTIONS).any(|set| set == option))
    }

    pub fn mode(self) -> ApplyMode {
        let opts_out = || listed(self.resource, OPTIONS).any(|set| set == "ServerSideApply=false");
        if self.has("Replace=true") || self.is_annotated("Replace=true") {
            ApplyMode::Replace
        } else if self.has("ServerSideApply=true") && !opts_out() {
            ApplyMode::ServerSide
        } else {
            ApplyMode::ClientSide
        }
    }

    /// `Force=true` counts only as an annotation.
    pub fn is_forced(self) -> bool {
        self.is_annotated("Force=true")
    }

    pub fn recreation(self) -> Recreation {
        let is_spared = [GroupKind::NAMESPACE, GroupKind::CRD].contains(&self.resource.key().group_kind());
        match self.mode() {
            _ if is_hook(self.resource) && self.is_deleted_between_runs() => Recreation::Always,
            ApplyMode::Replace if self.is_forced() && !is_spared => Recreation::Always,
            ApplyMode::ClientSide if self.is_forced() => Recreation::IfRefused,
            _ => Recreation::Never,
        }
    }

    /// A hook without a deletion policy is deleted before it runs again.
    fn is_deleted_between_runs(self) -> bool {
        let keys = ["argocd.argoproj.io/hook-delete-policy", "helm.sh/hook-delete-policy"];
        let policies = || keys.into_iter().flat_map(|key| listed(self.resource, key));
        let deleting = ["BeforeHookCreation", "HookSucceeded", "before-hook-creation", "hook-succeeded"];
        policies().any(|policy| deleting.contains(&policy))
            || !policies().any(|policy| ["HookFailed", "hook-failed"].contains(&policy))
    }

    pub fn pruning(self) -> Pruning {
        match self.all().find_map(|option| option.strip_prefix("Prune=")) {
            Some("false") => Pruning::Never,
            Some("confirm") => Pruning::Manual,
            _ if self.application.prunes_automatically() => Pruning::Automatic,
            _ => Pruning::Manual,
        }
    }

    /// Whether the resource stays when its Application is deleted with its resources.
    pub fn outlives_application(self) -> bool {
        self.all().find_map(|option| option.strip_prefix("Delete=")) == Some("false")
            || self.resource.annotation("helm.sh/resource-policy") == Some("keep")
            || self.resource.key().group_kind() == GroupKind::CRD
    }
}
