//! The generated table of every kind and API version that Kubernetes serves, or once served.

use std::sync::{LazyLock, OnceLock};

use super::{GroupKind, ResourceType, api_version};
use crate::base::value::Str;
use crate::lang::kube_version::KubeVersion;

/// One kind in one API version.
pub struct ApiRow {
    pub kind: &'static str,
    pub group: &'static str,
    pub version: &'static str,
    pub versions: VersionRange,
    /// Whether a cluster serves it without being told to.
    pub is_default: bool,
    /// The name of its Go struct. Argo CD's kinds, and those that are off by default, have none.
    pub definition: Option<&'static str>,
    /// The plural, the scope, whether it can be watched, and the short names.
    discovery: &'static str,
}

/// The Kubernetes versions that have something. An open end is `None`.
#[derive(Clone, Copy)]
pub struct VersionRange {
    pub first: Option<KubeVersion>,
    pub last: Option<KubeVersion>,
}

/// One lazily made value for each Kubernetes version that argoplan knows.
pub struct PerVersion<T>([OnceLock<T>; KNOWN_VERSIONS]);

const KNOWN_VERSIONS: usize = (KubeVersion::NEWEST.minor - KubeVersion::OLDEST.minor + 1) as usize;

impl ApiRow {
    /// The core group comes first, and of one kind the preferred version.
    pub fn all() -> &'static [Self] {
        static ROWS: LazyLock<Vec<ApiRow>> = LazyLock::new(|| {
            let lines = include_str!("../../schemas/kubernetes/resources.txt").lines();
            lines.filter(|line| !line.starts_with('#')).filter_map(ApiRow::parse).collect()
        });
        &ROWS
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.splitn(7, ' ');
        Some(Self {
            kind: cells.next()?,
            group: cells.next()?.trim_matches('-'),
            version: cells.next()?,
            versions: VersionRange::parse(cells.next()?),
            is_default: cells.next()? == "yes",
            definition: Some(cells.next()?).filter(|name| *name != "-"),
            discovery: cells.next()?,
        })
    }

    pub fn api_version(&self) -> Str {
        api_version(self.group, self.version)
    }

    /// The type with this API version alone.
    pub(super) fn resource_type(&self) -> ResourceType {
        let mut cells = self.discovery.split(' ');
        ResourceType {
            group_kind: GroupKind::new_static(self.group, self.kind),
            api_versions: vec![self.api_version()].into(),
            plural: cells.next().unwrap_or_default().into(),
            namespaced: cells.next() == Some("namespaced"),
            watchable: cells.next() == Some("yes"),
            short_names: cells.map(Str::from).collect(),
        }
    }
}

impl VersionRange {
    /// Reads minor versions: `31-33`, `31-`, `-33` or `-`.
    pub fn parse(text: &str) -> Self {
        let (first, last) = text.split_once('-').unwrap_or_default();
        let version = |minor: &str| minor.parse().ok().map(KubeVersion::v1);
        Self { first: version(first), last: version(last) }
    }

    pub fn contains(self, version: KubeVersion) -> bool {
        self.first.is_none_or(|first| first <= version) && self.last.is_none_or(|last| version <= last)
    }
}

impl<T> PerVersion<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; KNOWN_VERSIONS])
    }

    /// An unknown version shares the value of the nearest known one, which `make` is given.
    pub fn get_or_init(&self, version: KubeVersion, make: impl FnOnce(KubeVersion) -> T) -> &T {
        let version = version.nearest_known();
        self.0[(version.minor - KubeVersion::OLDEST.minor) as usize].get_or_init(|| make(version))
    }
}
