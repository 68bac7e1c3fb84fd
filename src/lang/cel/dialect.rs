//! Which parts of CEL each Kubernetes version has.

use crate::lang::kube_version::KubeVersion;

/// The flag that every help for a version that is too old names.
pub const VERSION_FLAG: &str = "--kube-version";

/// The first minor versions that have a part of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Since {
    new: u32,
    stored: u32,
}

impl Since {
    pub const ALWAYS: Self = Self::engine(0);
    pub const NETWORK: Self = Self::library(30);
    pub const FORMATS: Self = Self::library(31);
    pub const AUTHORIZER_SELECTORS: Self = Self::library(31);
    /// A rule of a CRD may write `self.namespace` for `self.__namespace__`.
    pub const KEYWORD_FIELDS: Self = Self::library(31);
    pub const TWO_VARIABLES: Self = Self::library(32);
    /// The checker reads the clauses of `format`, and lets any literal inside the call mix types.
    pub const CHECKED_FORMAT: Self = Self::engine(31);
    /// The checker of `format` no longer crashes on a template that is not a literal.
    pub const COMPUTED_FORMAT: Self = Self::engine(32);
    /// `optMap` and `optFlatMap` take a receiver in which a type has to be inferred, such as another `optMap`.
    pub const CHAINED_OPT_MAP: Self = Self::engine(32);
    /// `indexOf` and `lastIndexOf` give -1, not an error, for an offset past the end of a string.
    pub const LENIENT_OFFSETS: Self = Self::engine(32);
    /// Policies pay for Kubernetes' own functions by the size of the arguments. The rules of CRDs always do.
    pub const STRICT_COSTS: Self = Self::engine(32);
    /// `containsCIDR` also holds for a range that does not begin where the outer one does.
    pub const INNER_RANGES: Self = Self::engine(33);
    pub const OPTIONAL_LISTS: Self = Self::engine(33);
    pub const SEMVER: Self = Self::library(33);
    /// `lastIndexOf` gives -1, not an error, in an empty string.
    pub const EMPTY_LAST_INDEX: Self = Self::engine(34);
    pub const LIST_EXTENSIONS: Self = Self::library(34);

    /// A library that Kubernetes added in `minor`. New expressions get it one version later, so that a cluster can be
    /// rolled back.
    const fn library(minor: u32) -> Self {
        Self { new: minor + 1, stored: minor }
    }

    /// A change to the engine or to a library's code, which applies to every expression at once.
    const fn engine(minor: u32) -> Self {
        Self { new: minor, stored: minor }
    }
}

/// The language of one server, for new or for stored expressions.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub version: KubeVersion,
    pub stored: bool,
    /// Only the expressions of mutations have the `jsonpatch` library.
    pub mutates: bool,
}

impl Dialect {
    pub fn has(self, since: Since) -> bool {
        self.version.nearest_known() >= self.first_with(since)
    }

    fn first_with(self, since: Since) -> KubeVersion {
        KubeVersion::v1(if self.stored { since.stored } else { since.new })
    }

    /// The help for an expression that uses `what`, if this version is too old for it.
    pub fn upgrade_for(self, what: &str, since: Since) -> Option<String> {
        let (first, version) = (self.first_with(since), self.version);
        let fix = format!("if the cluster runs {first} or later, pass `{VERSION_FLAG} {first}`");
        (!self.has(since)).then(|| format!("{what} needs Kubernetes {first}, and this is checked for {version}; {fix}"))
    }
}
