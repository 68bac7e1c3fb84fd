//! Parses a page of a list. The parts that repeat from object to object are parsed once and shared.

use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::list::{Detail, Listing};
use crate::base::value::{Str, Value};
use crate::model::{InstanceScope, Object};

/// Bounds the memory spent on parts that turn out not to repeat.
const MAX_SHARED: usize = 4096;

/// Empty on the last page. A response that is not a list is an error, so that it is never read as an empty list.
pub fn continue_token(page: &[u8]) -> serde_json::Result<String> {
    #[derive(Deserialize)]
    struct Page {
        #[serde(default)]
        kind: String,
        metadata: Value,
        items: Option<IgnoredAny>,
    }
    let page: Page = serde_json::from_slice(page)?;
    // Kubernetes 1.30.0 to 1.30.3 leave `items` out of an empty list of policies or bindings.
    if page.items.is_none() && !page.kind.ends_with("List") {
        return Err(serde_json::Error::missing_field("items"));
    }
    Ok(page.metadata["continue"].text().to_owned())
}

pub struct Decoder<'a> {
    listing: &'a Listing<'a>,
    scope: &'a InstanceScope,
    shared: HashMap<Box<str>, Value, foldhash::fast::RandomState>,
}

impl<'a> Decoder<'a> {
    pub fn new(listing: &'a Listing<'a>, scope: &'a InstanceScope) -> Self {
        Self { listing, scope, shared: HashMap::default() }
    }

    pub fn objects(&mut self, page: &[u8]) -> serde_json::Result<Vec<Object>> {
        let mut parser = serde_json::Deserializer::from_slice(page);
        let page = Part { section: Section::Page, decoder: self }.deserialize(&mut parser)?;
        Ok(page["items"].items().iter().map(|item| Object::new(item.clone(), self.scope, None)).collect())
    }

    fn share(&mut self, json: &str) -> serde_json::Result<Value> {
        if let Some(known) = self.shared.get(json) {
            return Ok(known.clone());
        }
        let value: Value = serde_json::from_str(json)?;
        if self.shared.len() == MAX_SHARED {
            self.shared.clear();
        }
        self.shared.insert(json.into(), value.clone());
        Ok(value)
    }
}

/// The parts of a page in which some field is skipped or shared.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Page,
    Item,
    Metadata,
    Manager,
    Spec,
}

struct Part<'a, 'b> {
    section: Section,
    decoder: &'a mut Decoder<'b>,
}

impl<'de> DeserializeSeed<'de> for Part<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Part<'_, '_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map or a list")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items: Vec<Value> = Vec::new();
        while let Some(item) = access.next_element_seed(Part { section: self.section, decoder: self.decoder })? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let Self { section, decoder } = self;
        let is_whole = decoder.listing.detail == Detail::Whole;
        let mut entries: Vec<(Str, Value)> = Vec::new();
        if section == Section::Item {
            // The items in a list of a built-in kind have no `apiVersion` or `kind`.
            let Listing { api_version, kind, .. } = *decoder.listing;
            entries.extend([("apiVersion".into(), api_version.into()), ("kind".into(), kind.into())]);
        }
        while let Some(key) = access.next_key::<Str>()? {
            let mut inner = |section| access.next_value_seed(Part { section, decoder });
            let value = match (section, key.as_str()) {
                (Section::Page, "items") => inner(Section::Item)?,
                (Section::Item, "metadata") => inner(Section::Metadata)?,
                (Section::Item, "spec") => inner(Section::Spec)?,
                (Section::Metadata, "managedFields") if is_whole => inner(Section::Manager)?,
                (Section::Item, "status") if is_whole => access.next_value()?,
                (Section::Item, "apiVersion" | "kind" | "status") | (Section::Metadata, "managedFields") => {
                    access.next_value::<IgnoredAny>()?;
                    continue;
                }
                (Section::Manager, "fieldsV1")
                | (Section::Metadata, "labels" | "finalizers")
                | (Section::Spec, "syncPolicy" | "destination") => {
                    decoder.share(access.next_value::<&RawValue>()?.get()).map_err(A::Error::custom)?
                }
                _ => access.next_value()?,
            };
            entries.push((key, value));
        }
        Ok(entries.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::value;
    use crate::model::Kind;

    const PAGE: &str = r#"{"kind":"RoleList","metadata":{"continue":"next"},"items":[
        {"metadata":{"name":"a","namespace":"x","managedFields":[{"fieldsV1":{"f:rules":{}}}]},"status":{"n":1}}]}"#;

    fn first(detail: Detail) -> Value {
        let listing = Listing { detail, ..Listing::of(Kind::Role) };
        Decoder::new(&listing, &InstanceScope::kube("argocd")).objects(PAGE.as_bytes()).unwrap()[0].value().clone()
    }

    #[test]
    fn items_get_their_kind_and_only_what_is_wanted() {
        let mut expected = value!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "a", "namespace": "x"},
        });
        assert_eq!(first(Detail::Manifest), expected);
        expected.set(&["metadata", "managedFields"], value!([{"fieldsV1": {"f:rules": {}}}]));
        expected.set(&["status"], value!({"n": 1}));
        assert_eq!(first(Detail::Whole), expected);
    }

    #[test]
    fn only_a_whole_list_is_a_page() {
        assert_eq!(continue_token(PAGE.as_bytes()).unwrap(), "next");
        assert!(continue_token(&PAGE.as_bytes()[..PAGE.len() - 1]).is_err());
        assert!(continue_token(br#"{"kind":"Status","metadata":{}}"#).is_err());
    }
}
