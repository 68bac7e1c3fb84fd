//! The controller or parent Application that owns a live object.

use std::fmt;

use super::{Basis, Snapshot};
use crate::argocd::sent::{TRACKING_ANNOTATION, TRACKING_LABEL};
use crate::model::{Key, Kind, Object, State};

/// On a cluster, marks what argoplan applied. Its value is the name given with `--set`.
/// The `v1` is the version of this format.
pub const SET_LABEL: &str = "argoplan/set.v1";

/// On a cluster, holds a checksum of each list in the spec that argoplan applied. The `v1` is the version of this format.
pub const APPLIED_ANNOTATION: &str = "argoplan/applied.v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner<'a> {
    /// Named by an owner reference: an ApplicationSet, or an operator's resource.
    Controller { kind: &'a str, name: &'a str },
    /// The Application that deploys it.
    Parent(&'a str),
}

/// As [`owner`], but a label counts only if Argo CD may be tracking by labels. Deletes use the more cautious [`owner`].
pub fn likely_owner<'a>(object: &'a Object, snapshot: &Snapshot) -> Option<Owner<'a>> {
    let settings = snapshot.state.find(Kind::ConfigMap, &snapshot.scope.namespace, "argocd-cm");
    let method = settings.map_or("", |settings| settings.value()["data"]["application.resourceTrackingMethod"].text());
    let ignores_labels = snapshot.basis == Basis::Store || method == "annotation";
    if ignores_labels { owner(object, &State::default()) } else { owner(object, &snapshot.state) }
}

pub fn owner<'a>(object: &'a Object, live: &State) -> Option<Owner<'a>> {
    if let Some(reference) = object.metadata()["ownerReferences"].items().first() {
        return Some(Owner::Controller { kind: reference["kind"].text(), name: reference["name"].text() });
    }
    // A parent outside Argo CD's namespace is tracked as NAMESPACE_NAME.
    let bare = |parent: &'a str| parent.split_once('_').map_or(parent, |(_, name)| name);
    let by_annotation =
        object.annotation(TRACKING_ANNOTATION).and_then(|id| id.split_once(':')).map(|(parent, _)| bare(parent));
    // Helm charts set this label too, so it counts only where it names an Application.
    let by_label = || {
        object.labels()[TRACKING_LABEL].as_str().map(bare).filter(|parent| live.has_named(Kind::Application, parent))
    };
    let deploys_itself = |parent: &&str| object.kind() == Kind::Application && *parent == object.name();
    by_annotation.or_else(by_label).filter(|parent| !deploys_itself(parent)).map(Owner::Parent)
}

/// The Application that a live object's tracking annotation names. A label is not sure: Helm charts set it too.
pub fn tracked_by(object: &Object, argocd_namespace: &str) -> Option<Key> {
    let (parent, rest) = object.annotation(TRACKING_ANNOTATION)?.split_once(':')?;
    let (namespace, name) = parent.split_once('_').unwrap_or((argocd_namespace, parent));
    // A controller may copy the annotation to what it makes, and the annotation then names another object.
    let is_own = rest.ends_with(&format!("/{}", object.name())) && object.metadata()["ownerReferences"].is_empty();
    is_own.then(|| Key::new(Kind::Application, namespace, name))
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Controller { kind, name } => write!(formatter, "{kind} {name}"),
            Self::Parent(name) => write!(formatter, "Application {name}"),
        }
    }
}
