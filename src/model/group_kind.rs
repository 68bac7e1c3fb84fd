//! The identity of a resource type.

use crate::base::value::Str;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKind {
    /// `""` is the core group.
    pub group: Str,
    pub kind: Str,
}

impl GroupKind {
    pub fn new(group: &str, kind: &str) -> Self {
        Self { group: group.into(), kind: kind.into() }
    }
}

/// As Argo CD writes it: `apps:Deployment`, `:Namespace`.
impl std::fmt::Display for GroupKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.group, self.kind)
    }
}
