//! Sends one change, with preconditions that keep it from doing anything but what the plan showed.

use http::Method;

use super::client::{ApiRequest, ApiResponse, Client, JSON, collection_path, escape};
use super::error::ApiError;
use super::list::Listing;
use crate::base::value::{FieldPath, Value, value};
use crate::model::Object;
use crate::plan::server_side::{self, Edits, MANAGER, Patch};
use crate::plan::{self, Action, Change, SET_LABEL, Snapshot, normal};

/// How often a write is tried when status updates keep changing the `resourceVersion`.
const MAX_ATTEMPTS: usize = 10;
/// A `resourceVersion` that makes an apply create-only: the server ignores it on a create, and no stored object has it.
const ONLY_IF_ABSENT: &str = "1";

#[derive(Default)]
pub struct Written {
    pub warnings: Vec<String>,
    /// The fields whose stored value differs from the planned one.
    pub altered: Vec<FieldPath>,
}

pub enum WriteError {
    /// Another client wrote first. Holds what it did to the object, such as "deleted".
    Changed(&'static str),
    Failed(ApiError),
    /// The server may have processed the request, or may still process it.
    Unknown(ApiError),
    /// The object has its new content, but the apply that makes argoplan its field manager failed.
    Unrecorded(ApiError),
}

pub struct Writer<'a> {
    pub client: &'a Client,
    pub snapshot: &'a Snapshot,
    pub is_dry: bool,
}

