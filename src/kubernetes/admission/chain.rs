//! One request on its way through a cluster's policies.

use std::borrow::Cow;

use super::stored::Storage;
use super::{AdmissionRequest, Engine, Verdict};
use crate::base::value::Value;
use crate::kubernetes::apis::Api;
use crate::kubernetes::policy::Resource;
use crate::kubernetes::schema::Schemas;
use crate::model::{Kind, api_version};

/// How the server reads the objects of one kind.
#[derive(Clone, Copy)]
pub enum Codec<'a> {
    Api(Api<'a>),
    /// A custom resource that argoplan manages, and has its own schema for.
    Managed(Kind, &'a Schemas),
}

impl<'a> Codec<'a> {
    /// `manifest` is of a kind that argoplan manages.
    pub fn of_managed(kind: Kind, manifest: &Value, schemas: &'a Schemas) -> Self {
        let built_in = (!Storage::of_kind(kind).is_custom).then(|| schemas.apis.of(manifest).ok()).flatten();
        built_in.map_or(Self::Managed(kind, schemas), Self::Api)
    }

    pub fn resource(self, api_version: &str) -> Resource {
        match self {
            Self::Api(Api::BuiltIn(api)) => Resource::new(Cow::Borrowed(api.resource_type()), api_version),
            Self::Api(api) => Resource::new(Cow::Owned(api.resource_type().clone()), api_version),
            Self::Managed(kind, _) => Resource::in_version(kind, api_version),
        }
    }

    pub fn decode(self, manifest: &Value) -> Value {
        match self {
            Self::Api(api) => api.decode(manifest).value,
            Self::Managed(_, schemas) => schemas.prepare(manifest),
        }
    }

    pub(super) fn storage(self) -> Storage {
        match self {
            Self::Api(api) => Storage::of_api(api),
            Self::Managed(kind, _) => Storage::of_kind(kind),
        }
    }

    /// `None` if only the cluster can convert the object. The null of an absent object stays null.
    fn convert(self, object: &Value, api_version: &str) -> Option<Value> {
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

/// The request and the verdict hold real secrets, which only [`Self::printable`] takes out.
pub struct Admission<'e, 'a> {
    engine: &'e Engine,
    codec: Codec<'a>,
    request: AdmissionRequest,
    verdict: Verdict<'e>,
}

impl<'e, 'a> Admission<'e, 'a> {
    /// `request` is as [`AdmissionRequest::received`] makes it.
    pub fn new(engine: &'e Engine, codec: Codec<'a>, request: AdmissionRequest) -> Self {
        Self { engine, codec, request, verdict: Verdict::default() }
    }

    /// Adds the server's own fields to the object, and runs the validating policies.
    pub fn validate(&mut self) {
        self.request.prepare_for_storage(self.codec.storage());
        self.add_conversions();
        self.engine.validate(&self.request, &mut self.verdict);
    }

    /// Whether any policy objects, or may object.
    pub fn has_objections(&self) -> bool {
        !self.verdict.failures.is_empty() || !self.verdict.unsure.is_empty()
    }

    /// The verdict and the request without secrets. `hide` takes them out of an object.
    pub fn printable(mut self, hide: impl Fn(&Value) -> Value) -> (Verdict<'e>, AdmissionRequest) {
        let bindings = self.engine.policies().iter().flat_map(|policy| &policy.bindings);
        let mut has_secrets = bindings.into_iter().any(|binding| binding.params.has_secret());
        for side in [&mut self.request.object, &mut self.request.old_object] {
            let hidden = if side.is_null() { Value::Null } else { hide(side) };
            has_secrets |= hidden != *side;
            *side = hidden;
        }
        self.request.is_printed = true;
        if has_secrets {
            self.add_conversions();
        }
        if has_secrets && self.has_objections() {
            let mut on_placeholders = Verdict::default();
            self.engine.validate(&self.request, &mut on_placeholders);
            self.verdict.reword_from(&mut on_placeholders);
        }
        (self.verdict, self.request)
    }

    /// Converts the request to each other version that a policy matches it in.
    fn add_conversions(&mut self) {
        self.request.conversions.clear();
        let request = &self.request;
        if request.resource.other_versions().next().is_none() {
            return;
        }
        let matched = self.engine.policies().iter().filter_map(|policy| request.other_version_for(policy));
        let versions: std::collections::BTreeSet<&str> = matched.collect();
        let converted = |version: &str| (version.into(), self.codec.convert_request(request, version));
        self.request.conversions = versions.into_iter().map(converted).collect();
    }
}
