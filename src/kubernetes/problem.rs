//! One reason why an API server refuses an object, apart from policies.

use crate::base::value::FieldPath;

/// The texts never quote a Secret's data, or a value that can be a credential, such as that of `env`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The field in the manifest.
    pub path: FieldPath,
    /// A sentence that names the field: "`spec.replicas` must be an integer, but is a string".
    pub message: String,
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    /// Dropped by a client-side apply, and refused by a server-side one.
    UnknownField,
    /// The object cannot be decoded, so the server checks nothing else.
    Undecodable,
    Invalid,
    /// The object is valid, but the stored one cannot be changed into it.
    Immutable,
    /// Like `Invalid`, but not certain.
    MayBeRefused,
    /// The object is stored, but its controller cannot create its Pods.
    PodsRefused,
    /// The object is stored, and the server answers with a warning.
    Warning,
    /// argoplan could not make one of the server's checks, so the server may still refuse the object.
    Unchecked,
}

impl Problem {
    pub fn new(kind: ProblemKind, path: FieldPath, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { kind, path, message: message.into(), help: help.into() }
    }

    /// Whether the server refuses the write, however it is applied.
    pub fn refuses(&self) -> bool {
        matches!(self.kind, ProblemKind::Undecodable | ProblemKind::Invalid | ProblemKind::Immutable)
    }
}