impl Writer<'_> {
    pub fn send(&self, change: &Change) -> Result<Written, WriteError> {
        let Some(response) = self.send_with_retries(change, change.before.as_ref())? else {
            return Ok(Written::default());
        };
        let is_stored = !self.is_dry && change.action != Action::Delete;
        let Some(stored) = is_stored.then(|| response.value().ok()).flatten() else {
            return Ok(Written { warnings: response.warnings, altered: Vec::new() });
        };
        let stored = Object::new(stored, &self.snapshot.scope, None);
        // After a JSON patch, a takeover still needs a server-side apply to make argoplan the field manager.
        if change.before.is_some() && server_side::is_takeover(&stored, self.snapshot) {
            self.send_with_retries(change, Some(&stored)).map_err(|error| match error {
                WriteError::Failed(failure) | WriteError::Unknown(failure) => WriteError::Unrecorded(failure),
                other => other,
            })?;
        }
        Ok(Written { warnings: response.warnings, altered: self.edits(change, &stored).fields() })
    }

    /// Retries after conflicts that do not alter the change. Returns `None` if the change has already been made.
    fn send_with_retries(&self, change: &Change, seen: Option<&Object>) -> Result<Option<ApiResponse>, WriteError> {
        let mut live = seen.cloned();
        let mut attempts = 0;
        loop {
            let failure = match self.client.send(&self.request(change, live.as_ref())?) {
                Ok(response) => return Ok(Some(response)),
                Err(failure) => failure,
            };
            let may_have_landed = matches!(failure.code(), None | Some(502..)) && !self.is_dry;
            let give_up =
                |failure| if may_have_landed { WriteError::Unknown(failure) } else { WriteError::Failed(failure) };
            let may_have_moved = match failure.code() {
                Some(404 | 409 | 422) => true,
                None | Some(500..) => !self.is_dry,
                Some(_) => false,
            };
            if !may_have_moved || is_unread(change) {
                return Err(give_up(failure));
            }
            let Ok(now) = self.client.find(&change.object, self.snapshot) else { return Err(give_up(failure)) };
            let version = |object: &Option<Object>| object.as_ref().map(|it| it.metadata()["resourceVersion"].clone());
            attempts += 1;
            if change.action != Action::Write && self.is_applied(change, now.as_ref()) {
                return Ok(None);
            } else if version(&now) == version(&live) || attempts == MAX_ATTEMPTS {
                return Err(give_up(failure));
            } else if let Some(how) = self.relevant_change(change, seen, now.as_ref()) {
                return Err(WriteError::Changed(how));
            }
            live = now;
        }
    }

    fn edits<'a>(&'a self, change: &Change, live: &'a Object) -> Edits<'a> {
        Edits::new(live, &plan::merge(&change.object, Some(live), self.snapshot), self.snapshot)
    }

    fn is_applied(&self, change: &Change, now: Option<&Object>) -> bool {
        match (change.action, now) {
            (Action::Delete, None) => true,
            (Action::Delete, Some(now)) => is_same_object(now, &change.object) && is_terminating(now),
            (_, None) => false,
            (_, Some(now)) => !server_side::is_takeover(now, self.snapshot) && self.has_content(change, now),
        }
    }

    fn has_content(&self, change: &Change, now: &Object) -> bool {
        self.snapshot.is_ours(now) && !is_terminating(now) && self.edits(change, now).fields().is_empty()
    }

    /// What another client did to the object. `None` if the change still has the effect that the plan showed.
    fn relevant_change(&self, change: &Change, seen: Option<&Object>, now: Option<&Object>) -> Option<&'static str> {
        let (seen, now) = match (seen, now) {
            (None, _) => return Some("created"),
            (Some(seen), Some(now)) if !is_same_object(seen, now) => return Some("deleted and created again"),
            (Some(seen), Some(now)) if !is_terminating(now) => (seen, now),
            _ => return Some("deleted"),
        };
        // The JSON patch of a takeover is stored, and only its server-side apply is left.
        if change.action == Action::Update && self.has_content(change, now) {
            return None;
        }
        let is_as_shown = if change.action == Action::Delete {
            let essence = |object| (normal::form(object, self.snapshot.scope.platform), data_secrets(object));
            let owner = |object| plan::owner(object, &self.snapshot.state);
            essence(seen) == essence(now) && owner(seen) == owner(now)
        } else {
            self.edits(change, seen).are_same_as(&self.edits(change, now))
        };
        (!is_as_shown || seen.labels()[SET_LABEL] != now.labels()[SET_LABEL]).then_some("changed")
    }

    fn request(&self, change: &Change, live: Option<&Object>) -> Result<ApiRequest, WriteError> {
        let object = &change.object;
        if change.action == Action::Delete {
            let metadata = live.unwrap_or(object).metadata();
            let preconditions = value!({"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]});
            return Ok(delete(object, &preconditions, self.is_dry));
        }
        let manifest = object.with_value(server_side::manifest(object, live, self.snapshot));
        let mut body =
            manifest.reveal().map_err(|error| WriteError::Failed(ApiError::NoResponse(error.to_string())))?;
        let dry = if self.is_dry { "&dryRun=All" } else { "" };
        let path = format!("{}?fieldManager={MANAGER}&fieldValidation=Strict{dry}", object_path(object));
        if let Some(Patch(operations)) = live.and_then(|live| self.edits(change, live).patch()) {
            return Ok(ApiRequest::with_body(Method::PATCH, path, "application/json-patch+json", &operations.into()));
        }
        if let Some(live) = live {
            for key in ["uid", "resourceVersion"] {
                body.set(&["metadata", key], live.metadata()[key].clone());
            }
        } else if change.action == Action::Create {
            body.set(&["metadata", "resourceVersion"], ONLY_IF_ABSENT);
        }
        // The plan has already checked every readable object for field manager conflicts.
        let force = !is_unread(change) || self.snapshot.forces_conflicts();
        Ok(ApiRequest::with_body(Method::PATCH, format!("{path}&force={force}"), "application/apply-patch+yaml", &body))
    }
}

impl Client {
    /// The live object. Uses `list` instead of `get`, so that it needs no permission beyond those of the plan.
    pub(super) fn find(&self, object: &Object, snapshot: &Snapshot) -> Result<Option<Object>, ApiError> {
        let listing = Listing {
            api_version: object.value()["apiVersion"].text(),
            namespace: object.namespace(),
            fields: &format!(
                "metadata.name={}",
                object.name().replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=")
            ),
            ..Listing::of(object.kind())
        };
        Ok(self.list(&listing, &snapshot.scope)?.pop())
    }
}

pub fn delete(object: &Object, preconditions: &Value, is_dry: bool) -> ApiRequest {
    let mut options = value!({
        "apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background", "preconditions": preconditions,
    });
    let mut path = object_path(object);
    if is_dry {
        // The server reads the body and ignores the query, which is there for logs and proxies.
        options.set(&["dryRun"], value!(["All"]));
        path += "?dryRun=All";
    }
    ApiRequest::with_body(Method::DELETE, path, JSON, &options)
}

pub fn collection_of(object: &Object) -> String {
    collection_path(object.value()["apiVersion"].text(), object.kind().plural(), object.namespace())
}

pub fn object_path(object: &Object) -> String {
    format!("{}/{}", collection_of(object), escape(object.name()))
}

pub fn is_same_object(left: &Object, right: &Object) -> bool {
    left.metadata()["uid"] == right.metadata()["uid"]
}

/// Whether the change is sent without the live object having been read.
fn is_unread(change: &Change) -> bool {
    change.action == Action::Write && change.before.is_none()
}

fn is_terminating(object: &Object) -> bool {
    object.metadata().get("deletionTimestamp").is_some()
}

fn data_secrets(object: &Object) -> Value {
    object.reveal_known()["data"].clone()
}
