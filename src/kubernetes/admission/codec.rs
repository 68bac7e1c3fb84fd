//! How the server reads the objects of one kind: by a built-in API, by a CRD, or by argoplan's own schema.

use std::borrow::Cow;

use super::AdmissionRequest;
use super::stored::Storage;
use crate::base::value::Value;
use crate::kubernetes::apis::{Api, Decoded};
use crate::kubernetes::policy::Resource;
use crate::kubernetes::schema::{Schema, Schemas};
use crate::model::{Kind, api_version};

#[derive(Clone, Copy)]
pub enum Codec<'a> {
    Api(Api<'a>),
    /// A custom resource that argoplan manages.
    Managed(Kind, &'a Schemas),
}

impl<'a> Codec<'a> {
    /// `manifest` is of a kind that argoplan manages.
    pub fn of_managed(kind: Kind, manifest: &Value, schemas: &'a Schemas) -> Self {
        match schemas.apis.of(manifest) {
            Ok(api @ Api::BuiltIn(_)) => Self::Api(api),
            _ => Self::Managed(kind, schemas),
        }
    }

    pub fn resource(self, api_version: &str) -> Resource {
        match self {
            Self::Api(Api::BuiltIn(api)) => Resource::new(Cow::Borrowed(api.resource_type()), api_version),
            Self::Api(api) => Resource::new(Cow::Owned(api.resource_type().clone()), api_version),
            Self::Managed(kind, _) => Resource::in_version(kind, api_version),
        }
    }

    pub(super) fn schema(self) -> &'a Schema {
        match self {
            Self::Api(api) => api.schema(),
            Self::Managed(kind, schemas) => schemas.of(kind).unwrap_or(Schema::any()),
        }
    }

    /// `stored` is null for a create.
    pub(super) fn decode(self, manifest: &Value, stored: &Value) -> Decoded {
        match self {
            Self::Api(api) if stored.is_null() => api.decode(manifest),
            Self::Api(api) => api.decode_update(manifest, stored),
            Self::Managed(_, schemas) => Decoded { value: schemas.prepare(manifest), problems: Vec::new() },
        }
    }

    pub(super) fn storage(self) -> Storage {
        match self {
            Self::Api(api) => Storage::of_api(api),
            Self::Managed(kind, _) => Storage::of_kind(kind),
        }
    }

    /// `None` if only the cluster can convert the object. The null of an absent object stays null.
    pub(super) fn convert(self, object: &Value, api_version: &str) -> Option<Value> {
        match self {
            Self::Api(api) if !object.is_null() => api.convert(object, api_version),
            _ => Some(object.clone()),
        }
    }

    /// The same request in another version of its resource.
    pub(super) fn convert_request(self, request: &AdmissionRequest, version: &str) -> Option<AdmissionRequest> {
        let api_version = api_version(request.resource.resource_type.group(), version);
        let [object, old_object] = [&request.object, &request.old_object].map(|side| self.convert(side, &api_version));
        Some(request.converted(version, object?, old_object?))
    }
}
