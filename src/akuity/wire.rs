//! The vocabulary of Akuity's API, which the client and `serve` share.

use crate::base::value::Value;
use crate::model::{Category, Kind, Object};

/// A field of an apply request, and of an export where Akuity returns it.
pub struct Slot {
    pub field: &'static str,
    pub kind: Kind,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// The `ArgoCD` manifest.
    Instance,
    /// The ConfigMap or Secret of this name.
    Named(&'static str),
    /// A list of the Secrets that are labelled with this type.
    Credentials(&'static str),
    /// A list. A streamed export sends each item under this key.
    List(&'static str),
}

const fn slot(field: &'static str, kind: Kind, holds: Holds) -> Slot {
    Slot { field, kind, holds }
}

pub static SLOTS: [Slot; 23] = [
    slot("argocd", Kind::AkuityInstance, Holds::Instance),
    slot("argocdConfigmap", Kind::ConfigMap, Holds::Named("argocd-cm")),
    slot("argocdRbacConfigmap", Kind::ConfigMap, Holds::Named("argocd-rbac-cm")),
    slot("notificationsConfigmap", Kind::ConfigMap, Holds::Named("argocd-notifications-cm")),
    slot("imageUpdaterConfigmap", Kind::ConfigMap, Holds::Named("argocd-image-updater-config")),
    slot("imageUpdaterSshConfigmap", Kind::ConfigMap, Holds::Named("argocd-image-updater-ssh-config")),
    slot("argocdKnownHostsConfigmap", Kind::ConfigMap, Holds::Named("argocd-ssh-known-hosts-cm")),
    slot("argocdTlsCertsConfigmap", Kind::ConfigMap, Holds::Named("argocd-tls-certs-cm")),
    slot("argocdSecret", Kind::Secret, Holds::Named("argocd-secret")),
    slot("notificationsSecret", Kind::Secret, Holds::Named("argocd-notifications-secret")),
    slot("imageUpdaterSecret", Kind::Secret, Holds::Named("argocd-image-updater-secret")),
    slot("applicationSetSecret", Kind::Secret, Holds::Named("argocd-application-set-secret")),
    slot("repoCredentialSecrets", Kind::Secret, Holds::Credentials("repository")),
    slot("repoTemplateCredentialSecrets", Kind::Secret, Holds::Credentials("repo-creds")),
    slot("managedSecrets", Kind::Secret, Holds::List("managedSecret")),
    slot("clusters", Kind::Cluster, Holds::List("cluster")),
    slot("configManagementPlugins", Kind::Plugin, Holds::List("configManagementPlugin")),
    slot("validatingAdmissionPolicies", Kind::Policy, Holds::List("validatingAdmissionPolicy")),
    slot("validatingAdmissionPolicyBindings", Kind::PolicyBinding, Holds::List("validatingAdmissionPolicyBinding")),
    slot("appProjects", Kind::AppProject, Holds::List("appProject")),
    slot("applications", Kind::Application, Holds::List("application")),
    slot("applicationSets", Kind::ApplicationSet, Holds::List("applicationSet")),
    slot("imageUpdaters", Kind::ImageUpdater, Holds::List("imageUpdater")),
];

impl Slot {
    /// The field that an object is sent in.
    pub fn of(object: &Object) -> Option<&'static Self> {
        SLOTS.iter().filter(|slot| slot.kind == object.kind()).find(|slot| match slot.holds {
            Holds::Named(name) => name == object.name(),
            Holds::Credentials(label) => label == object.secret_type(),
            Holds::Instance | Holds::List(_) => true,
        })
    }

    pub fn is_list(&self) -> bool {
        matches!(self.holds, Holds::Credentials(_) | Holds::List(_))
    }

    /// The field's key in a streamed export. `None` if the field is never exported.
    pub fn stream_key(&self) -> Option<&'static str> {
        match self.holds {
            Holds::List(key) => Some(key),
            _ => (self.kind != Kind::Secret).then_some(self.field),
        }
    }

    /// Sets `apiVersion` and `kind` from the field: Akuity's clients disagree on `apiVersion`, or leave it out.
    pub fn typed(&self, mut manifest: Value) -> Value {
        for (key, text) in [("apiVersion", self.kind.api_version()), ("kind", self.kind.name())] {
            if manifest[key].text() != text {
                manifest.set(&[key], text);
            }
        }
        manifest
    }
}

pub const PRUNE_ALL: &str = "PRUNE_RESOURCE_TYPE_ALL";

/// In deletion order: an object is deleted before the objects that it depends on.
pub const PRUNE_TYPES: [(Category, &str); 9] = [
    (Category::ImageUpdaters, "PRUNE_RESOURCE_TYPE_IMAGE_UPDATERS"),
    (Category::Applications, "PRUNE_RESOURCE_TYPE_APPLICATIONS"),
    (Category::ApplicationSets, "PRUNE_RESOURCE_TYPE_APPLICATION_SETS"),
    (Category::Projects, "PRUNE_RESOURCE_TYPE_APP_PROJECTS"),
    (Category::Policies, "PRUNE_RESOURCE_TYPE_VALIDATING_ADMISSION_POLICIES"),
    (Category::Plugins, "PRUNE_RESOURCE_TYPE_CONFIG_MANAGEMENT_PLUGINS"),
    (Category::Clusters, "PRUNE_RESOURCE_TYPE_CLUSTERS"),
    (Category::RepoCredentials, "PRUNE_RESOURCE_TYPE_REPO_CREDENTIAL_SECRETS"),
    (Category::ManagedSecrets, "PRUNE_RESOURCE_TYPE_MANAGED_SECRETS"),
];

/// Fields of a cluster's `spec.data` that an export can lack, and that `GET …/clusters/{id}` returns.
pub const UNEXPORTED_CLUSTER_FIELDS: [&str; 9] = [
    "multiClusterK8sDashboardEnabled",
    "autoscalerConfig",
    "compatibility",
    "argocdNotificationsSettings",
    "directClusterSpec",
    "serverSideDiffEnabled",
    "podInheritMetadata",
    "datadogAnnotationsEnabled",
    "eksAddonEnabled",
];

/// The cluster API returns a manifest's `clusterType` in capitals, with this prefix.
pub const CLUSTER_TYPE_PREFIX: &str = "DIRECT_CLUSTER_TYPE_";

pub const HEALTHY: &str = "STATUS_CODE_HEALTHY";
pub const SUCCESSFUL: &str = "STATUS_CODE_SUCCESSFUL";
pub const PROGRESSING: &str = "STATUS_CODE_PROGRESSING";
pub const FAILED: &str = "STATUS_CODE_FAILED";

/// A gRPC status code. It decides what an error means; the HTTP status only follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Canceled = 1,
    Unknown,
    InvalidArgument,
    DeadlineExceeded,
    NotFound,
    AlreadyExists,
    PermissionDenied,
    ResourceExhausted,
    FailedPrecondition,
    Aborted,
    OutOfRange,
    Unimplemented,
    Internal,
    Unavailable,
    DataLoss,
    Unauthenticated,
}

