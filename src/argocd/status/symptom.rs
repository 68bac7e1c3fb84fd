//! One thing that is wrong with a live Application or ApplicationSet.

use crate::base::diagnostic::{Cause, Layer};
use crate::base::value::{FieldPath, Value};
use crate::model::GroupKind;

const LONGEST_TITLE: usize = 200;
const LONGEST_MESSAGE: usize = 2000;

/// What a status says has gone wrong.
pub enum Failure {
    MissingProject,
    SourceNamespaceRefused,
    SourceRefused,
    DestinationRefused,
    ResourceRefused,
    ResourceNamespaceRefused,
    MissingKind {
        /// The kind is empty if the status names only the API group.
        kind: GroupKind,
        /// Whether the cluster has the kind, in another version.
        is_version: bool,
    },
    /// Any other error of a comparison, a sync or a deletion.
    Other,
    SetFailed,
    /// The set reports no error, but makes the controller of the version that argoplan follows panic.
    SetMayPanic,
    /// An error whose cause is gone.
    Outdated,
    SharedResource,
    Window,
    BrokenWindow {
        blocks_a_sync: bool,
    },
    NotStarted,
    Stuck,
    Deleting {
        is_overdue: bool,
    },
    UnknownSyncStatus,
    Degraded,
    GaveUp,
    /// A condition that stops nothing.
    Warning,
}

pub struct Symptom {
    pub failure: Failure,
    /// The field of the status that shows it.
    pub field: FieldPath,
    pub message: String,
    pub cause: Cause,
    pub details: Vec<String>,
    /// `None` if the advice of the rule will do.
    pub help: Option<String>,
    pub missing_entry: Option<ProjectEntry>,
    /// The cause's title without the name of the resource that failed.
    pub(super) generic_title: String,
}

/// An entry for one list of an AppProject.
pub struct ProjectEntry {
    pub project: String,
    pub list: &'static str,
    pub entry: Value,
}

impl Symptom {
    /// Until [`Self::cause`] is called, the message is its own cause.
    pub(super) fn new(failure: Failure, field: FieldPath, message: impl AsRef<str>) -> Self {
        let title = shortened(message.as_ref(), LONGEST_TITLE);
        Self {
            failure,
            field,
            message: shortened(message.as_ref(), LONGEST_MESSAGE),
            generic_title: title.clone(),
            cause: Cause { layer: Layer::Sync, title },
            details: Vec::new(),
            help: None,
            missing_entry: None,
        }
    }

    pub(super) fn cause(self, layer: Layer, title: impl AsRef<str>) -> Self {
        let title = shortened(title.as_ref(), LONGEST_TITLE);
        Self { generic_title: title.clone(), cause: Cause { layer, title }, ..self }
    }

    pub(super) fn generic_title(self, title: &str) -> Self {
        Self { generic_title: shortened(title, LONGEST_TITLE), ..self }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(lines.into_iter().map(Into::into));
        self
    }

    pub(super) fn is_failing(&self) -> bool {
        !matches!(
            self.failure,
            Failure::Warning | Failure::BrokenWindow { blocks_a_sync: false } | Failure::Deleting { is_overdue: false }
        )
    }

    /// Whether a comparison, a sync or a deletion has failed.
    pub(super) fn is_error(&self) -> bool {
        self.is_failing()
            && self.cause.layer <= Layer::Sync
            && !matches!(self.failure, Failure::Window | Failure::NotStarted)
    }
}

/// Cuts from the middle, because an error names its subject first and its reason last.
fn shortened(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let head: String = text.chars().take(most / 2).collect();
    let tail: String = text.chars().skip(length - most / 2).collect();
    let head = head.rsplit_once(' ').map_or(head.as_str(), |(words, _)| words);
    let tail = tail.split_once(' ').map_or(tail.as_str(), |(_, words)| words);
    format!("{head} … {tail}")
}