/// In the order of their numbers, each with its HTTP status.
const CODES: [(Code, u16); 16] = [
    (Code::Canceled, 499),
    (Code::Unknown, 500),
    (Code::InvalidArgument, 400),
    (Code::DeadlineExceeded, 504),
    (Code::NotFound, 404),
    (Code::AlreadyExists, 409),
    (Code::PermissionDenied, 403),
    (Code::ResourceExhausted, 429),
    (Code::FailedPrecondition, 400),
    (Code::Aborted, 409),
    (Code::OutOfRange, 400),
    (Code::Unimplemented, 501),
    (Code::Internal, 500),
    (Code::Unavailable, 503),
    (Code::DataLoss, 500),
    (Code::Unauthenticated, 401),
];

impl Code {
    pub fn from_number(number: i64) -> Self {
        CODES.iter().map(|(code, _)| *code).find(|code| *code as i64 == number).unwrap_or(Self::Unknown)
    }

    /// For a response without an error body, such as a proxy's.
    pub fn from_http_status(status: u16) -> Self {
        match status {
            429 | 502 | 503 | 504 => Self::Unavailable,
            400 => Self::Internal,
            401 => Self::Unauthenticated,
            403 => Self::PermissionDenied,
            404 | 501 => Self::Unimplemented,
            _ => Self::Unknown,
        }
    }

    pub fn http_status(self) -> u16 {
        CODES[self as usize - 1].1
    }
}
